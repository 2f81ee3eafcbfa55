import * as Jsonc from "effect/encoding/Jsonc"
import * as Result from "effect/Result"

/** JSON keeps the last of two equal keys, which would silently drop a list of deny rules. */
const repeatedKey = (json: string) => {
  const open: Array<Set<unknown>> = []
  let last = ""
  for (const [token] of json.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|\/\/.*|\/\*[^]*?\*\/|[{}:]/g)) {
    if (token === "{") open.push(new Set())
    else if (token === "}") open.pop()
    else if (token.startsWith('"')) last = token
    else if (token === ":") {
      const key: unknown = JSON.parse(last)
      if (open.at(-1)?.has(key)) return last
      open.at(-1)?.add(key)
    }
  }
  return undefined
}

/**
 * Reads JSON as people write it: a byte order mark, comments and trailing commas are fine, and a repeated key is not.
 * The failure completes a sentence that starts with the file's name.
 */
export const parseConfig = (text: string): Result.Result<unknown, string> => {
  const json = Jsonc.parse(text, { allowTrailingComma: true })
  if (Result.isFailure(json)) return Result.fail(`is not JSON: ${json.failure.message}`)
  const repeated = repeatedKey(text)
  return repeated === undefined
    ? Result.succeed(json.success)
    : Result.fail(`is ambiguous: the key ${repeated} appears twice`)
}
