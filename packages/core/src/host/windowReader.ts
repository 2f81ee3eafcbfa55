import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import * as Option from "effect/Option"
import * as Stream from "effect/Stream"
import { keepNewest } from "../queue/keepNewest.ts"
import { around, type Landmark, landmarksOf, sliceLines, type Window } from "./lines.ts"

const maxFiles = 64
/** Tools can set a file's time back, so its landmarks are not trusted for long. */
const lifetimeMillis = 10_000

interface Known {
  readonly version: string
  readonly expires: number
  readonly landmarks: ReadonlyArray<Landmark>
}

/** What any change to the file would alter. There is none while a change could still fall in the same tick of its clock. */
const versionOf = ({ dev, ino, size, mtime }: FileSystem.File.Info, now: number) => {
  const time = Option.getOrUndefined(mtime)?.getTime()
  if (time === undefined || Math.abs(now - time) <= (time % 1000 === 0 ? 2000 : 20)) return undefined
  return `${dev} ${Option.getOrUndefined(ino)} ${size} ${time}`
}

/** Pages through a file at the cost of the pages. It remembers where lines start, and always takes their text from the disk. */
export const windowReader = <E>(
  fs: FileSystem.FileSystem,
  decode: (path: string, bytes: Uint8Array, atStart: boolean) => Effect.Effect<string, E>,
) => {
  const files = new Map<string, Known>()

  /** `undefined` if the file turns out not to fit the landmarks. */
  const readStretch = Effect.fnUntraced(function* (path: string, { landmarks }: Known, { skip, count }: Window) {
    const [from, to] = around(landmarks, { skip, count })
    const length = to.offset - from.offset
    const bytes = yield* Stream.mkUint8Array(fs.stream(path, { offset: from.offset, bytesToRead: length }))
    if (bytes.length !== length || landmarksOf(bytes).at(-1)?.line !== to.line - from.line) return undefined
    return sliceLines(yield* decode(path, bytes, from.offset === 0), { skip: skip - from.line, count })
  })

  return Effect.fnUntraced(function* (path: string, info: FileSystem.File.Info, window: Window) {
    // The disk does not live in test time.
    const now = Date.now()
    const version = versionOf(info, now)
    const known = files.get(path)
    const found =
      known && known.version === version && now < known.expires ? yield* readStretch(path, known, window) : undefined
    if (found !== undefined) return found

    files.delete(path)
    const bytes = yield* fs.readFile(path)
    const text = yield* decode(path, bytes, true)
    if (version !== undefined)
      files.set(path, { version, expires: now + lifetimeMillis, landmarks: landmarksOf(bytes) })
    keepNewest(files, maxFiles)
    return sliceLines(text, window)
  })
}
