import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as SchemaGetter from "effect/SchemaGetter"
import * as SchemaIssue from "effect/SchemaIssue"
import { resolve } from "./shape.ts"
import type { Form, Shape } from "./shape.ts"
import { read } from "./walk.ts"

/** The Schema of a definition, built on first use. It decodes exactly as a connection does. */
export const toSchema = <A, Name extends string>(shape: (name: Name) => Shape, name: Name): Schema.Codec<A, unknown> =>
  // The generator prints `A` and `shape` from the same definition.
  Schema.suspend(() => build(shape(name), name)) as Schema.Top as Schema.Codec<A, unknown>

const build = (shape: Shape, name: string): Schema.Top => {
  const needsNoRepair = Schema.makeFilter((value: unknown) => {
    const decoded = read(shape, value, name)
    return decoded.ok ? decoded.repaired : decoded.problem
  })
  const decode = SchemaGetter.transformEffect((input: unknown) => {
    const decoded = read(shape, input, name)
    return decoded.ok
      ? Effect.succeed(decoded.value)
      : Effect.fail(new SchemaIssue.InvalidValue({ message: decoded.problem }))
  })
  const type = structure(shape).annotate({ identifier: name }).check(needsNoRepair)
  return Schema.Unknown.pipe(Schema.decodeTo(type, { decode, encode: SchemaGetter.passthrough() }))
}

const structures = new Map<Form, Schema.Codec<unknown>>()

/** The fields and variants of a decoded value, for the tools that Effect derives from a Schema's structure. */
const structure = (shape: Shape): Schema.Codec<unknown> => {
  const form = resolve(shape)
  let schema = structures.get(form)
  if (schema === undefined) structures.set(form, (schema = describe(form)))
  return schema
}

const describe = (form: Form): Schema.Codec<unknown> => {
  switch (form.is) {
    case "any":
      return Schema.Unknown
    case "never":
      return Schema.Never
    case "null":
      return Schema.Null
    case "boolean":
      return Schema.Boolean
    case "string":
      return Schema.String
    case "number":
    case "integer":
      return Schema.Finite
    case "enum":
      return form.open ? Schema.Union([Schema.Literals(form.values), Schema.String]) : Schema.Literals(form.values)
    case "nullable":
      return Schema.NullOr(structure(form.shape))
    case "record":
      return Schema.Record(Schema.String, structure(form.value))
    case "array":
      return Schema.Array(structure(form.item))
    case "union":
      return Schema.Union(form.members.map(structure))
    case "variants":
      return Schema.Union(
        [...Object.values(form.known), form.unknown, form.untagged].flatMap((shape) => (shape ? structure(shape) : [])),
      )
    case "object": {
      const fields = form.fields.map(
        ({ name, shape, required }) => [name, required ? structure(shape) : Schema.optional(structure(shape))] as const,
      )
      return Schema.StructWithRest(Schema.Struct(Object.fromEntries(fields)), [
        Schema.Record(Schema.String, Schema.Unknown),
      ])
    }
  }
}
