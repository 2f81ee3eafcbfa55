import { readFileSync } from "node:fs"

/** The part of JSON Schema that the generator understands. */
export interface JsonSchema {
  readonly $ref?: string
  readonly title?: string
  readonly type?: string | ReadonlyArray<string>
  readonly const?: string | number
  readonly enum?: ReadonlyArray<string>
  readonly format?: string
  readonly minimum?: number
  readonly maximum?: number
  readonly minLength?: number
  readonly maxLength?: number
  readonly items?: JsonSchema
  readonly minItems?: number
  readonly properties?: Readonly<Record<string, JsonSchema>>
  readonly required?: ReadonlyArray<string>
  readonly additionalProperties?: boolean | JsonSchema
  readonly unevaluatedProperties?: boolean | JsonSchema
  readonly propertyNames?: JsonSchema
  readonly allOf?: ReadonlyArray<JsonSchema>
  readonly anyOf?: ReadonlyArray<JsonSchema>
  readonly oneOf?: ReadonlyArray<JsonSchema>
  readonly not?: JsonSchema
  readonly if?: JsonSchema
  readonly then?: JsonSchema
  readonly "x-side"?: string
  readonly "x-method"?: string
  readonly "x-deserialize-default-on-error"?: boolean
  readonly "x-deserialize-default-on-null"?: boolean
  readonly "x-deserialize-skip-invalid-items"?: boolean
  /** Ours, not the SDK's: `if` and `then` bind writers only. */
  readonly "x-write-only-rule"?: true
}

/** Definitions by name. */
export type Definitions = Readonly<Record<string, JsonSchema>>

/** Loads the definitions in one of the SDK's schema files. */
export const load = (version: number, file: "schema.json" | "schema.unstable.json"): Definitions => {
  const url = new URL(`../../node_modules/@agentclientprotocol/sdk/schema/v${version}/${file}`, import.meta.url)
  return (JSON.parse(readFileSync(url, "utf8")) as { $defs: Definitions }).$defs
}

/** Stops the generator, saying where in the schema and why. */
export const unsupported = (at: string, what: string): never => {
  throw new Error(`${at}: the generator does not understand ${what}`)
}
