import * as Predicate from "effect/Predicate"

/** A JSON-RPC message of which only the envelope is known to be sound. */
export interface Frame {
  readonly id?: unknown
  readonly method?: unknown
  readonly params?: unknown
  readonly result?: unknown
  readonly error?: unknown
}

/** Deeper values would overflow the stack of whatever walks them next. */
export const maxDepth = 128

const envelopeKeys = new Set(["jsonrpc", "id", "method", "params", "result", "error"])

const terminalNoise =
  // oxlint-disable-next-line no-control-regex
  /\x1b[\]P^_X][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\[[0-?]*[ -/]*[@-~]|\x1b[ -/]*[0-~]|[\0-\x08\x0b-\x1f]|^\ufeff/g

const parseObject = (text: string): Frame | undefined => {
  try {
    const value: unknown = JSON.parse(text)
    if (!Predicate.isObject(value)) return undefined
    if (value.jsonrpc === "2.0") return value
    // Without the marker it is a frame only if nothing suggests a structured log line.
    const addressed = "method" in value || "id" in value
    return addressed && Object.keys(value).every((key) => envelopeKeys.has(key)) ? value : undefined
  } catch {
    return undefined
  }
}

/** The frame that a line holds as it stands. */
export const parseFrame = (line: string): Frame | undefined =>
  line.charCodeAt(0) === 123 ? parseObject(line) : undefined

/** The frames in a line that also holds terminal escapes or an unfinished log line, or that lost a newline between two. */
export const salvageFrames = (line: string): ReadonlyArray<Frame> => {
  const clean = line.replace(terminalNoise, "").trim()
  const start = clean.startsWith("{") ? 0 : clean.search(/\{\s*"(?:jsonrpc|id|method|result|error|params)"\s*:/)
  if (start < 0) return []
  const whole = parseObject(clean.slice(start))
  const frames = whole
    ? [whole]
    : clean
        .slice(start)
        .split(/(?<=\})(?=\{"jsonrpc")/)
        .map(parseObject)
  if (!frames.every((frame) => frame !== undefined)) return []
  // "sent: {...}" is a log of a frame, and acting on it would do the thing twice. A second response is harmless.
  const quoted = /[:=>\]|]\s*$|[\w)-]\s+$/.test(clean.slice(Math.max(start - 16, 0), start))
  return quoted ? frames.filter(({ method }) => method === undefined) : frames
}

/** Replaces whatever is nested past the limit with `null`, and says whether there was any. */
export const pruneDeep = (value: object, depth = 1): boolean => {
  let pruned = false
  const children = value as Record<string, unknown>
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    const child = children[key]
    if (typeof child !== "object" || child === null) continue
    if (depth < maxDepth) pruned = pruneDeep(child, depth + 1) || pruned
    else {
      children[key] = null
      pruned = true
    }
  }
  return pruned
}

export const sessionIdOf = (params: unknown): string | undefined =>
  Predicate.isObject(params) && typeof params.sessionId === "string" ? params.sessionId : undefined
