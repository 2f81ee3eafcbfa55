/** Fits a tool call into a size. Text gives way; the paths, operations and command that it names do not. */
import type { Diff, Meta, ToolCall, ToolContent } from "./model.ts"
import { shorten } from "./rawInput.ts"
import { headOf } from "./text.ts"
import { defined, Mi, weigh } from "./values.ts"

/** A call and its size, which is kept up to date by difference so that an update never walks the whole call. */
export interface Sized {
  readonly value: ToolCall
  readonly size: number
}

/** The most that a call without its text can hold, whatever the limits. */
export const maxFacts = 4 * Mi
const maxStreamedFacts = 4096

/** The longest texts go first, so that a small diff outlasts a large one beside it. */
const textLengths = [Mi, 65_536, 4096, 256]

export const amend = ({ value: call, size }: Sized, fields: Partial<ToolCall>): Sized => {
  let next = size
  let key: keyof ToolCall
  for (key in fields) {
    if (fields[key] !== call[key]) next += weigh(fields[key]) - weigh(call[key])
  }
  return { value: Object.assign({ ...call }, fields), size: next }
}

const cut = (self: Sized, fields: Partial<ToolCall>): Sized => {
  const next = amend(self, fields)
  return next.size < self.size ? amend(next, { truncated: true }) : self
}

const dropOutput = (self: Sized, limit: number, parts: number): Sized => {
  const { content } = self.value
  let { size } = self
  const spared: Array<ToolContent> = []
  let seen = 0
  for (const part of content) {
    if (size <= limit && spared.length + content.length - seen <= parts) break
    if (part.type === "content" || part.type === "unknown") size -= weigh(part)
    else spared.push(part)
    seen++
  }
  if (spared.length === seen) return self
  return { value: { ...self.value, content: spared.concat(content.slice(seen)), truncated: true }, size }
}

// The fields of an object stay fields.
const shortenMeta = (meta: Meta | undefined, longest: number) => shorten(meta, longest) as Meta | undefined

const shortenDiff = (diff: Diff, longest: number): Diff =>
  defined({
    ...diff,
    changes: diff.changes.map((change) =>
      (change.oldText?.length ?? 0) + (change.newText?.length ?? 0) > longest
        ? defined({ ...change, oldText: undefined, newText: undefined, omitted: true })
        : change,
    ),
    meta: shortenMeta(diff.meta, longest),
    ...((diff.patch?.text.length ?? 0) > longest && { patch: undefined, omitted: true }),
  })

const dropTexts = (self: Sized, longest: number): Sized =>
  cut(self, {
    content: self.value.content.map((part) => (part.type === "diff" ? shortenDiff(part, longest) : part)),
    rawInput: shorten(self.value.rawInput, longest),
  })

const lose = (self: Sized, gone: Partial<ToolCall>) => amend(self, { ...gone, truncated: true, factsLost: true })

/** In the order in which they go when the facts alone are too large. */
const facts: ReadonlyArray<Partial<ToolCall>> = [{ rawInput: undefined }, { content: [] }, { locations: [] }]

export const fit = (self: Sized, limit: number, parts = Infinity): Sized => {
  if (self.size <= limit && self.value.content.length <= parts) return self
  let sized = self
  if (sized.size > limit) {
    const meta = shortenMeta(sized.value.meta, 1024)
    sized = cut(sized, { rawOutput: undefined, meta: weigh(meta) > 16_384 ? undefined : meta })
  }
  sized = dropOutput(sized, limit, parts)
  for (const longest of textLengths) if (sized.size > limit) sized = dropTexts(sized, longest)
  const { title, name } = sized.value
  if (sized.size > limit) sized = cut(sized, { title: headOf(title, 256), name: headOf(name, 256) })
  if (sized.value.content.length > Math.max(parts, maxStreamedFacts)) sized = lose(sized, { content: [] })
  for (const gone of facts) if (sized.size > Math.max(limit, maxFacts)) sized = lose(sized, gone)
  return sized
}

/** A call without its text. One that is small anyway stays as it is. */
export const outline = (self: Sized): Sized => fit(self, 1024)
