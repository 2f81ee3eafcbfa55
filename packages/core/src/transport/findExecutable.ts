import * as Config from "effect/Config"
import * as Effect from "effect/Effect"
import type * as Path from "effect/Path"
import { platformIn } from "./platform.ts"

const variable = (name: string) => Effect.orElseSucceed(Config.String(name), () => "")

/** The folders of a `PATH`. A relative entry would let whatever folder we stand in supply a program. */
export const foldersIn = (path: Path.Path, search: string): ReadonlyArray<string> =>
  (path.sep === "/" ? search.split(":") : search.replaceAll('"', "").split(";")).filter((it) => path.isAbsolute(it))

/** Those of our own, which Windows calls `Path`. */
export const searchPath = Effect.fnUntraced(function* (path: Path.Path) {
  return foldersIn(path, (yield* variable("PATH")) || (yield* variable("Path")))
})

/**
 * The absolute path of a program in these folders, by default those of `PATH`, if there is one and the `FileSystem` and
 * `Path` services are there.
 */
export const findExecutable = Effect.fnUntraced(function* (
  name: string,
  folders?: ReadonlyArray<string>,
): Effect.fn.Return<string | undefined> {
  const { fs, path } = platformIn(yield* Effect.context()) ?? {}
  if (fs === undefined || path === undefined) return undefined
  const onWindows = path.sep !== "/"
  // There the ending makes a file a program.
  const endings = onWindows ? ((yield* variable("PATHEXT")) || ".COM;.EXE;.BAT;.CMD").toLowerCase().split(";") : []
  const runnable = endings.filter((ending) => /^\.(com|exe|bat|cmd)$/.test(ending))
  const names =
    !onWindows || runnable.includes(path.extname(name).toLowerCase()) ? [name] : runnable.map((it) => name + it)
  for (const folder of folders ?? (yield* searchPath(path)))
    for (const file of names.map((each) => path.join(folder, each))) {
      const found = yield* Effect.orElseSucceed(fs.stat(file), () => undefined)
      if (found?.type === "File" && (onWindows || (found.mode & 0o111) !== 0)) return file
    }
  return undefined
})
