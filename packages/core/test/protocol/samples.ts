import type { Protocol } from "@acp-effect/core"
import type { Definitions, JsonSchema } from "../../../../scripts/generate/jsonSchema.ts"
import { load } from "../../../../scripts/generate/jsonSchema.ts"

/** The SDK's installed package, whose decoders are not in its exports map. */
export const sdk = new URL("../../node_modules/@agentclientprotocol/sdk/", import.meta.url)

/** The params or the result of one method, and the codec's functions for it. */
export interface Message {
  readonly definition: string
  readonly method: string
  readonly decode: (codec: Protocol.Codec, raw: unknown) => Protocol.Decoded<unknown>
  readonly check: (codec: Protocol.Codec, value: unknown) => string | undefined
}

/** Every message that a client and an agent exchange, taken from the SDK's schema and not from our tables. */
export const messages = (version: Protocol.Version): ReadonlyArray<Message> =>
  Object.entries(load(version, "schema.unstable.json")).flatMap(([definition, schema]): Array<Message> => {
    const { "x-method": method, "x-side": side } = schema
    if (method === undefined || side === "proxy") return []
    if (definition.endsWith("Response")) {
      return [
        {
          definition,
          method,
          decode: (codec, raw) => codec.decodeResult(method, raw),
          check: (codec, value) => codec.checkResult(method, value),
        },
      ]
    }
    const role = definition.endsWith("Request") ? "Request" : "Notification"
    const kind = `${side === "agent" ? "agent" : "client"}${role}` as const
    return [
      {
        definition,
        method,
        decode: (codec, raw) => codec.decodeParams(kind, method, raw),
        check: (codec, value) => codec.checkParams(kind, method, value),
      },
    ]
  })

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value)

const junk = [
  ...`null true 0 -1 1.5 70000 5e9 "" "x" "_x" "constructor" "__proto__" [] [null] ["x"] [{}] {}`.split(" "),
  ...`"text" "boolean" "stdio" "error" "2027-02-30T00:00:00Z" {"type":"text"} {"__proto__":{"polluted":1}}`.split(" "),
]

const addedKeys = "extra __proto__ constructor type text blob sessionId requestId toolCallId error _meta".split(" ")

/** Seeded messages, made straight from the JSON schema so that they owe nothing to the generator. */
export class Samples {
  private readonly definitions: Definitions
  private state: number

  constructor(version: Protocol.Version, seed: number) {
    this.definitions = load(version, "schema.unstable.json")
    this.state = seed
  }

  valid(definition: string): unknown {
    return this.make(this.definitions[definition]!)
  }

  /** A valid message after up to `faults` values were replaced, removed or added. */
  damaged(definition: string, faults = 3): unknown {
    const root = { value: this.valid(definition) }
    for (let left = 1 + this.below(faults); left > 0; left--) {
      const [parent, key] = this.pick(slots(root))
      const value: unknown = JSON.parse(this.pick(junk))
      const action = parent === root ? 0 : this.below(5)
      if (action < 3) put(parent, key, value)
      else if (Array.isArray(parent)) parent.splice(Number(key), 1, ...(action === 3 ? [] : [value, parent[0]]))
      else if (action === 3) Reflect.deleteProperty(parent, key)
      else put(parent, this.pick(addedKeys), value)
    }
    return root.value
  }

  private below(limit: number): number {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0
    return Math.floor((this.state / 2 ** 32) * limit)
  }

  private pick<A>(items: ReadonlyArray<A>): A {
    return items[this.below(items.length)]!
  }

  private make(schema: JsonSchema): unknown {
    if (schema.$ref) return this.valid(schema.$ref.split("/").at(-1)!)
    const branches = schema.anyOf ?? schema.oneOf
    const branch = branches && this.pick(branches)
    const parts = [...(schema.allOf ?? []), ...(branch ? [branch] : [])].map((part) => this.make(part))
    if (schema.type === undefined && parts.length > 0) return parts[0]
    const own = this.own(schema)
    if (!isRecord(own)) return own
    for (const name of Object.keys(branch?.properties ?? {})) delete own[name]
    // Random fields can break the schema's two conditions.
    if (schema.then?.properties?.data && own.code === schema.if?.properties?.code?.const) {
      own.data = this.make(schema.then.properties.data)
    }
    if (schema.then?.required?.includes("sessionId") && own.toolCallId) own.sessionId = "s"
    return Object.assign(own, ...parts)
  }

  private own(schema: JsonSchema): unknown {
    if (schema.const !== undefined) return schema.const
    const types = [schema.type ?? "any"].flat()
    switch (this.below(4) === 0 ? types.at(-1) : types[0]) {
      case "null":
        return null
      case "boolean":
        return this.below(2) === 0
      case "integer":
        return (schema.minimum ?? 0) + this.below(100)
      case "number":
        return this.below(5) / 4
      case "string":
        if (schema.format === "uri") return "file:///a/b.txt"
        return schema.format === "date-time" ? "2028-02-29T10:20:30.5+01:00" : `_word${this.below(10)}`
      case "array":
        return Array.from({ length: (schema.minItems ?? 0) + this.below(3) }, () => this.make(schema.items!))
      case "object": {
        const { properties, required, additionalProperties: rest } = schema
        if (properties === undefined) return { key: this.make(typeof rest === "object" ? rest : {}) }
        const present = Object.entries(properties).filter(([name]) => required?.includes(name) || this.below(3) > 0)
        return Object.fromEntries(present.map(([name, property]) => [name, this.make(property)]))
      }
      default:
        return this.pick([1, "free", { free: [true] }])
    }
  }
}

const slots = (parent: object): Array<readonly [object, string]> =>
  Object.entries(parent).flatMap(([key, child]: [string, unknown]) => [
    [parent, key] as const,
    ...(typeof child === "object" && child !== null ? slots(child) : []),
  ])

/** Adds a key as `JSON.parse` does, `__proto__` included. */
const put = (parent: object, key: string, value: unknown) =>
  Object.defineProperty(parent, key, { value, enumerable: true, writable: true, configurable: true })
