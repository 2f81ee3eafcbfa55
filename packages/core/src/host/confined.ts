/** The file and terminal services as an agent in a sandbox gets them: they reach no further than it does. */
import * as Effect from "effect/Effect"
import type * as Sandbox from "../workspace/Sandbox.ts"
import * as Files from "./Files.ts"
import * as Terminals from "./Terminals.ts"

const refusal = (verb: string, path: string) =>
  Effect.fail(
    new Files.FileError({ reason: "Failed", message: `Cannot ${verb} ${path}: the sandbox does not allow it` }),
  )

/** None are served in a stage that stands at the workspace's path, where they would be the real files. */
export const confinedFiles = (files: Files.Service, sandbox: () => Sandbox.Sandbox): Files.Service | undefined => {
  if (sandbox().displaces) return undefined
  const reading = (path: string, read: () => Effect.Effect<string, Files.FileError>) =>
    Effect.suspend(() => (["read", "write"].includes(sandbox().access(path)) ? read() : refusal("read", path)))
  const { lines } = files.read
  return {
    read: Object.assign((path: string) => reading(path, () => files.read(path)), {
      lines: lines && ((path: string, window: Files.Window) => reading(path, () => lines(path, window))),
    }),
    write: (path, content) =>
      Effect.suspend(() => (sandbox().access(path) === "write" ? files.write(path, content) : refusal("write", path))),
  }
}

export const confinedTerminals = (
  terminals: Terminals.Service,
  sandbox: Effect.Effect<Sandbox.Sandbox, Sandbox.SandboxUnavailable>,
): Terminals.Service => ({
  maxPerSession: terminals.maxPerSession,
  start: Effect.fnUntraced(function* (request) {
    const { status, confine } = yield* Effect.mapError(
      sandbox,
      ({ message }) => new Terminals.TerminalError({ message }),
    )
    if (status.backend === null) return yield* terminals.start(request)
    const { command, args, env } = request
    const launch = args.length === 0 ? { command: "/bin/sh", args: ["-c", command] } : { command, args }
    // A variable such as LD_PRELOAD must not reach the program that sets the sandbox up.
    return yield* terminals.start({ ...request, ...confine({ ...launch, env }), env: {} })
  }),
})
