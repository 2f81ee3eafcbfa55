import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { notesOf } from "../../agents/home.ts"
import type { Reading } from "../../agents/model.ts"
import { mcpCall } from "../../agents/toolNames.ts"
import { TimedOut } from "../../connection/errors.ts"
import * as Host from "../../host/Host.ts"
import { type Authority, hastiest } from "../../permission/authority.ts"
import type { Deed } from "../../permission/deeds.ts"
import type { PermissionEvent } from "../../permission/model.ts"
import { type Supervised, superviseSession } from "../../permission/supervisedSession.ts"
import type { ToolCall } from "../../session/state/SessionState.ts"
import type { Workspace } from "../../session/workspace.ts"
import { together } from "./authorities.ts"
import type { Environment } from "./environment.ts"
import type { Link } from "./Link.ts"
import type { Offered } from "./offerTools.ts"

/** The supervisors and the host services of one session. */
export interface Oversight {
  readonly supervised: Supervised
  readonly serve: Host.Serve
  /** What the agent's profile reads in a tool call. */
  readonly interpret: (call: ToolCall, earlier?: ToolCall) => Reading | undefined
  /** Whether a question could reach a person. */
  readonly isStaffed: () => boolean
  /** Whether nothing depends on the agent asking, or on what it does. */
  readonly allowsEverything: () => boolean
  /** A rule is any Effect, so a check of what the agent did can run out of time, and that is no pass. */
  readonly inTime: <A>(deed: string | undefined, check: Effect.Effect<A>) => Effect.Effect<A, TimedOut>
  /** False where a sandbox keeps the agent from writing. */
  readonly canChange: (file: string) => boolean
}

interface Setup {
  readonly environment: Environment
  readonly id: string
  readonly workspace: Workspace
  readonly tools: Offered | undefined
  readonly link: Link
  /** Those of the session and of its turns, at this moment. */
  readonly authorities: () => ReadonlyArray<Authority>
  readonly onEvent: (event: PermissionEvent | Host.Event, deed?: Effect.Effect<Deed | undefined>) => void
}

const longestAudit = Duration.seconds(30)

export const makeOversight = Effect.fnUntraced(function* (
  setup: Setup,
): Effect.fn.Return<Oversight, never, Scope.Scope> {
  const { environment, id, workspace, link, onEvent } = setup
  const { files, terminals } = environment.host
  const { info } = link.adapter
  const { profile } = link
  const servers = workspace.mcpServers.map(({ name }) => name)
  const interpret: Oversight["interpret"] = (call, earlier) => {
    const reading = profile?.dialect?.call ? profile.dialect.call(call, servers, earlier) : mcpCall(call.name, servers)
    const tool = setup.tools?.nameOf(reading?.tool)
    if (tool === undefined) return reading
    return { kind: "other", tool, purpose: "application", locations: [], rawInput: undefined }
  }
  const authorities = () => together(environment, setup.authorities())
  const supervised = yield* superviseSession(
    {
      sessionId: id,
      agent: profile?.names[0] ?? info.title ?? info.name ?? environment.agent.name,
      cwd: workspace.cwd,
      roots: workspace.additionalDirectories,
      plainOptionIds: profile?.plainOptionIds,
      interpret,
      notes: profile && notesOf(profile, environment.agent.process?.env ?? {}),
      read: files && ((path) => Effect.orElseSucceed(files.read(path), () => undefined)),
      hostless: !files && !terminals,
      onEvent,
    },
    authorities,
  ).pipe(environment.onPlatform)

  const inTime: Oversight["inTime"] = (deed, check) => {
    const idle = Duration.fromInputUnsafe(environment.options.deadlines?.idle ?? Infinity)
    const duration = [hastiest(authorities()).deadline, idle].reduce((a, b) => Duration.min(a, b), longestAudit)
    const orElse = () => {
      const message = `The policy did not say within ${Duration.format(duration)} whether it allows what the agent did: ${deed}`
      return Effect.fail(new TimedOut({ deadline: "idle", method: "session/prompt", message }))
    }
    return Effect.timeoutOrElse(check, { duration, orElse })
  }

  return {
    supervised,
    serve: yield* Host.serve({
      ...environment.host,
      session: supervised,
      missingIsEmpty: profile?.dialect?.readsMissingFiles,
      onEvent,
    }),
    interpret,
    isStaffed: () => authorities().some(({ room }) => room.staffed),
    allowsEverything: () => authorities().every(({ policy }) => policy.allowsEverything),
    inTime,
    canChange: (file) => environment.launcher.sandbox().canChange(file),
  }
})
