/** What it takes to govern an agent that works in a read-only sandbox of its own. */
import * as Context from "effect/Context"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as ChildProcess from "effect/process/ChildProcess"
import { ChildProcessSpawner } from "effect/process/ChildProcessSpawner"
import type { Reading } from "../../agents/model.ts"
import type { PermissionOutcome } from "../../connection/events.ts"
import { fromToolCall } from "../../permission/inputs.ts"
import type { Input, Option } from "../../permission/model.ts"
import type { Supervised } from "../../permission/supervisedSession.ts"
import type { ToolCall } from "../../session/state/SessionState.ts"
import { platformIn } from "../../transport/platform.ts"
import type { Environment } from "./environment.ts"

const options: ReadonlyArray<Option> = [{ optionId: "allow", name: "Allow", kind: "allow_once" }]

/**
 * It tries a command before it asks, and may give up when that fails. With nobody to ask, the command has then come to
 * what it would with any other agent, and is reported so. The request names no call, since that did run.
 */
export const reportHeldBack = Effect.fnUntraced(function* (
  supervised: Supervised,
  call: ToolCall,
  reading: Reading | undefined,
) {
  if (supervised.panel().authorities.some(({ room }) => room.staffed) || !(yield* supervised.needsPerson(call))) return
  const { toolCallId: _id, callKey: _key, ...input } = fromToolCall(call, reading)
  yield* supervised.decide({ ...input, options }, yield* Deferred.make<PermissionOutcome>())
})

/** In our sandbox, if there is one: the folder is then the one that the agent sees, and one that it may write. */
const makeFolderFor = Effect.fnUntraced(
  function* ({ agent, launcher }: Environment, file: string) {
    const services = agent.platform ?? Context.empty()
    const { fs, path } = platformIn(services) ?? {}
    const spawner = Context.getOrUndefined(services, ChildProcessSpawner)
    if (!fs || !path || !spawner) return
    const folder = path.dirname(file)
    if (yield* fs.exists(folder)) return
    const { status, confine } = yield* launcher.sandboxForCommand
    if (status.backend === null) return yield* fs.makeDirectory(folder, { recursive: true })
    const { command, args } = confine({ command: "/bin/mkdir", args: ["-p", folder] })
    yield* spawner.exitCode(ChildProcess.make(command, args, { cwd: "/" }))
  },
  // The agent's own attempt will then fail, and be reported.
  (making) => Effect.ignore(making),
)

/** Settles a request. An edit that is allowed finds the folders for its files in place. */
export const decideWithFolders = Effect.fnUntraced(function* (
  environment: Environment,
  supervised: Supervised,
  input: Input,
  answer: Deferred.Deferred<PermissionOutcome>,
) {
  if (input.kinds[0] !== "edit") return yield* supervised.decide(input, answer)
  const verdict = yield* Deferred.make<PermissionOutcome>()
  const makeFolders = Effect.forEach(input.paths, (name) =>
    Effect.flatMap(supervised.resolve(name), (file) => (file ? makeFolderFor(environment, file) : Effect.void)),
  )
  // The agent may withdraw its request.
  yield* Effect.forkChild(Deferred.into(Deferred.await(answer), verdict), { startImmediately: true })
  return yield* supervised.decide(input, verdict).pipe(
    Effect.tap((decision) => (decision.verdict === "allow" ? makeFolders : Effect.void)),
    Effect.ensuring(Deferred.into(Deferred.await(verdict), answer)),
  )
})
