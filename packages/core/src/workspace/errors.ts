import * as Effect from "effect/Effect"
import type { PlatformError } from "effect/PlatformError"
import * as Schema from "effect/Schema"
import type { NoSnapshot } from "./snapshot/model.ts"

/** A stage or the history of a workspace cannot be used. The message says why; `Effect.catchReason` takes its reason. */
export class WorkspaceError extends Schema.TaggedError<WorkspaceError>()("WorkspaceError", {
  reason: Schema.TaggedUnion({ NotFound: {}, Invalid: {}, Busy: {}, Failed: {} }),
  message: Schema.String,
}) {}

/** Files have changed in a way that cannot be merged, so nothing was written. */
export class Conflict extends Schema.TaggedError<Conflict>()("Conflict", {
  /** Paths are from the workspace. A reason completes a sentence that starts with the path. */
  files: Schema.Array(Schema.Struct({ path: Schema.String, reason: Schema.String })),
}) {
  override get message(): string {
    const named = this.files.slice(0, 20).map(({ path, reason }) => `${path} ${reason}`)
    const more = this.files.length - named.length
    return `Nothing was written: ${named.join("; ")}${more > 0 ? `; and ${more} more` : ""}`
  }
}

type Fault = PlatformError | NoSnapshot

const isFault = (error: { readonly _tag: string }): error is Fault =>
  error._tag === "PlatformError" || error._tag === "NoSnapshot"

/** Puts a failure of the disk or of git in the user's words. `action` is what was tried. */
export const failingTo =
  (action: string) =>
  <A, E extends { readonly _tag: string }, R>(effect: Effect.Effect<A, E, R>) =>
    Effect.mapError(effect, (error) => {
      if (!isFault(error)) return error as Exclude<E, Fault>
      const fault: Fault = error
      const { reason } = fault
      const why =
        typeof reason === "string" ? reason : reason.cause instanceof Error ? reason.cause.message : fault.message
      return new WorkspaceError({ reason: { _tag: "Failed" }, message: `Cannot ${action}: ${why}` })
    })
