import * as Predicate from "effect/Predicate"

/** A JSON object. */
export type Fields = { readonly [key: string]: unknown }

/** A JSON-RPC request id. */
export type Id = string | number | null

/** One JSON-RPC message. */
export interface Message {
  readonly id?: Id
  readonly method?: string
  readonly params?: Fields
  readonly result?: unknown
  readonly error?: { readonly code: number; readonly message: string; readonly data?: unknown }
}

/** The value at a dotted path, if every step of it exists. */
export const at = (value: unknown, path: string): unknown =>
  path.split(".").reduce((inner, key) => (Predicate.isObject(inner) ? inner[key] : undefined), value)

export const stringAt = (value: unknown, path: string): string | undefined => {
  const found = at(value, path)
  return typeof found === "string" ? found : undefined
}

export const objectsAt = (value: unknown, path: string): ReadonlyArray<Fields> => {
  const found = at(value, path)
  return Array.isArray(found) ? found.filter(Predicate.isObject) : []
}

/** Whether `value` has all that `pattern` has. Objects may have more keys; arrays must be as long. */
export const matches = (value: unknown, pattern: unknown): boolean =>
  Array.isArray(pattern)
    ? Array.isArray(value) && value.length === pattern.length && pattern.every((item, n) => matches(value[n], item))
    : Predicate.isObject(pattern)
      ? Predicate.isObject(value) && Object.entries(pattern).every(([key, item]) => matches(value[key], item))
      : value === pattern

export const parseObject = (text: string): Fields | undefined => {
  try {
    const value: unknown = JSON.parse(text)
    return Predicate.isObject(value) ? value : undefined
  } catch {
    return undefined
  }
}

export const textBlock = (text: string) => ({ type: "text", text })

/** How deep a scenario file or a recorded message may nest. */
export const maxDepth = 128

export const isTooDeep = (value: unknown, depth = 0): boolean =>
  Predicate.isObjectOrArray(value) &&
  (depth >= maxDepth || Object.values(value).some((child) => isTooDeep(child, depth + 1)))

export const isPlain = (value: unknown): value is Fields =>
  Predicate.isObject(value) && Object.getPrototypeOf(value) === Object.prototype

/** A copy with every string passed through `change`. */
export const mapStrings = <A>(value: A, change: (text: string) => unknown): A =>
  (typeof value === "string"
    ? change(value)
    : Array.isArray(value)
      ? value.map((item: unknown) => mapStrings(item, change))
      : isPlain(value)
        ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapStrings(item, change)]))
        : value) as A
