import * as Config from "effect/Config"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Option from "effect/Option"
import * as Path from "effect/Path"

/** The absolute path of a program on `PATH`, if there is one and the `FileSystem` and `Path` services are there. */
export const findExecutable = Effect.fnUntraced(function* (name: string): Effect.fn.Return<string | undefined> {
  const services = Option.all([
    yield* Effect.serviceOption(FileSystem.FileSystem),
    yield* Effect.serviceOption(Path.Path),
  ])
  if (Option.isNone(services)) return undefined
  const [fs, path] = services.value
  const search = yield* Effect.orElseSucceed(Config.String("PATH"), () => "")
  // A relative entry would let whatever folder we stand in supply the program.
  const folders = search.split(path.sep === "/" ? ":" : ";").filter((folder) => path.isAbsolute(folder))
  const found = yield* Effect.findFirst(
    folders.map((folder) => path.join(folder, name)),
    (file) =>
      Effect.match(fs.stat(file), {
        onSuccess: ({ type, mode }) => type === "File" && (mode & 0o111) !== 0,
        onFailure: () => false,
      }),
  )
  return Option.getOrUndefined(found)
})
