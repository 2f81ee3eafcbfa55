// @effect-diagnostics unstableApiUsage:off
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as UserDirectories from "effect/persistence/UserDirectories"

/** acpe's own folder. On macOS it is where it is on Linux, unless there is only the one in `~/Library`, which 0.1 used. */
export const userFolder = Effect.fnUntraced(function* (kind: "config" | "state") {
  const native = yield* UserDirectories.make()[kind]("acpe")
  if (globalThis.process?.platform !== "darwin") return native
  const fs = yield* FileSystem.FileSystem
  const usual = yield* UserDirectories.make({ platform: "linux" })[kind]("acpe")
  return !(yield* fs.exists(usual)) && (yield* fs.exists(native)) ? native : usual
})
