import * as Effect from "effect/Effect"
import { textView } from "../views/text.ts"
export const pretty = (verbose: boolean) => Effect.succeed({ view: textView(verbose), person: undefined })
export const personOn = (_: unknown) => undefined as { readPrompt: Effect.Effect<string> } & import("../conversation/Floor.ts").Person | undefined
