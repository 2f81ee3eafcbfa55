/** Says what is wrong in a file that a user wrote: the line, the key, and what belongs there. */
import * as Predicate from "effect/Predicate"
import type * as Schema from "effect/Schema"
import * as SchemaIssue from "effect/SchemaIssue"
import { usage } from "../Failure.ts"
import { oneLine } from "../text.ts"

type Place = ReadonlyArray<string | number>

/** The line of the value at a place, or of the nearest around it that exists. The text must be valid. */
const lineOf = (json: string, place: Place) => {
  const at: Array<string | number> = []
  let [found, depth, last] = [0, 0, '""']
  for (const { 0: token, index } of json.matchAll(
    /"[^"\\]*(?:\\.[^"\\]*)*"|\/\/.*|\/\*[^]*?\*\/|[{}[\]:,]|[\w.+-]+/g,
  )) {
    const inner = at.at(-1)
    if (token.startsWith("/")) continue
    if (token === "}" || token === "]") at.pop()
    else if (token === ",") at[at.length - 1] = typeof inner === "number" ? inner + 1 : ""
    else if (token === ":") at[at.length - 1] = String(JSON.parse(last))
    if (!"}],".includes(token) && at.length > depth && at.every((key, n) => key === place[n]))
      [found, depth] = [index, at.length]
    if (token === "{" || token === "[") at.push(token === "[" ? 0 : "")
    last = token
  }
  return json.slice(0, found).split("\n").length
}

const nameOf = (place: Place) =>
  place.map((key, at) => (typeof key === "number" ? `[${key}]` : at === 0 ? key : `.${key}`)).join("")

const types: Readonly<Record<string, string>> = {
  string: "text in quotes",
  number: "a number",
  boolean: "true or false",
  array: "a list in [ ]",
  object: "an object in { }",
  "a value with a length of at least 1": "something other than empty",
}

const plainly = (name: string, message: string) => {
  if (/excess property|Unexpected key/.test(message)) return `${name} is not a known key`
  if (message === "Missing key") return `${name} is missing`
  const expected = /^Expected (.*?)(?:, got .*)?$/s.exec(message)?.[1]
  if (expected === undefined) return `${name}: ${message}`
  const forms = expected
    .split(" | ")
    .map((it) => types[it.startsWith("{") ? "object" : /^(Readonly)?Array/.test(it) ? "array" : it] ?? it)
  return `${name} must be ${[...new Set(forms)].join(" or ")}`
}

/** Where it is and what is wrong, leaving the first `skip` keys out of its name. */
export const problemOf = ({ issue }: Schema.SchemaError, skip = 0) => {
  const problems = SchemaIssue.makeFormatterStandardSchemaV1()(issue).issues.map(({ path = [], message }) => ({
    place: path.map((key) => (Predicate.isNumber(key) ? key : String(Predicate.isObject(key) ? key.key : key))),
    message,
  }))
  // Of the forms that a value could have, the one that got furthest is the one that was meant.
  const { place, message } = problems.reduce((best, it) => (it.place.length > best.place.length ? it : best))
  return { place, sentence: oneLine(plainly(nameOf(place.slice(skip)) || "the content", message), 1000) }
}

export const problemIn = (path: string, json: string, error: Schema.SchemaError) => {
  const { place, sentence } = problemOf(error)
  return usage(`${path}, line ${lineOf(json, place)}: ${sentence}`)
}
