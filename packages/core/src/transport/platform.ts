import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Path from "effect/Path"

/** How paths are read. Without `fs` there is no disk, and they are only text. */
export interface Platform {
  readonly fs: FileSystem.FileSystem | undefined
  readonly path: Path.Path
}

export const platformIn = (context: Context.Context<never>): Platform | undefined => {
  const path = Context.getOrUndefined(context, Path.Path)
  return path && { path, fs: Context.getOrUndefined(context, FileSystem.FileSystem) }
}

/** For where the application has provided no `Path`. */
export const posixPath: Effect.Effect<Path.Path> = Effect.provide(Path.Path, Path.layer)
