import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import type * as Path from "effect/Path"
import type { ChildProcessSpawner } from "effect/process/ChildProcessSpawner"
import type { ConnectFailed } from "../../transport/errors.ts"
import type { Command } from "../../transport/process.ts"
import type { SandboxUnavailable } from "../../workspace/Sandbox.ts"

export type Services = ChildProcessSpawner | FileSystem.FileSystem | Path.Path

/** How a client has its agent's process started. It is in the context so that no wrapper of an agent can drop it. */
export const Launching = Context.Reference<
  (launch: Command) => Effect.Effect<Command, ConnectFailed | SandboxUnavailable, Services>
>("@acp-effect/core/Launching", { defaultValue: () => Effect.succeed })
