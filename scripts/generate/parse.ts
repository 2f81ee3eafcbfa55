import type { Field, Form, Numeric, Shape, Struct } from "../../packages/core/src/protocol/shape.ts"
import { unsupported } from "./jsonSchema.ts"
import type { JsonSchema } from "./jsonSchema.ts"

/** A definition's name, or the intersection of several objects. */
export type Link = string | { readonly is: "all"; readonly parts: ReadonlyArray<Tree> }

/** A shape as the schema composes it, which makes for readable types. */
export type Tree = Shape<Link>

/** Keywords that say nothing about which values are valid. Defaults are left to the reader of a decoded value. */
const annotations = new Set([
  ..."title description default discriminator contentEncoding".split(" "),
  ..."x-docs-ignore x-side x-method x-scope x-state".split(" "),
])

const ranges: Readonly<Record<string, Omit<Numeric, "is">>> = {
  double: {},
  int64: {},
  uint64: { min: 0 },
  int32: { min: -(2 ** 31), max: 2 ** 31 - 1 },
  uint32: { min: 0, max: 2 ** 32 - 1 },
  uint16: { min: 0, max: 2 ** 16 - 1 },
}

/** Reduces a JSON Schema to a tree. Any keyword that goes unused is an error, so no constraint is lost silently. */
export const parse = (schema: JsonSchema, at: string): Tree => {
  if (typeof schema !== "object") return unsupported(at, "a boolean schema")
  const unused = new Set(Object.keys(schema).filter((keyword) => !annotations.has(keyword)))
  const take: Take = (keyword) => {
    unused.delete(keyword)
    return schema[keyword]
  }
  const own = parseOwn(schema, take, at)
  const reference = take("$ref")
  const branches = take("anyOf") ?? take("oneOf")
  const parts = [
    ...(own === undefined ? [] : [own]),
    ...(reference === undefined ? [] : [/^#\/\$defs\/(\w+)$/.exec(reference)?.[1] ?? unsupported(at, reference)]),
    ...(take("allOf") ?? []).map((part, index) => parse(part, `${at}/allOf/${index}`)),
    ...(branches === undefined ? [] : [parseUnion(branches, schema.oneOf !== undefined, at)]),
  ]
  for (const keyword of unused) unsupported(at, `the keyword "${keyword}" here`)
  return parts.length > 1 ? { is: "all", parts } : (parts[0] ?? { is: "any" })
}

type Take = <K extends keyof JsonSchema>(keyword: K) => JsonSchema[K]

const parseOwn = (schema: JsonSchema, take: Take, at: string): Tree | undefined => {
  const types = [take("type") ?? []].flat()
  const [type, ...others] = types.length > 1 ? types.filter((name) => name !== "null") : types
  if (others.length > 0) unsupported(at, "several types at once")
  const implied = schema.properties ? "object" : schema.const === undefined ? undefined : typeof schema.const
  const name = type ?? implied
  if (name === undefined) return undefined
  const shape = parseType(name, take, at)
  return types.length > 1 ? { is: "nullable", shape } : shape
}

const bounds = (min: number | undefined, max?: number) => ({
  ...(min !== undefined && { min }),
  ...(max !== undefined && { max }),
})

const parseType = (type: string, take: Take, at: string): Form<Link> => {
  switch (type) {
    case "null":
    case "boolean":
      return { is: type }
    case "string": {
      const value = take("const")
      if (value !== undefined) return { is: "enum", values: [String(value)] }
      const format = take("format")
      const length = bounds(take("minLength"), take("maxLength"))
      if (format === undefined) return { is: type, ...length }
      if (format !== "uri" && format !== "date-time") return unsupported(at, `the format "${format}"`)
      return { is: type, ...length, format }
    }
    case "number":
    case "integer": {
      const format = take("format") ?? "double"
      const range = ranges[format] ?? unsupported(at, `the format "${format}"`)
      const value = take("const")
      const limits = typeof value === "number" ? bounds(value, value) : bounds(take("minimum"), take("maximum"))
      return { is: type, ...range, ...limits }
    }
    case "array":
      return {
        is: type,
        item: parse(take("items") ?? {}, `${at}/items`),
        ...bounds(take("minItems")),
        ...(take("x-deserialize-skip-invalid-items") && { skipInvalid: true }),
      }
    case "object":
      return parseObject(take, at)
    default:
      return unsupported(at, `the type "${type}"`)
  }
}

const parseObject = (take: Take, at: string): Form<Link> => {
  const properties = take("properties")
  const unevaluated = take("unevaluatedProperties")
  const rest = take("additionalProperties") ?? unevaluated
  if (properties === undefined && rest !== false) {
    return { is: "record", value: parse(typeof rest === "object" ? rest : {}, `${at}/additionalProperties`) }
  }
  if (rest !== undefined && rest !== true) unsupported(at, "a constraint on additional properties")
  const required = take("required") ?? []
  for (const name of required) if (!properties?.[name]) unsupported(at, `the undeclared required field "${name}"`)
  const fields = Object.entries(properties ?? {}).map(([name, schema]) =>
    parseField(name, schema, required.includes(name), `${at}/${name}`),
  )
  const forbidden = forbiddenNames(take("propertyNames"), at).map((name) => ({ name, shape: { is: "never" } as const }))
  return { is: "object", fields: [...fields, ...forbidden], ...(rest && { open: true }), ...parseRule(take, at) }
}

const parseField = (name: string, schema: JsonSchema, required: boolean, at: string): Field<Link> => {
  if (name in Object.prototype) unsupported(at, "a field that every object inherits")
  const { "x-deserialize-default-on-error": salvage, "x-deserialize-default-on-null": emptyOnNull, ...rest } = schema
  if (salvage && required && schema.type !== "array") unsupported(at, "the default of a required non-array field")
  if (emptyOnNull && schema.type !== "array" && schema.type !== "object") unsupported(at, "this default for null")
  return {
    name,
    shape: parse(rest, at),
    ...(required && { required }),
    ...(salvage && { salvage }),
    ...(emptyOnNull && { nullAs: schema.type === "array" ? "array" : "record" }),
  }
}

const forbiddenNames = (names: JsonSchema | undefined, at: string): ReadonlyArray<string> => {
  if (names === undefined) return []
  const listed = names.not?.const === undefined ? names.not?.enum : [String(names.not.const)]
  return listed && Object.keys(names).length === 1 ? listed : unsupported(at, 'this "propertyNames"')
}

const parseRule = (take: Take, at: string): Pick<Struct<Link>, "rule"> => {
  const when = take("if")
  if (when === undefined) return {}
  const part = (schema: JsonSchema | undefined, keyword: string) =>
    parse({ ...schema, additionalProperties: true }, `${at}/${keyword}`)
  const writeOnly = take("x-write-only-rule")
  return { rule: { when: part(when, "if"), also: part(take("then"), "then"), ...(writeOnly && { writeOnly }) } }
}

const parseUnion = (branches: ReadonlyArray<JsonSchema>, exclusive: boolean, at: string): Tree => {
  const tag = branches
    .flatMap((branch) => Object.entries(branch.properties ?? {}))
    .find(([, property]) => typeof property.const === "string")?.[0]
  if (tag !== undefined) return parseVariants(tag, branches, at)

  const all = branches.map((branch, index) => parse(branch, `${at}/${index}`))
  if (all.some((member) => typeof member !== "string" && member.is === "any")) return { is: "any" }
  const members = all.filter((member) => typeof member === "string" || member.is !== "null")
  const shape = members.length === 1 ? members[0]! : (asEnum(members) ?? { is: "union", members })
  // Readers take the first member that fits. That is enough for named objects, which drop each other's marks.
  if (exclusive && typeof shape !== "string" && shape.is === "union" && members.some((it) => typeof it !== "string")) {
    unsupported(at, 'a "oneOf" whose members may overlap')
  }
  return members.length < all.length ? { is: "nullable", shape } : shape
}

const asEnum = (members: ReadonlyArray<Tree>): Tree | undefined => {
  const values: Array<string> = []
  let open = false
  for (const member of members) {
    if (typeof member === "string") return undefined
    if (member.is === "enum") values.push(...member.values)
    else if (member.is === "string" && Object.keys(member).length === 1) open = true
    else return undefined
  }
  return { is: "enum", values, ...(open && { open }) }
}

const parseVariants = (tag: string, branches: ReadonlyArray<JsonSchema>, at: string): Tree => {
  const tagOf = (branch: JsonSchema) => branch.properties?.[tag]?.const
  const tags = new Set(branches.flatMap((branch) => tagOf(branch) ?? []))
  const known: Record<string, Tree> = {}
  const fallbacks: { unknown?: Tree; untagged?: Tree } = {}
  let alias: string | undefined
  for (const [index, { not, ...branch }] of branches.entries()) {
    const here = `${at}/${index}`
    // Choosing by tag already keeps known tags out of the fallbacks, which is all that `not` may be used for.
    if (not !== undefined && !(not.anyOf ?? [not]).every((excluded) => tags.has(tagOf(excluded) ?? ""))) {
      unsupported(here, 'a "not" that excludes more than known tags')
    }
    const value = tagOf(branch)
    if (value !== undefined) {
      if (Object.hasOwn(known, value)) unsupported(here, "two variants with one tag")
      known[value] = parse(branch, here)
      continue
    }
    const slot = branch.required?.includes(tag) ? "unknown" : "untagged"
    if (slot in fallbacks) unsupported(here, `a second ${slot} variant`)
    fallbacks[slot] = parse(slot === "unknown" ? { ...branch, additionalProperties: true } : branch, here)
    // Like the SDK, let a closed union's default variant be named by its title and by nothing else.
    if (slot === "untagged" && not === undefined) alias = branch.title
  }
  return { is: "variants", tag, known, ...fallbacks, ...(alias !== undefined && !fallbacks.unknown && { alias }) }
}
