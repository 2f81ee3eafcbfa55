/** A model of a workspace, random edits of it, and what a three-way apply of those must come to. */
import * as fs from "node:fs"
import { dirname, join } from "node:path"
import type { Random } from "../connection/model/random.ts"

export type Entry = { readonly link: string } | { readonly data: string; readonly mode: number }

/** By path. `data` has one character for each byte. */
export type Tree = ReadonlyMap<string, Entry>

export const readTree = (root: string, folder = ""): Map<string, Entry> =>
  new Map(
    fs.readdirSync(join(root, folder)).flatMap((name): Array<[string, Entry]> => {
      const [path, file] = [join(folder, name), join(root, folder, name)]
      const info = fs.lstatSync(file)
      if (info.isDirectory()) return name === ".git" ? [] : [...readTree(root, path)]
      if (info.isSymbolicLink()) return [[path, { link: fs.readlinkSync(file) }]]
      return [[path, { data: fs.readFileSync(file, "latin1"), mode: info.mode & 0o777 }]]
    }),
  )

const same = (a: Entry | undefined, b: Entry | undefined) => JSON.stringify(a) === JSON.stringify(b)

/** Makes the disk hold a tree, touching only what differs. */
export const writeTree = (root: string, tree: Tree) => {
  const old = readTree(root)
  for (const [path, entry] of old) if (!same(entry, tree.get(path))) fs.rmSync(join(root, path))
  for (const [path, entry] of tree) {
    if (same(entry, old.get(path))) continue
    const file = join(root, path)
    fs.rmSync(file, { recursive: true, force: true })
    fs.mkdirSync(dirname(file), { recursive: true })
    if ("link" in entry) fs.symlinkSync(entry.link, file)
    else fs.writeFileSync(file, entry.data, "latin1")
    if ("mode" in entry) fs.chmodSync(file, entry.mode)
  }
}

const folders = ["", "", "src/", "src/deep/", "odd dir/"]
const names = ["a.txt", "b", "local.env", "naïve.md", 'q"uote', "new\nline", "-dash", "src", "deep", "odd dir"]
const lineCount = 12

/** Lines are unique and an edit stays within one of them, so the right merge is plain to see. */
export class Generator {
  private serial = 0
  private readonly random: Random

  constructor(random: Random) {
    this.random = random
  }

  private entry(): Entry {
    const kind = this.random.pick(["lf", "lf", "lf", "crlf", "binary", "link"])
    if (kind === "link")
      return { link: this.random.pick(["a.txt", "../../outside", "src", "/nowhere"]) + this.serial++ }
    const mode = this.random.pick([0o644, 0o644, 0o755, 0o600, 0o664])
    const line = () => `${(this.serial++ * 2654435761).toString(36).repeat(3)}\xe9${kind === "crlf" ? "\r\n" : "\n"}`
    return { data: (kind === "binary" ? "\0\xff" : "") + Array.from({ length: lineCount }, line).join(""), mode }
  }

  private freePath(tree: Tree, avoid: ReadonlyArray<string> = []): string | undefined {
    const path = this.random.pick(folders) + this.random.pick(names)
    return [...tree.keys(), ...avoid].some((other) => overlap(other, path)) ? undefined : path
  }

  tree(): Tree {
    const tree = new Map<string, Entry>()
    for (let tries = 0; tries < 14; tries++) {
      const path = this.freePath(tree)
      if (path !== undefined) tree.set(path, this.entry())
    }
    return tree
  }

  private editLine(entry: Entry): Entry {
    if ("link" in entry) return { link: `${entry.link}x` }
    const lines = entry.data.split(/(?<=\n)/)
    const at = this.random.below(lines.length)
    return { ...entry, data: lines.with(at, lines[at]!.replace("\xe9", `\xe9${this.serial++}`)).join("") }
  }

  /** Anything that an agent might do. `renames` maps old paths to new. */
  work(base: Tree) {
    const tree = new Map(base)
    const renames = new Map<string, string>()
    for (const [path, entry] of base) {
      const action = this.random.pick(["keep", "keep", "edit", "edit", "edit", "delete", "rename", "chmod", "retype"])
      const to = action === "rename" && "data" in entry ? this.freePath(tree, [...base.keys()]) : undefined
      if (action === "edit") tree.set(path, this.editLine(entry))
      if (action === "chmod" && "mode" in entry) tree.set(path, { ...entry, mode: entry.mode ^ 0o100 })
      if (action === "retype")
        tree.set(
          path,
          "link" in entry ? { data: `was a link ${this.serial++}\n`, mode: 0o644 } : { link: `to${this.serial++}` },
        )
      if (action === "delete" || to) tree.delete(path)
      if (to) {
        tree.set(to, entry)
        renames.set(path, to)
      }
    }
    for (let tries = 0; tries < 4; tries++) {
      const path = this.freePath(tree, [...renames.keys()])
      if (path !== undefined && !base.has(path)) tree.set(path, this.entry())
    }
    return { tree, renames }
  }

  /** A few of the user's own edits, deletions and new files. */
  meddle(base: Tree): Tree {
    const tree = new Map(base)
    for (let left = this.random.pick([0, 1, 2, 3]); left > 0 && tree.size > 0; left--) {
      const action = this.random.pick(["edit", "edit", "edit", "edit", "delete", "add"])
      const path = action === "add" ? this.freePath(tree, [...base.keys()]) : this.random.pick([...tree.keys()])
      if (path === undefined) continue
      if (action === "delete") tree.delete(path)
      else tree.set(path, action === "add" ? this.entry() : this.editLine(tree.get(path)!))
    }
    return tree
  }
}

const overlap = (a: string, b: string) => a === b || a.startsWith(`${b}/`) || b.startsWith(`${a}/`)

const conflict = Symbol("conflict")

const choose = <A>(base: A, ours: A, theirs: A, equal: (a: A, b: A) => boolean = Object.is) =>
  equal(ours, base) || equal(ours, theirs) ? theirs : equal(theirs, base) ? ours : conflict

const mergeEntry = (base: Entry | undefined, ours: Entry | undefined, theirs: Entry | undefined) => {
  const whole = choose(base, ours, theirs, same)
  if (whole !== conflict || !(base && ours && theirs && "data" in base && "data" in ours && "data" in theirs))
    return whole
  if (theirs.data === base.data) return { ...theirs, data: ours.data }
  if (base.data.includes("\0")) return conflict
  const [old, mine, other] = [base, ours, theirs].map(({ data }) => data.split(/(?<=\n)/))
  const lines = old!.map((line, at) => choose(line, mine![at]!, other![at]!))
  return lines.includes(conflict) ? conflict : { ...theirs, data: lines.join("") }
}

/** What the change from `base` to `theirs` makes of `ours`, or `undefined` for a conflict. */
export const mergeTrees = (base: Tree, ours: Tree, theirs: Tree, renames: ReadonlyMap<string, string>) => {
  const result = new Map(ours)
  const followed = new Set<string>()
  for (const [from, to] of renames) {
    const [mine, next] = [ours.get(from), theirs.get(to)]
    if (mine === undefined || ours.has(to)) continue
    const merged = mergeEntry(base.get(from), mine, next)
    if (merged === conflict) return undefined
    result.delete(from)
    result.set(to, merged!)
    followed.add(from).add(to)
  }
  for (const path of new Set([...base.keys(), ...theirs.keys()])) {
    if (followed.has(path)) continue
    const merged = mergeEntry(base.get(path), ours.get(path), theirs.get(path))
    if (merged === conflict) return undefined
    if (merged === undefined) result.delete(path)
    else result.set(path, merged)
  }
  const paths = [...result.keys()]
  return paths.some((a) => paths.some((b) => a !== b && overlap(a, b))) ? undefined : result
}
