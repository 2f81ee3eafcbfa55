/** Git knows only files, so the folders of a root and their rights are followed here. */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Option from "effect/Option"
import type { Contents } from "./model.ts"

const parentOf = (name: string) => name.slice(0, Math.max(0, name.lastIndexOf("/")))

/** The folders below a root, with their permission bits. Only those that have changed `since` are listed again. */
export const findFolders = Effect.fnUntraced(function* (
  root: string,
  old: Contents,
  since: number,
  leftOut: ReadonlySet<string>,
) {
  const fs = yield* FileSystem.FileSystem
  const known = Map.groupBy([...(old.folders?.keys() ?? []), ...old.leftOut], parentOf)
  const folders = new Map<string, number>()
  /** Gives the names in it that may be folders. */
  const visit = Effect.fnUntraced(
    function* (name: string) {
      const { type, mode, mtime } = yield* fs.lstat(name === "" ? root : `${root}/${name}`)
      if (type !== "Directory") return []
      if (name !== "") folders.set(name, mode & 0o7777)
      const wasListed = old.folders !== undefined && (name === "" || old.folders.has(name))
      // Some file systems keep whole seconds only.
      if (wasListed && Option.exists(mtime, (it) => it.getTime() < since - 1000)) return known.get(name) ?? []
      return (yield* fs.readDirectoryEntries(`${root}/${name}`))
        .filter((it) => it.type === "Directory" && it.name.toLowerCase() !== ".git")
        .map((it) => (name === "" ? it.name : `${name}/${it.name}`))
    },
    Effect.orElseSucceed((): ReadonlyArray<string> => []),
  )
  for (let level = [""]; level.length > 0;)
    level = (yield* Effect.forEach(level, visit, { concurrency: 32 })).flat().filter((name) => !leftOut.has(name))
  return folders
})
