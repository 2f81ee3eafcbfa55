/** Reading the JSON settings of agents, whose shape nobody has checked. */
import * as Effect from "effect/Effect"
import * as Jsonc from "effect/encoding/Jsonc"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import { ProfileFailed } from "./errors.ts"
import type { Disk, Situation } from "./model.ts"

export type Json = Readonly<Record<string, unknown>>

/** What is at this path of keys, if anything. */
export const at = (value: unknown, ...keys: ReadonlyArray<string>): unknown =>
  keys.reduce((inner, key) => (Predicate.isObject(inner) && Object.hasOwn(inner, key) ? inner[key] : undefined), value)

export const objectAt = (value: unknown, ...keys: ReadonlyArray<string>): Json => {
  const found = at(value, ...keys)
  return Predicate.isObject(found) ? found : {}
}

export const stringAt = (value: unknown, ...keys: ReadonlyArray<string>): string | undefined => {
  const found = at(value, ...keys)
  return Predicate.isString(found) ? found : undefined
}

export const stringsAt = (value: unknown, ...keys: ReadonlyArray<string>): ReadonlyArray<string> => {
  const found = at(value, ...keys)
  return Array.isArray(found) ? found.filter(Predicate.isString) : []
}

/** Objects merge key by key, and lists are joined. Otherwise the later value wins. */
export const merge = (earlier: Json, later: Json): Json => {
  const both = (a: unknown, b: unknown) =>
    Array.isArray(a) && Array.isArray(b)
      ? [...new Set([...a, ...b])]
      : Predicate.isObject(a) && Predicate.isObject(b)
        ? merge(a, b)
        : b
  const merged = Object.entries(later).map(([key, value]) => [key, both(at(earlier, key), value)] as const)
  return { ...earlier, ...Object.fromEntries(merged) }
}

export const parse = (text: string): Result.Result<Json, string> =>
  text.trim() === ""
    ? Result.succeed({})
    : Jsonc.parse(text, { allowTrailingComma: true }).pipe(
        Result.mapError(({ message }) => message),
        Result.flatMap((json) =>
          Predicate.isObject(json) ? Result.succeed(json) : Result.fail("it is not an object"),
        ),
      )

/** Settings of the user's. What we cannot read we might loosen, so that is an error. */
export const decode = (text: string | undefined, source: string): Effect.Effect<Json, ProfileFailed> =>
  Effect.mapError(
    Effect.fromResult(parse(text ?? "")),
    (why) => new ProfileFailed({ message: `Cannot read the agent's settings in ${source}: ${why}` }),
  )

export const read = (disk: Disk, path: string | undefined): Effect.Effect<Json, ProfileFailed> =>
  path === undefined ? Effect.succeed({}) : Effect.flatMap(disk.read(path), (text) => decode(text, path))

/** The checkout's files of these names that the agent will not see. What they deny is to stay denied. */
export const withheld = ({ checkout, disk }: Situation, names: RegExp) =>
  Effect.forEach(
    checkout.settings.filter(({ name }) => checkout.use !== "obey" && names.test(name)),
    ({ path, folder }) =>
      Effect.map(
        Effect.orElseSucceed(read(disk, path), (): Json => ({})),
        (values) => ({ folder, values }),
      ),
  )
