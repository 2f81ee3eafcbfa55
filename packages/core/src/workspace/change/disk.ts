/** Looks at a workspace without ever following a link, so that no name can lead out of it. */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Option from "effect/Option"
import type { PlatformError } from "effect/PlatformError"
import { entryAt, foldCase } from "../../permission/paths.ts"
import { stampOf } from "../snapshot/repository.ts"
import { type Delta, fileOf } from "./delta.ts"

export type Place = Pick<Delta, "root" | "name">

/** The folders between the root and a file, the outermost first. */
export const foldersOf = ({ root, name }: Place): Array<string> =>
  Array.from(name.matchAll(/\//g), ({ index }) => `${root}/${name.slice(0, index)}`)

/** Why a name is never written, if it is not. */
export const refusalOf = (name: string): string | undefined => {
  if (!name.isWellFormed()) return "has a name that is not UTF-8"
  const parts = foldCase(name)
    .replace(/\p{Cf}/gu, "")
    .split("/")
  if (parts.includes(".git")) return "belongs to git"
  return name.split("/").some((part) => /^\.{0,2}$/.test(part)) ? "is not inside the workspace" : undefined
}

export interface Found {
  /** The innermost real folder on the way. */
  readonly folder: string
  /** What stands where a folder on the way should be. */
  readonly blocker?: string
  readonly info?: FileSystem.File.Info | undefined
}

export const lookAt = Effect.fnUntraced(function* (
  place: Place,
): Effect.fn.Return<Found, PlatformError, FileSystem.FileSystem> {
  const fs = yield* FileSystem.FileSystem
  let folder = place.root
  for (const next of foldersOf(place)) {
    const info = yield* entryAt(fs, next)
    if (info?.type !== "Directory") return info ? { folder, blocker: next } : { folder }
    folder = next
  }
  return { folder, info: yield* entryAt(fs, fileOf(place)) }
})

/** Differs once a file has been written or replaced. A folder counts as no file. */
export const fingerprintOf = (info: FileSystem.File.Info | undefined): string | undefined =>
  info && info.type !== "Directory" ? `${Option.getOrUndefined(info.ino)} ${info.mode} ${stampOf(info)}` : undefined

/** A whole millisecond is stored as a hair less half the time, which would alter the file's stamp. */
export const setTime = (file: string, millis: number) => {
  const seconds = (Math.max(0, millis) + 0.25) / 1000
  return FileSystem.FileSystem.use((fs) => fs.utimes(file, seconds, seconds))
}

/** A folder and those in it, the innermost first, unless it holds a file that is to stay. */
export const hollow = Effect.fnUntraced(function* (folder: string, goes: (file: string) => boolean) {
  const fs = yield* FileSystem.FileSystem
  const folders = [folder]
  for (const at of folders)
    for (const { name, type } of yield* fs.readDirectoryEntries(at))
      if (type === "Directory") folders.push(`${at}/${name}`)
      else if (!goes(`${at}/${name}`)) return undefined
  return folders.toReversed()
})

/** Removes a folder of ours, whatever rights an agent has left on those inside it. */
export const removeTree = Effect.fnUntraced(function* (folder: string) {
  const fs = yield* FileSystem.FileSystem
  const remove = fs.remove(folder, { recursive: true, force: true })
  if (yield* Effect.isSuccess(remove)) return
  const folders = [folder]
  for (const at of folders) {
    yield* Effect.ignore(fs.chmod(at, 0o700))
    for (const { name, type } of yield* Effect.orElseSucceed(fs.readDirectoryEntries(at), () => []))
      if (type === "Directory") folders.push(`${at}/${name}`)
  }
  yield* remove
})
