/** What became of single files, as plain data. It is pure. */
import * as Schema from "effect/Schema"
import * as GitIndex from "../snapshot/gitIndex.ts"
import { type Contents, isUnder } from "../snapshot/model.ts"

/** A file whose content is a git object. `mode` is its permission bits, or `linkMode`. */
export interface Kept {
  readonly id: string
  readonly mode: number
  /** When it was modified, for a file that snapshots know by its stamp and must know again once it is put back. */
  readonly time?: number | undefined
}

/** A file at one moment. One that was too large to keep is known by its stamp. */
export type Side = Kept | { readonly stamp: string }

/** One file, before and after. A side is absent where there was no file. */
export interface Delta {
  /** A real path. */
  readonly root: string
  /** From the root, with `/` between the parts. */
  readonly name: string
  readonly before?: Side | undefined
  readonly after?: Side | undefined
  /** It is not the agent's work. */
  readonly foreign?: boolean | undefined
  /** It is not new: it came from somewhere that snapshots do not see. */
  readonly movedIn?: boolean | undefined
}

export const deltaSchema = () => {
  const id = Schema.String.check(Schema.isPattern(/^[\da-f]{40}$/))
  const side = Schema.Union([
    Schema.Struct({ id, mode: Schema.Int, time: Schema.optional(Schema.Finite) }),
    Schema.Struct({ stamp: Schema.String }),
  ])
  return Schema.Struct({
    root: Schema.String,
    name: Schema.String,
    before: Schema.optional(side),
    after: Schema.optional(side),
    foreign: Schema.optional(Schema.Boolean),
    movedIn: Schema.optional(Schema.Boolean),
  })
}

export const linkMode = 0o120000

export const isKept = (side: Side | undefined): side is Kept => side !== undefined && "id" in side

export const isLarge = (side: Side | undefined): side is { readonly stamp: string } =>
  side !== undefined && "stamp" in side

export const fileOf = ({ root, name }: Pick<Delta, "root" | "name">): string => `${root}/${name}`

/** The mode as git has it, which knows links and whether the owner may run a file. */
export const gitModeOf = ({ mode }: Kept): string => (mode === linkMode ? "120000" : mode & 0o100 ? "100755" : "100644")

/** The same for two sides that count as the same file. */
export const essenceOf = (side: Side | undefined): string | undefined =>
  side && (isKept(side) ? `${gitModeOf(side)} ${side.id}` : side.stamp)

/** For each file that was too large to keep and has only been moved, the delta of its new place. */
export const largeMoves = (deltas: ReadonlyArray<Delta>): ReadonlyMap<Delta, Delta> => {
  const byStamp = (side: "before" | "after") =>
    Map.groupBy(
      deltas.filter((it) => isLarge(it[side])),
      (it) => essenceOf(it[side]),
    )
  const arrivals = byStamp("after")
  return new Map(
    [...byStamp("before")].flatMap(([stamp, [from, ...others]]) => {
      const [to, ...rivals] = arrivals.get(stamp) ?? []
      return from && to && others.length + rivals.length === 0 ? [[from, to]] : []
    }),
  )
}

export const invert = (deltas: ReadonlyArray<Delta>): Array<Delta> =>
  deltas.map((delta) => ({ ...delta, before: delta.after, after: delta.before }))

/** What several steps, one after the other, come to. */
export const compose = (...steps: ReadonlyArray<ReadonlyArray<Delta>>): Array<Delta> => {
  const sum = new Map<string, Delta>()
  for (const delta of steps.flat())
    sum.set(fileOf(delta), { ...delta, before: (sum.get(fileOf(delta)) ?? delta).before })
  return [...sum.values()].filter(({ before, after }) => essenceOf(before) !== essenceOf(after))
}

const sideOf = ({ modes, stamps }: Contents, name: string, entry: GitIndex.Entry | undefined): Side | undefined => {
  const stamp = stamps.get(name)
  if (entry === undefined) return stamp === undefined ? undefined : { stamp }
  const mode = GitIndex.modeOf(entry)
  return { id: GitIndex.idOf(entry), mode: mode === linkMode ? mode : (modes.get(name) ?? mode & 0o777) }
}

/** How a root differs. `leftOut` is what one side did not look at, which must not pass for new or for deleted. */
export const between = (root: string, old: Contents, now: Contents, leftOut: ReadonlySet<string>): Array<Delta> => {
  const entries = GitIndex.differences(old.index, now.index)
  return [...new Set([...entries.keys(), ...old.stamps.keys(), ...now.stamps.keys()])].flatMap((name) => {
    const [a, b] = entries.get(name) ?? []
    const stampOf = (entry: typeof a, { stamps }: Contents) => (entry ? GitIndex.stampOf(entry) : stamps.get(name))
    const differs = (a && b) || stampOf(a, old) !== stampOf(b, now)
    return differs && !isUnder(leftOut, name)
      ? [{ root, name, before: sideOf(old, name, a), after: sideOf(now, name, b) }]
      : []
  })
}
