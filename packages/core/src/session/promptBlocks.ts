import * as Effect from "effect/Effect"
import { InvalidRequest } from "../connection/errors.ts"
import type { Capabilities } from "./agentInfo.ts"
import type { Unsupported } from "./errors.ts"
import type { Block, Input } from "./Prompt.ts"
import { need } from "./workspace.ts"

/** The prompt as this agent takes it. */
export const promptBlocks = Effect.fnUntraced(function* (
  input: Input,
  can: Capabilities,
): Effect.fn.Return<ReadonlyArray<Block>, Unsupported | InvalidRequest> {
  const blocks = (typeof input === "string" ? [input] : input).flatMap((part): Array<Block> => {
    if (typeof part === "string") return part === "" ? [] : [{ type: "text", text: part }]
    return [part.type !== "attachment" ? part : can.embeddedContext ? part.embedded : part.link]
  })
  if (blocks.length === 0)
    return yield* new InvalidRequest({ method: "session/prompt", message: "The prompt is empty" })
  const has = (type: Block["type"]) => blocks.some((block) => block.type === type)
  yield* need(can.image || !has("image"), "images in prompts")
  yield* need(can.audio || !has("audio"), "audio in prompts")
  yield* need(can.embeddedContext || !has("resource"), "embedded resources in prompts")
  return blocks
})
