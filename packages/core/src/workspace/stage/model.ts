import type * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import type { Options as SandboxOptions, SandboxUnavailable } from "../sandbox/model.ts"
import type { Sandbox } from "../Sandbox.ts"
import type { Camera } from "../snapshot/camera.ts"

/** What a client needs of a stage. */
export interface Backstage {
  readonly folder: string
  /** The disk as the agent sees it, for reading. */
  readonly view: FileSystem.FileSystem
  readonly camera: Camera
  /** Makes a sandbox with the copy in it. */
  readonly sandbox: (options: SandboxOptions) => Effect.Effect<Sandbox, SandboxUnavailable>
  /** Whether what is at a path of the workspace is the same in the copy. */
  readonly isIntact: (path: string) => Effect.Effect<boolean>
  /** Notes a session that works in it. */
  readonly admit: (sessionId: string) => Effect.Effect<void>
}
