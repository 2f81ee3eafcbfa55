import * as Effect from "effect/Effect"

const calmTicks = 50

/** Whether the process is reading or writing a file, as the client does to follow a link. */
const isDiskBusy = () =>
  globalThis.process?.getActiveResourcesInfo?.().some((name) => /^(FSReq|CloseReq|FileHandleCloseReq)/.test(name))

/** Gives every fiber its turns until `traffic` stands still. No clock moves. */
export const untilQuiet = Effect.fnUntraced(function* (traffic: () => number) {
  for (let calm = 0; calm < calmTicks;) {
    const before = traffic()
    yield* Effect.yieldNow
    calm = traffic() === before && !isDiskBusy() ? calm + 1 : 0
  }
})
