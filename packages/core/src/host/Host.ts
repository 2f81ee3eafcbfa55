/** Serves one session's `fs/*` and `terminal/*` requests (v1), each through the supervisor. The client does this for you. */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type * as Supervisor from "../permission/Supervisor.ts"
import { ErrorCode, type RpcError } from "../protocol/Protocol.ts"
import type * as Files from "./Files.ts"
import { failure, type HostFailed } from "./refusals.ts"
import { type FileWritten, serveFiles } from "./serveFiles.ts"
import { serveTerminals, type TerminalEnded, type TerminalStarted } from "./serveTerminals.ts"
import type * as Terminals from "./Terminals.ts"

export type { FileWritten, HostFailed, TerminalEnded, TerminalStarted }

/** What was done for the agent. Plain JSON. */
export type Event = FileWritten | TerminalStarted | TerminalEnded | HostFailed

/** The services on offer. */
export interface Services {
  readonly files?: Files.Service | undefined
  readonly terminals?: Terminals.Service | undefined
}

/** What to serve, and for which session. */
export interface Options extends Services {
  /** Where `files` are not the disk, open it with a `read` that sees the same text. */
  readonly session: Supervisor.Session
  /** For an agent that gives up on creating a file when it is told that there is none. */
  readonly missingIsEmpty?: boolean | undefined
  /** Called synchronously; for a write, before the agent is answered. */
  readonly onEvent?: ((event: Event) => void) | undefined
}

/** Answers one request, given its decoded params. It may wait for a person or a process, so run it in its own fiber. */
export type Serve = (method: string, params: unknown) => Effect.Effect<unknown, RpcError>

/** The methods that these services answer. */
export const methods = ({ files, terminals }: Services): ReadonlyArray<string> => [
  ...(files ? ["fs/read_text_file", "fs/write_text_file"] : []),
  ...(terminals ? ["create", "output", "wait_for_exit", "kill", "release"].map((name) => `terminal/${name}`) : []),
]

/** Starts serving a session. Its terminals die when the Scope closes. */
export const serve = Effect.fnUntraced(function* (options: Options): Effect.fn.Return<Serve, never, Scope.Scope> {
  const { files, terminals, session, onEvent = () => {} } = options
  const handlers = new Map<string, (params: never) => Effect.Effect<unknown, RpcError>>(
    Object.entries({
      ...(files && serveFiles(files, session, onEvent, options.missingIsEmpty)),
      ...(terminals && (yield* serveTerminals(terminals, session, onEvent))),
    }),
  )
  return (method, params) =>
    Effect.suspend(
      // The connection has decoded the params by this method's schema.
      () =>
        handlers.get(method)?.(params as never) ??
        Effect.fail({ code: ErrorCode.methodNotFound, message: "Method not found" }),
    ).pipe(
      Effect.catchDefect((defect) =>
        Effect.andThen(Effect.logError(`Serving ${method} failed`, defect), Effect.fail(failure("Internal error"))),
      ),
    )
})
