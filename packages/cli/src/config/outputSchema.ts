/** `--output-schema`. Loaded only when it is given. */
import { Ajv, type ErrorObject } from "ajv"
import { Ajv2019 } from "ajv/dist/2019.js"
import { Ajv2020 } from "ajv/dist/2020.js"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import { usage } from "../Failure.ts"
import { decodeJson, readText } from "./files.ts"

const constraining = ["type", "properties", "required", "items", "enum", "const", "$ref", "anyOf", "oneOf", "allOf"]

/** Unicode mode is the standard's, but refuses patterns such as `\-` and `[\w-.]` that other languages take. */
const regExp = Object.assign(
  (pattern: string, flags: string) =>
    Result.getOrElse(
      Result.try(() => new RegExp(pattern, flags)),
      () => new RegExp(pattern),
    ),
  { code: "new RegExp" },
)

/** Parsing has rounded such a number, and it would be printed with digits that the agent never wrote. */
const isRounded = (value: unknown): boolean =>
  typeof value === "number"
    ? Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) < 1e21
    : typeof value === "object" && value !== null && Object.values(value).some(isRounded)

const wordsOf = ({ instancePath, message, params }: ErrorObject) => {
  const detail: unknown = params.additionalProperty ?? params.allowedValues
  return `${instancePath || "The value"} ${message}${detail === undefined ? "" : `: ${JSON.stringify(detail)}`}`
}

/** The file's JSON Schema as a Schema of the library's, which shows the agent that very text. */
export const readOutputSchema = Effect.fnUntraced(function* (path: string) {
  const { $schema, ...document } = yield* decodeJson(
    Schema.Record(Schema.String, Schema.Json),
    yield* readText(path),
    path,
  )
  // An example of the answer, or a request's wrapper around the schema, would let every answer pass.
  if (!constraining.some((key) => key in document))
    return yield* usage(`${path} is not a JSON Schema: it has no "type", "properties" or the like`)
  const draft = typeof $schema === "string" ? $schema : ""
  const isOlder = draft.includes("draft-0") || Array.isArray(document.items)
  const Validator = isOlder ? Ajv : draft.includes("2019") ? Ajv2019 : Ajv2020
  const validate = yield* Effect.try({
    try: () =>
      new Validator({
        strict: false,
        allErrors: true,
        validateFormats: false,
        multipleOfPrecision: 9,
        code: { regExp },
      }).compile({ ...document, $async: false }),
    catch: (cause) =>
      usage(`${path} is not a JSON Schema that can be used: ${cause instanceof Error ? cause.message : String(cause)}`),
  })
  const fits = (value: unknown) =>
    isRounded(value)
      ? "An integer past 2^53 cannot be kept exactly; it has to be a string"
      : validate(value) || (validate.errors ?? []).slice(0, 20).map(wordsOf).join("; ")
  return Schema.Json.check(Schema.makeFilter(fits, { toJsonSchema: () => document }))
})
