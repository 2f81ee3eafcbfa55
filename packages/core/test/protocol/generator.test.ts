import { spawnSync } from "node:child_process"
import { fileURLToPath } from "node:url"
import { expect, it } from "@effect/vitest"
import { generate } from "../../../../scripts/generate/generate.ts"
import { load } from "../../../../scripts/generate/jsonSchema.ts"

const stable = load(2, "schema.json")
const unstable = load(2, "schema.unstable.json")
const generateWith = (Added: object) => generate([{ version: 2, stable, unstable: { ...unstable, Added } }])

it("has been run on the installed SDK", () => {
  const main = fileURLToPath(new URL("../../../../scripts/generate/main.ts", import.meta.url))
  expect(spawnSync(process.execPath, [main, "--check"], { encoding: "utf8" })).toMatchObject({ status: 0, stderr: "" })
})

it("marks what the stable schema lacks", () => {
  const types = generateWith({ type: "string" }).get("V2.ts")
  expect(types).toContain("/** @unstable */\nexport type Added = string")
  expect(types).toContain('/** @unstable */ "cursor_update"')
  expect(types).toContain("\n\nexport interface PromptRequest {")
})

it.each([
  [{ type: "object", properties: { id: { type: "string", pattern: "^a" } } }, /v2 Added\/id: .* keyword "pattern"/],
  [{ type: "string", "x-deserialize-trim": true }, /keyword "x-deserialize-trim"/],
  [{ type: "string", minItems: 1 }, /keyword "minItems"/],
  [{ type: "string", not: { const: "a" } }, /keyword "not"/],
  [{ type: "string", format: "email" }, /format "email"/],
  [{ oneOf: [{ type: "string" }, { type: "string", minLength: 1 }] }, /"oneOf"/],
  [{ type: "array", items: { $ref: "#/$defs/Added" } }, /recursive reference to Added/],
])("stops at %j", (schema, message) => {
  expect(() => generateWith(schema)).toThrow(message)
})
