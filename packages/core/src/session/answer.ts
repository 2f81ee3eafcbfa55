/** A typed answer: how it is asked for, found in a message, and asked for again. */
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"

const maxProblemLength = 2000

/** A value that a turn is to end with. */
export interface Wanted<A = unknown> {
  /** Goes after the prompt. */
  readonly request: string
  /** Fails with what to tell the agent. */
  readonly read: (message: string) => Effect.Effect<A, string>
}

const parse = (text: string) => Result.try((): unknown => JSON.parse(text))

/** Where the object or array that ends at `end` begins. Read backwards, prose before it cannot unbalance it. */
const startOf = (text: string, end: number) => {
  let [depth, inString] = [0, false]
  for (let at = end; at >= 0; at--) {
    const char = text[at]
    if (char === '"') {
      let slashes = 0
      while (text[at - slashes - 1] === "\\") slashes++
      if (slashes % 2 === 0) inString = !inString
    } else if (inString) continue
    else if (char === "}" || char === "]") depth++
    else if ((char === "{" || char === "[") && --depth === 0) return at
  }
  return undefined
}

const textBefore = (text: string, at: number) => text.slice(Math.max(0, at - 200), at)

/** The last object or array. Within a line of prose, a citation such as `[1]`, a checkbox and an empty pair are none. */
const lastEndingWith = (text: string, closer: string) => {
  for (let end = text.length; end > 0 && (end = text.lastIndexOf(closer, end - 1)) !== -1;) {
    const mark = /\[([ x]|\^?\d+)\]$/.exec(textBefore(text, end + 1))?.[0]
    if (mark !== undefined && !/(^|[\n:`])[ \t]*$/.test(textBefore(text, end + 1 - mark.length))) continue
    if (
      /^(\[\]|\{\})$/.test(text.slice(end - 1, end + 1)) &&
      !/(^|\n|:[ \t]*`?)[ \t]*$/.test(textBefore(text, end - 1))
    )
      continue
    const start = startOf(text, end)
    return start === undefined ? [] : [{ start, end }]
  }
  return []
}

/** What stands before a value that is inside another. */
const leadsToMember = /(\[|"\s*:|([\]}"\d]|true|false|null)\s*,)\s*$/

/** The start of something that is meant as JSON, well formed or not. */
const opening = /\{\s*("[^"\n]*"|'[^'\n]*'|\w+)\s*:|(?<!\w)\[\s*["{]/

/** Whether the text has begun an object and not closed it. */
const isInsideObject = (text: string) => {
  let depth = 0
  for (const [mark] of text.matchAll(/\{\s*"|[{}]/g))
    if (mark === "}") depth = Math.max(0, depth - 1)
    else if (depth > 0 || mark !== "{") depth++
  return depth > 0
}

/** The last fenced block, or else the last object or array. `undefined` if a block has a rival, so that either may be meant. */
const candidatesIn = (message: string): ReadonlyArray<string> | undefined => {
  const fence = [...message.matchAll(/^[ \t]*(`{3,})[^`\n]*\n([^]*?)^[ \t]*\1[ \t]*\r?$/gm)].at(-1)
  if (fence && Result.isSuccess(parse(fence[2]!))) {
    const [before, after] = [message.slice(0, fence.index), message.slice(fence.index + fence[0].length)]
    return isInsideObject(before) || opening.test(after) ? undefined : [fence[2]!]
  }
  const balanced = ["}", "]"].flatMap((closer) => lastEndingWith(message, closer))
  // One inside the other is a part of the answer, which might fit the schema by chance. So is one inside a value that
  // was never closed.
  const outermost = balanced
    .filter((it) => !balanced.some(({ start, end }) => start < it.start && end > it.end))
    .filter(({ start }) => !leadsToMember.test(textBefore(message, start)))
  return outermost.toSorted((a, b) => b.end - a.end).map(({ start, end }) => message.slice(start, end + 1))
}

/** The JSON Schema of the values that a schema decodes from JSON. */
const jsonSchemaOf = (schema: Schema.Constraint) => {
  const { schema: root, definitions } = Schema.toJsonSchemaDocument(schema)
  return Object.keys(definitions).length === 0 ? root : { ...root, $defs: definitions }
}

export const wanted = Effect.fnUntraced(function* <S extends Schema.Constraint>(schema: S) {
  const services = yield* Effect.context<S["DecodingServices"]>()
  const decode = Schema.decodeUnknownEffect(Schema.toCodecJson(schema), { errors: "all" })
  const read = (message: string) => {
    const whole = parse(message)
    const parsed = Result.isSuccess(whole) ? [whole] : candidatesIn(message)?.map(parse)
    if (parsed === undefined) return Effect.fail("It holds more than one JSON value")
    const values = parsed.filter(Result.isSuccess).map(({ success }) => decode(success))
    const syntax = parsed.find(Result.isFailure)?.failure
    const none = syntax instanceof Error ? `It is not valid JSON: ${syntax.message}` : "It holds no JSON value"
    return values.length === 0
      ? Effect.fail(none)
      : Effect.mapError(Effect.firstSuccessOf(values), ({ message }) => message.slice(0, maxProblemLength))
  }
  const result: Wanted<S["Type"]> = {
    request: `\n\nWhen you are done, your last message must be one JSON value and nothing else. It must fit this JSON Schema:\n${JSON.stringify(jsonSchemaOf(schema))}`,
    read: (message) =>
      Effect.provideContext(
        Effect.suspend(() => read(message)),
        services,
      ),
  }
  return result
})

export const repairOf = ({ request }: Wanted, problem: string): string =>
  `Your last message could not be used. ${problem}\n\nDo no further work; only give the answer again.${request}`
