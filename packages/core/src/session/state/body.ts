import * as Equal from "effect/Equal"
import type { ContentBlock, Limits } from "./model.ts"
import * as Text from "./text.ts"
import { weigh } from "./values.ts"

type TextBlock = Extract<ContentBlock, { readonly type: "text" }>

/** The content of a message or summary: finished blocks, then the text that is still growing. */
export interface Body {
  readonly blocks: ReadonlyArray<ContentBlock>
  readonly blocksSize: number
  readonly text: Text.Text
  readonly annotations: TextBlock["annotations"]
  readonly truncated: boolean
}

export const empty: Body = { blocks: [], blocksSize: 0, text: Text.empty, annotations: undefined, truncated: false }

export const isText = (block: ContentBlock): block is TextBlock => block.type === "text"

export const textOf = (blocks: ReadonlyArray<ContentBlock>): string =>
  blocks.map((block) => (isText(block) ? block.text : "")).join("")

export const size = (self: Body): number => self.blocksSize + Text.length(self.text) + weigh(self.annotations)

export const content = (self: Body): ReadonlyArray<ContentBlock> => {
  const text = Text.read(self.text)
  if (text === "") return self.blocks
  const { annotations } = self
  return [...self.blocks, (annotations ? { type: "text", text, annotations } : { type: "text", text }) as TextBlock]
}

export const seal = (self: Body): Body => {
  const { blocks, blocksSize, text, annotations, truncated } = self
  return text.tail === "" ? self : { blocks, blocksSize, text: Text.seal(text), annotations, truncated }
}

const dropOldest = (self: Body, room: number, parts: number): Body => {
  let { blocksSize } = self
  let count = 0
  while (count < self.blocks.length && (blocksSize > room || self.blocks.length - count > parts)) {
    blocksSize -= weigh(self.blocks[count++])
  }
  return count === 0 ? self : { ...self, blocks: self.blocks.slice(count), blocksSize, truncated: true }
}

/** Ends the growing text, and adds `more` after it. */
const finish = (self: Body, more: ReadonlyArray<ContentBlock>, limits: Limits): Body => {
  const blocks = content(seal(self)).concat(more)
  const added = blocks.slice(self.blocks.length)
  const blocksSize = added.reduce((sum, block) => sum + weigh(block), self.blocksSize)
  return dropOldest({ ...empty, blocks, blocksSize, truncated: self.truncated }, limits.itemSize, limits.parts)
}

export const append = (self: Body, block: ContentBlock, limits: Limits): Body => {
  if (!isText(block)) return finish(self, [block], limits)
  if (block.text === "") return self
  const annotations = block.annotations ?? undefined
  const joins = annotations === self.annotations || Equal.equals(annotations, self.annotations)
  let body = joins ? self : finish(self, [], limits)
  const room = limits.itemSize - Text.length(body.text) - block.text.length
  if (body.blocksSize > room) body = dropOldest(body, room, limits.parts)
  const text = Text.append(body.text, block.text, limits.itemSize)
  const truncated = body.truncated || text.truncated
  return { blocks: body.blocks, blocksSize: body.blocksSize, text, annotations, truncated }
}

export const from = (blocks: ReadonlyArray<ContentBlock>, limits: Limits): Body =>
  blocks.reduce((body, block) => append(body, block, limits), empty)
