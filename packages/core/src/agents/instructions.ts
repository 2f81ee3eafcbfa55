/** A checkout's instructions, for an agent that has been told to ignore the checkout. */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Path from "effect/Path"
import { filesBelow, readText } from "./disk.ts"

const maxLength = 128 * 1024
const maxFiles = 200

/**
 * The text of the named files and of the Markdown files that they import with `@path`. The checkout is not trusted, so a
 * link or an import gets nothing from outside it, nor anything that may not be read.
 */
export const gatherInstructions = Effect.fnUntraced(function* (
  folders: ReadonlyArray<string>,
  names: ReadonlyArray<string>,
  mayRead: (path: string) => boolean,
) {
  const [fs, path] = [yield* FileSystem.FileSystem, yield* Path.Path]
  const wanted: Array<string> = []
  for (const named of folders.flatMap((folder) => names.map((name) => path.join(folder, name)))) {
    const below = named.endsWith(".md") ? [""] : yield* Effect.orElseSucceed(filesBelow(named), () => [])
    wanted.push(...below.map((name) => path.join(named, name)))
  }
  const seen = new Set<string>()
  const parts: Array<string> = []
  let room = maxLength
  for (const named of wanted) {
    const file = yield* Effect.orElseSucceed(fs.realPath(named), () => "")
    const isInside = folders.some((folder) => file.startsWith(path.join(folder, path.sep)))
    if (!isInside || !/\.md$/i.test(file) || !mayRead(file) || seen.has(file) || seen.size >= maxFiles) continue
    seen.add(file)
    const text = yield* Effect.orElseSucceed(readText(file), () => undefined)
    if (text === undefined || text.length > room) {
      parts.push(`Read ${file}, which could not be included here.`)
      continue
    }
    room -= text.length
    parts.push(`Contents of ${file}:\n\n${text.trim()}`)
    const imports = [...text.matchAll(/(?<!\S)@(\S+\.md)\b/gi)].slice(0, maxFiles)
    wanted.push(...imports.map(([, name = ""]) => path.resolve(path.dirname(file), name)))
  }
  return parts.length > 0 ? ["Follow these instructions of the project.", ...parts].join("\n\n") : undefined
})
