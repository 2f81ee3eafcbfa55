import type { MetaPatch } from "./changes.ts"
import type { Meta } from "./model.ts"

export const Mi = 1024 * 1024

const OBJECT_CHARGE = 32
const VALUE_CHARGE = 16
const META_KEYS = 256

/** The size of a JSON value, in the units of `Limits`. */
export const weigh = (value: unknown): number => {
  if (value === undefined) return 0
  if (typeof value === "string") return VALUE_CHARGE + value.length
  if (typeof value !== "object" || value === null) return VALUE_CHARGE
  let size = OBJECT_CHARGE
  if (Array.isArray(value)) for (const item of value) size += weigh(item)
  else for (const key in value) size += key.length + weigh((value as Meta)[key])
  return size
}

/** Drops undefined fields, so that the value is the same after a trip through JSON. */
export const defined = <const A extends object>(value: A): A => {
  const result: Partial<A> = {}
  for (const key in value) if (value[key] !== undefined) result[key] = value[key]
  return result as A
}

/** One field under a patch: omitted keeps, `null` resets, a value replaces. */
export const patched = <A, B = undefined>(old: A, next: A | null | undefined, reset?: B): A | NoInfer<B> =>
  next === undefined ? old : (next ?? (reset as B))

/** Converts a patch field's value, leaving omitted and `null` as they are. */
export const mapPatch = <A, B>(value: A | null | undefined, f: (value: A) => B): B | null | undefined =>
  value === undefined ? undefined : value === null ? null : f(value)

/** Merging keeps the newest keys only, so that endless distinct keys cost neither time nor memory. */
export const patchedMeta = (old: Meta | undefined, { meta, replaceMeta }: MetaPatch): Meta | undefined => {
  if (!meta || replaceMeta) return patched(old, meta)
  const entries = Object.entries({ ...old, ...meta }).filter(([, value]) => value !== null)
  return Object.fromEntries(entries.slice(-META_KEYS))
}
