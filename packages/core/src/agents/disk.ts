/** Reading files that nobody named, which may be pipes, devices, huge or endless. */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import { readWithin } from "../transport/files.ts"
import { ProfileFailed } from "./errors.ts"

const maxBytes = 4 * 1024 * 1024
const maxEntries = 5000

const cannotRead = (path: string) => (cause: { readonly message: string }) =>
  new ProfileFailed({ message: `Cannot read ${path}: ${cause.message}`, cause })

const statIfPresent = Effect.fnUntraced(function* (path: string) {
  const fs = yield* FileSystem.FileSystem
  return yield* Effect.orElseSucceed(fs.stat(path), () => undefined)
})

/** The text of a regular file, if there is one. */
export const readText = Effect.fnUntraced(function* (path: string) {
  const fs = yield* FileSystem.FileSystem
  const found = yield* statIfPresent(path)
  if (found?.type !== "File") return undefined
  const text = yield* Effect.mapError(readWithin(found, maxBytes, fs.readFileString(path)), cannotRead(path))
  return text ?? (yield* cannotRead(path)({ message: "it is over the limit of 4 MiB" }))
})

/** The regular files below a folder, from that folder and in order. Links are followed, as agents follow them. */
export const filesBelow = Effect.fnUntraced(function* (folder: string) {
  const fs = yield* FileSystem.FileSystem
  const files: Array<string> = []
  const names = [""]
  for (const name of names) {
    const path = `${folder}/${name}`
    const type = (yield* statIfPresent(path))?.type
    if (type === "File") files.push(name)
    if (type !== "Directory") continue
    const entries = yield* Effect.mapError(fs.readDirectory(path), cannotRead(path))
    if (names.length + entries.length > maxEntries)
      return yield* cannotRead(folder)({ message: `it holds more than ${maxEntries} files and folders` })
    names.push(...entries.map((entry) => (name === "" ? entry : `${name}/${entry}`)))
  }
  return files.toSorted()
})
