/**
 * A protocol definition as plain data. The generator reduces JSON Schema to these few forms; reading, checking and the
 * Effect Schemas are all derived from them. A function stands for a named definition, which is built on first use.
 */
export type Shape<Ref = Definition> = Ref | Form<Ref>

/** A named definition. */
export type Definition = () => Shape

/** A shape that is not a reference. */
export type Form<Ref = Definition> =
  | { readonly is: "any" | "never" | "null" | "boolean" }
  | Text
  | Numeric
  | { readonly is: "enum"; readonly values: ReadonlyArray<string>; readonly open?: true }
  | { readonly is: "nullable"; readonly shape: Shape<Ref> }
  | { readonly is: "record"; readonly value: Shape<Ref> }
  | { readonly is: "union"; readonly members: ReadonlyArray<Shape<Ref>> }
  | List<Ref>
  | Struct<Ref>
  | Variants<Ref>

/** A string. */
export interface Text {
  readonly is: "string"
  readonly min?: number
  readonly max?: number
  readonly format?: "uri" | "date-time"
}

/** A finite number. */
export interface Numeric {
  readonly is: "number" | "integer"
  readonly min?: number
  readonly max?: number
}

/** An array. */
export interface List<Ref = Definition> {
  readonly is: "array"
  readonly item: Shape<Ref>
  readonly min?: number
  /** Reading drops bad items and keeps the rest, however few. */
  readonly skipInvalid?: true
}

/** An object with named fields. */
export interface Struct<Ref = Definition> {
  readonly is: "object"
  readonly fields: ReadonlyArray<Field<Ref>>
  /** Other fields may be written too. */
  readonly open?: true
  /** An object that has the shape `when` must have the shape `also`. */
  readonly rule?: { readonly when: Shape<Ref>; readonly also: Shape<Ref>; readonly writeOnly?: true }
}

/** One field of an object. */
export interface Field<Ref = Definition> {
  readonly name: string
  readonly shape: Shape<Ref>
  readonly required?: true
  /** A bad value reads as omitted, or as an empty array where the field is required. */
  readonly salvage?: true
  /** `null` reads as this empty collection. */
  readonly nullAs?: "array" | "record"
}

/** Objects told apart by a string field. */
export interface Variants<Ref = Definition> {
  readonly is: "variants"
  readonly tag: string
  readonly known: Readonly<Record<string, Shape<Ref>>>
  /** For any other string in the tag. */
  readonly unknown?: Shape<Ref>
  /** For whatever is left. */
  readonly untagged?: Shape<Ref>
  /** When set, the only tag that `untagged` may carry. */
  readonly alias?: string
}

/** Looks definitions up by name in a generated table of JSON texts, in which `{ "$ref": name }` names another. */
export const definitions = <Name extends string>(table: Readonly<Record<Name, string>>) => {
  const made = new Map<Name, Definition>()
  const link = (_key: string, value: unknown) => (isObject(value) && "$ref" in value ? get(value.$ref as Name) : value)
  const get = (name: Name): Definition => {
    let definition = made.get(name)
    if (definition === undefined) made.set(name, (definition = () => JSON.parse(table[name], link) as Shape))
    return definition
  }
  return get
}

const built = new Map<Definition, Form>()

/** Follows references. */
export const resolve = (shape: Shape): Form => {
  if (typeof shape !== "function") return shape
  let form = built.get(shape)
  if (form === undefined) built.set(shape, (form = resolve(shape())))
  return form
}

/** Whether a value is a JSON object. */
export const isObject = (value: unknown): value is Readonly<Record<string, unknown>> =>
  typeof value === "object" && value !== null && !Array.isArray(value)

const dateTime = /^(\d{4}-\d\d-(\d\d))T([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$/

/** Tests for the string formats that the protocol uses. */
export const formats = {
  uri: (text: string): boolean => URL.canParse(text),
  "date-time": (text: string): boolean => {
    const match = dateTime.exec(text)
    // Date rolls 30 February over into March.
    return match !== null && new Date(`${match[1]}T00:00:00Z`).getUTCDate() === Number(match[2])
  },
}
