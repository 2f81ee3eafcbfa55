import * as Predicate from "effect/Predicate"
import type * as V1 from "../protocol/generated/V1.ts"
import type * as V2 from "../protocol/generated/V2.ts"

/** The value of one field. */
export type Value = string | number | boolean | ReadonlyArray<string>

/** One entry of a selection. */
export interface Choice {
  readonly value: string
  readonly title: string
  readonly description?: string | undefined
}

/** One field of a form. `min` and `max` bound a text's length, a number, or how many entries are selected. */
export interface Field {
  readonly name: string
  readonly type: "text" | "number" | "integer" | "boolean" | "select" | "multi-select"
  readonly title: string
  readonly description?: string | undefined
  readonly required: boolean
  readonly default?: Value | undefined
  readonly choices?: ReadonlyArray<Choice> | undefined
  readonly min?: number | undefined
  readonly max?: number | undefined
  readonly pattern?: string | undefined
  readonly format?: "email" | "uri" | "date" | "date-time" | (string & {}) | undefined
}

type Property = V1.ElicitationPropertySchema | V2.ElicitationPropertySchema

const titled = (options: ReadonlyArray<V2.EnumOption>) =>
  options.map((it): Choice => ({ value: it.const, title: it.title, description: it.description ?? undefined }))

const untitled = (values: ReadonlyArray<string>) => values.map((value): Choice => ({ value, title: value }))

/** The field for a property, unless it is of a type that we do not know. */
export const toField = (name: string, property: Property, required: boolean): Field | undefined => {
  const common = (it: Extract<Property, { type: "string" | "number" | "integer" | "boolean" | "array" }>) => ({
    name,
    title: it.title ?? name,
    description: it.description ?? undefined,
    required,
    default: it.default ?? undefined,
  })
  const range = (min?: number | null, max?: number | null) => ({ min: min ?? undefined, max: max ?? undefined })
  switch (property.type) {
    case "string": {
      const choices = property.oneOf ? titled(property.oneOf) : property.enum && untitled(property.enum)
      if (choices) return { ...common(property), type: "select", choices }
      const pattern = "pattern" in property && Predicate.isString(property.pattern) ? property.pattern : undefined
      const text = { pattern, format: property.format ?? undefined }
      return { ...common(property), type: "text", ...range(property.minLength, property.maxLength), ...text }
    }
    case "number":
    case "integer":
      return { ...common(property), type: property.type, ...range(property.minimum, property.maximum) }
    case "boolean":
      return { ...common(property), type: "boolean" }
    case "array": {
      const { items } = property
      const choices = items.type === "string" ? untitled(items.enum) : items.type === undefined && titled(items.anyOf)
      if (!choices) return undefined
      return { ...common(property), type: "multi-select", choices, ...range(property.minItems, property.maxItems) }
    }
    default:
      return undefined
  }
}

const isDate = (text: string) =>
  /^\d{4}-\d\d-\d\d$/.test(text) && !Number.isNaN(Date.parse(text)) && new Date(text).toISOString().startsWith(text)

const formats = new Map<string | undefined, (text: string) => boolean>([
  ["email", (text) => /^[^\s@]+@[^\s@]+$/.test(text)],
  ["uri", (text) => URL.canParse(text)],
  ["date", isDate],
  [
    "date-time",
    (text) =>
      isDate(text.slice(0, 10)) &&
      /^T([01]\d|2[0-3]):[0-5]\d:([0-5]\d|60)(\.\d+)?(Z|[+-]\d\d:\d\d)$/i.test(text.slice(10)),
  ],
])

/**
 * A regular expression cannot be interrupted, and this one is the agent's. It is run only where its worst case is small:
 * no repeated group, and few enough ways to divide the text among its other choices. The rest is left to the agent.
 */
const breaksPattern = (pattern: string, text: string) => {
  const syntax = pattern.replace(/\\.|\[(\\.|[^\]\\])*\]|\{\d+\}(?<!\)\{\d+\})|(?<=\()\?/g, "x")
  const count = (signs: RegExp) => syntax.match(signs)?.length ?? 0
  const attempts = (text.length + 1) ** (count(/[*+{]/g) + (syntax.startsWith("^") ? 0 : 1)) * 2 ** count(/[?|]/g)
  if (/\)[*+{]/.test(syntax) || attempts > 1e8) return false
  try {
    return !new RegExp(pattern, "u").test(text)
  } catch {
    return false
  }
}

const maxPatternLength = 1024

/** What is wrong with a value for this field, if anything. `undefined` stands for no answer. */
export const checkField = (field: Field, value: unknown): string | undefined => {
  if (value === undefined) return field.required ? "is required" : undefined
  const { min = -Infinity, max = Infinity, choices = [], pattern, format } = field
  const bounded = (size: number, what: (bound: string) => string) =>
    size < min ? what(`at least ${min}`) : size > max ? what(`at most ${max}`) : undefined
  const isChoice = (it: unknown) => choices.some((choice) => choice.value === it)
  const listed = () => choices.map((choice) => JSON.stringify(choice.value)).join(", ")
  switch (field.type) {
    case "boolean":
      return Predicate.isBoolean(value) ? undefined : "must be true or false"
    case "number":
    case "integer":
      if (!Predicate.isNumber(value) || !Number.isFinite(value)) return "must be a number"
      if (field.type === "integer" && !Number.isInteger(value)) return "must be a whole number"
      return bounded(value, (bound) => `must be ${bound}`)
    case "select":
      return isChoice(value) ? undefined : `must be one of ${listed()}`
    case "multi-select":
      if (!Array.isArray(value) || !value.every(isChoice)) return `must be a list taken from ${listed()}`
      return bounded(value.length, (bound) => `must have ${bound} selected`)
    case "text":
      if (!Predicate.isString(value)) return "must be text"
      if (formats.get(format)?.(value) === false) return `must be a valid ${format}`
      if (pattern !== undefined && pattern.length <= maxPatternLength && breaksPattern(pattern, value))
        return `must match ${pattern}`
      return bounded(Array.from(value).length, (bound) => `must have ${bound} characters`)
  }
}

/** What is wrong with a form's answers, if anything. It names fields and never quotes values. */
export const checkContent = (
  fields: ReadonlyArray<Field>,
  content: ReadonlyMap<string, unknown>,
): string | undefined => {
  const strays = [...content.keys()].filter((name) => !fields.some((field) => field.name === name))
  const problems = [
    ...fields.map((field) => [field.name, checkField(field, content.get(field.name))] as const),
    ...strays.map((name) => [name, "is not a field of this form"] as const),
  ].flatMap(([name, problem]) => (problem === undefined ? [] : [`${JSON.stringify(name)} ${problem}`]))
  return problems.length === 0 ? undefined : problems.join("; ")
}
