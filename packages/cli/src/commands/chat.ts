import * as Effect from "effect/Effect"
export const chat = (..._: unknown[]) => Effect.undefined
