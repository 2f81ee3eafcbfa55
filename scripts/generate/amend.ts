import { unsupported } from "./jsonSchema.ts"
import type { Definitions, JsonSchema } from "./jsonSchema.ts"

const tagged = (tag: string, schema: JsonSchema): JsonSchema => ({
  type: "object",
  properties: { [tag]: schema },
  required: [tag],
})

const unknownVariant = (tag: string): JsonSchema => ({ ...tagged(tag, { type: "string" }), additionalProperties: true })

/** Every place where we read more than the SDK's schema allows. */
export const amend = (version: number, definitions: Definitions): Definitions => {
  const get = (name: string) => definitions[name] ?? unsupported(name, "its absence: update amend.ts")
  const members = (name: string) => get(name).oneOf ?? get(name).anyOf ?? unsupported(name, "a form other than a union")

  // An error must reach the caller even when its data is not what the code calls for.
  if (version !== 1) return { ...definitions, Error: { ...get("Error"), "x-write-only-rule": true } }

  // v1 closes these two unions, yet agents send other variants, which we keep raw.
  const allOf = [{ $ref: "#/$defs/AuthMethodAgent" }]
  return {
    ...definitions,
    SessionUpdate: { anyOf: [...members("SessionUpdate"), unknownVariant("sessionUpdate")] },
    AuthMethod: {
      anyOf: [
        ...members("AuthMethod").filter((member) => member.required?.includes("type")),
        { ...tagged("type", { const: "agent" }), allOf },
        { ...unknownVariant("type"), allOf },
        { type: "object", properties: { type: { type: "null", "x-deserialize-default-on-error": true } }, allOf },
      ],
    },
  }
}
