/** Even `git status` runs the programs that a repository's own config names. This finds out whether it names any. */
import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import type * as Path from "effect/Path"
import { readWithin } from "../../transport/files.ts"
import { anchor, entryAt, follow } from "../paths.ts"
import { anyOf } from "./options.ts"

export interface Disk {
  readonly fs: FileSystem.FileSystem
  readonly path: Path.Path
}

/** A repository in which looking runs nothing. */
export interface Repository {
  /** The top of its working tree. */
  readonly top: string
  /** Its config file, if that holds a password or a token. */
  readonly credentials: ReadonlyArray<string>
}

const maxConfigBytes = 1024 * 1024
const maxIndexBytes = 64 * 1024 * 1024
const maxIncludes = 16
const maxRepositories = 128

// Some of these name programs too, but only for commands that commit, merge or use the network.
const isInertKey = anyOf(String.raw`
  core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|safecrlf|eol)
  core\.(sparsecheckout(cone)?|untrackedcache|excludesfile|quotepath|longpaths|editor|sshcommand|whitespace|abbrev)
  core\.(commentchar|compression|preloadindex|fscache|commitgraph|sharedrepository|hookspath|worktree|protect(ntfs|hfs))
  remote\..*(url|fetch|push|pushdefault|tagopt|prune|prunetags|mirror|gh-resolved|glab-resolved)
  (user|author|committer|branch|submodule|alias|advice|color|column|commit|tag|pull|push|fetch|merge|mergetool|difftool)\..*
  (rebase|rerere|gc|maintenance|init|index|feature|pack|receive|status|grep|gui|http|url|credential|safe|gitflow|github)\..*
  extensions\.(objectformat|worktreeconfig|refstorage|relativeworktrees) lfs\.(repositoryformatversion|url|.*\.(access|locksverify))
  diff\.(renames|renamelimit|algorithm|colormoved|mnemonicprefix|noprefix|tool|ignoresubmodules|.*\.xfuncname)
  log\.(date|decorate) blame\.ignorerevsfile gpg\.format include(if\..*)?\.path`)
const inertSetting =
  /^(core\.fsmonitor=(true|false)|filter\.lfs\.(required=\w+|(?<filter>clean|smudge)=git-lfs \k<filter> -- %f|process=git-lfs filter-process))$/
const secretSetting = /^http\..*extraheader=|^[^=]*(password|token)=|https?:\/\/[^/\s]*@/i

type Setting = readonly [key: string, value: string]

/** The settings of a config file that is laid out as git writes it. */
const settingsIn = (text: string) => {
  const settings: Array<Setting> = []
  let section = ""
  for (const line of text.split(/\r?\n/)) {
    if (/^[ \t]*([#;].*)?$/.test(line)) continue
    const header = /^[ \t]*\[([\w.-]+)(?: "([^"\\]*)")?\][ \t]*$/.exec(line)
    const entry = /^[ \t]*([a-z][\w-]*)[ \t]*(?:=(.*))?$/i.exec(line)
    if (header) section = `${header[1]?.toLowerCase()}${header[2] === undefined ? "" : `.${header[2]}`}`
    else if (entry && !line.endsWith("\\"))
      settings.push([`${section}.${entry[1]?.toLowerCase()}`, entry[2]?.trim() ?? "true"])
    else return undefined
  }
  return settings
}

/** The paths of the submodules in an index. Git looks into each, whether or not `.gitmodules` has it. */
const submodulesIn = (index: Uint8Array, hashBytes: number) => {
  const view = new DataView(index.buffer, index.byteOffset, index.byteLength)
  const compressed = view.getUint32(4) === 4
  const found: Array<string> = []
  const name = new Uint8Array(64 * 1024)
  for (let left = view.getUint32(8), at = 12, length = 0; left > 0; left--) {
    const flagsAt = at + 40 + hashBytes
    let start = flagsAt + (view.getUint16(flagsAt) & 0x4000 ? 4 : 2)
    // Version 4 says how much of the previous name to drop.
    let dropped = compressed ? view.getUint8(start) & 0x7f : length
    while (compressed && view.getUint8(start++) & 0x80) dropped = ((dropped + 1) << 7) | (view.getUint8(start) & 0x7f)
    const end = index.indexOf(0, start)
    if (end === -1) throw new RangeError("The index is cut short")
    name.set(index.subarray(start, end), length - dropped)
    length += end - start - dropped
    if (view.getUint32(at + 24) >>> 12 === 0b1110)
      found.push(new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(name.subarray(0, length)))
    at = compressed ? end + 1 : at + ((end - at + 8) & ~7)
  }
  return found
}

export const unsure = Effect.fail("unsure" as const)

const bytesOf = Effect.fnUntraced(function* (disk: Disk, file: string, limit: number) {
  if ((yield* entryAt(disk.fs, file)) === undefined) return undefined
  return (yield* readWithin(yield* disk.fs.stat(file), limit, disk.fs.readFile(file))) ?? (yield* unsure)
})

const textOf = (disk: Disk, file: string) =>
  Effect.map(bytesOf(disk, file, maxConfigBytes), (bytes) => bytes && new TextDecoder().decode(bytes))

/** Where a path that git has stored leads. */
const leadsTo = Effect.fnUntraced(function* (disk: Disk, folder: string, text: string) {
  const plain = !/^[~%:]|["#;\\\n\uFFFD]/.test(text)
  return (plain ? yield* follow(disk, anchor(disk.path, folder, text)) : undefined) ?? (yield* unsure)
})

/** The settings of the repository at the top of a working tree, and its submodules. It fails if any may run something. */
const examine = Effect.fnUntraced(function* (disk: Disk, top: string) {
  const { fs, path } = disk
  const dotGit = path.join(top, ".git")
  const isFolder = (yield* fs.stat(dotGit)).type === "Directory"
  const pointer = isFolder ? ".git" : /^gitdir: (.+)\r?\n?$/.exec((yield* textOf(disk, dotGit)) ?? "")?.[1]
  const own = yield* leadsTo(disk, top, pointer ?? (yield* unsure))
  const commonDir = yield* textOf(disk, path.join(own, "commondir"))
  const common = yield* leadsTo(disk, own, commonDir?.replace(/\r?\n$/, "") ?? ".")
  // Git passes over a `.git` that lacks these, and would use another.
  if (!/^(ref: refs\/|[\da-f]{40})/.test((yield* textOf(disk, path.join(own, "HEAD"))) ?? "")) return yield* unsure
  for (const name of ["objects", "refs"]) yield* fs.access(`${path.join(common, name)}${path.sep}.`)

  const files = [path.join(common, "config"), path.join(own, "config.worktree")]
  const hooks = [path.join(common, "hooks")]
  const credentials = new Set<string>()
  let hashBytes = 20
  for (const file of files) {
    if (files.length > maxIncludes) return yield* unsure
    for (const [key, value] of settingsIn((yield* textOf(disk, file)) ?? "") ?? (yield* unsure)) {
      if (!isInertKey.test(key) && !inertSetting.test(`${key}=${value}`)) return yield* unsure
      if (secretSetting.test(`${key}=${value}`)) credentials.add(file)
      if (key.startsWith("include")) files.push(yield* leadsTo(disk, path.dirname(file), value))
      if (key === "core.hookspath") hooks.push(yield* leadsTo(disk, top, value))
      if (key === "core.worktree" && (yield* leadsTo(disk, own, value)) !== top) return yield* unsure
      if (key === "extensions.objectformat" && value !== "sha1") hashBytes = value === "sha256" ? 32 : yield* unsure
    }
  }
  // `git status` and `git diff` refresh the index, which runs this hook.
  for (const folder of hooks) if (yield* entryAt(fs, path.join(folder, "post-index-change"))) return yield* unsure
  if ((yield* fs.readDirectory(own)).some((name) => name.startsWith("sharedindex."))) return yield* unsure
  const index = yield* bytesOf(disk, path.join(own, "index"), maxIndexBytes)
  return {
    credentials: [...credentials],
    submodules: index ? yield* Effect.try(() => submodulesIn(index, hashBytes)) : [],
  }
})

/**
 * The top of the working tree that a folder is in; `undefined` outside any. It fails in a bare repository, which is made
 * of ordinary files that a checkout can bring along and an agent can write.
 */
export const topOf = Effect.fnUntraced(function* ({ fs, path }: Disk, folder: string) {
  for (let at = folder; ; at = path.dirname(at)) {
    const has = (name: string) => entryAt(fs, path.join(at, name))
    if (yield* has(".git")) return at
    if ((yield* has("HEAD")) && ((yield* has("refs")) ?? (yield* has("commondir")))) return yield* unsure
    if (at === path.dirname(at)) return undefined
  }
})

/** The repository that git would use in a folder. It fails unless looking at it and its submodules runs nothing. */
export const quietRepository = Effect.fnUntraced(function* (disk: Disk, folder: string) {
  const top = yield* topOf(disk, folder)
  const credentials: Array<string> = []
  const trees = top === undefined ? [] : [top]
  for (const tree of trees) {
    const found = yield* examine(disk, tree)
    credentials.push(...found.credentials)
    for (const name of found.submodules) {
      const inner = disk.path.join(tree, name)
      if ((yield* entryAt(disk.fs, disk.path.join(inner, ".git"))) && trees.push(inner) > maxRepositories)
        return yield* unsure
    }
  }
  return { top: top ?? folder, credentials } satisfies Repository
})
