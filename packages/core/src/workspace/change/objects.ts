/** Moves content in and out of git objects, in a scratch repository that has no configuration and no files. */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import { findGit, quoted, reading } from "../snapshot/git.ts"
import { concat, decodeName, encodeName } from "../snapshot/names.ts"
import { initGitDir } from "../snapshot/store.ts"
import { gitModeOf, type Kept } from "./delta.ts"

/** A file in a diff. Its name is what the patch calls it. */
export interface Pair {
  readonly name: string
  readonly before: Kept | undefined
  readonly after: Kept | undefined
}

/** A line of `git diff --numstat`. A binary file has no counts. */
export interface Count {
  readonly name: string
  readonly from: string | undefined
  readonly lines: { readonly added: number; readonly removed: number } | undefined
}

/** `sources` are the object folders to read. It lasts until the Scope closes. */
export const openObjects = Effect.fnUntraced(function* (sources: ReadonlyArray<string>) {
  const fs = yield* FileSystem.FileSystem
  const git = yield* findGit
  const gitDir = yield* fs.makeTempDirectoryScoped({ prefix: "acpe-objects-" })
  yield* initGitDir(gitDir, ["files"])
  const workTree = `${gitDir}/files`
  const run = (args: ReadonlyArray<string>, env: Record<string, string>, input?: Uint8Array) =>
    Effect.map(git({ gitDir, workTree, args, env, ...(input && { input }) }), ({ output }) => output)
  const linesOf = (output: Uint8Array) => new TextDecoder().decode(output).trimEnd().split("\n")
  let made = 0

  const indexOf = Effect.fnUntraced(function* (files: ReadonlyArray<readonly [name: string, Kept | undefined]>) {
    const env = { GIT_INDEX_FILE: `${gitDir}/index-${made++}` }
    const lines = files.flatMap(([name, it]) => (it ? [encodeName(`${gitModeOf(it)} ${it.id}\t${name}\0`)] : []))
    yield* run(["update-index", "-z", "--index-info"], env, concat(lines))
    return env
  })

  const extracted = new Set<string>()
  /** Where the content of an object is once it has been extracted. */
  const fileOf = (id: string) => `${workTree}/${id}`
  const extract = Effect.fnUntraced(function* (ids: ReadonlyArray<string>) {
    const wanted = [...new Set(ids)].filter((id) => !extracted.has(id))
    if (wanted.length === 0) return
    const index = yield* indexOf(wanted.map((id) => [id, { id, mode: 0o644 }]))
    yield* run(["checkout-index", "--all"], { ...reading(sources), ...index })
    for (const id of wanted) extracted.add(id)
  })

  /** Adds regular files, or bytes, to an object folder, and gives their ids. */
  const store = Effect.fnUntraced(function* (folder: string, contents: ReadonlyArray<string | Uint8Array>) {
    if (contents.length === 0) return []
    const files = yield* Effect.forEach(contents, (content) => {
      if (typeof content === "string") return Effect.succeed(content)
      const file = `${gitDir}/content-${made++}`
      return Effect.as(fs.writeFile(file, content), file)
    })
    const input = encodeName(files.map((file) => `${quoted(file)}\n`).join(""))
    const args = ["hash-object", "-w", "--no-filters", "--stdin-paths"]
    return linesOf(yield* run(args, { GIT_OBJECT_DIRECTORY: folder }, input))
  })

  const diff = Effect.fnUntraced(function* (pairs: ReadonlyArray<Pair>, options: ReadonlyArray<string>) {
    if (pairs.length === 0) return new Uint8Array()
    const sideOf = (side: "before" | "after") => indexOf(pairs.map((pair) => [pair.name, pair[side]]))
    const oldTree = Effect.flatMap(sideOf("before"), (index) => run(["write-tree", "--missing-ok"], index))
    const [tree, index] = yield* Effect.all([oldTree, sideOf("after")], { concurrency: 2 })
    return yield* run(["diff-index", "--cached", ...options, linesOf(tree)[0]!], { ...reading(sources), ...index })
  })

  /** A deletion and an addition that are much alike count as one rename. */
  const count = Effect.fnUntraced(function* (pairs: ReadonlyArray<Pair>) {
    const output = yield* diff(pairs, ["--numstat", "-z", "-M"])
    const fields: Array<string> = []
    for (let at = 0, end; (end = output.indexOf(0, at)) !== -1; at = end + 1)
      fields.push(decodeName(output.subarray(at, end)))
    const counts: Array<Count> = []
    for (let at = 0; at < fields.length; at++) {
      const [, added, removed, name = ""] = /^(\S+)\t(\S+)\t(.*)$/s.exec(fields[at]!) ?? []
      const lines = added === "-" ? undefined : { added: Number(added), removed: Number(removed) }
      counts.push(name === "" ? { from: fields[++at], name: fields[++at]!, lines } : { from: undefined, name, lines })
    }
    return counts
  })

  return { fileOf, extract, store, diff, count }
})

export type Objects = Effect.Success<ReturnType<typeof openObjects>>
