import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as ChildProcessSpawner from "effect/process/ChildProcessSpawner"

const calmTicks = 50

/** Whether the process is reading or writing a file, as the client does to follow a link. */
const isDiskBusy = () =>
  globalThis.process?.getActiveResourcesInfo?.().some((name) => /^(FSReq|CloseReq|FileHandleCloseReq)/.test(name))

/** Gives every fiber its turns until `traffic` stands still. No clock moves. */
export const untilQuiet = Effect.fnUntraced(function* (traffic: () => number, isBusy = () => false) {
  for (let calm = 0; calm < calmTicks;) {
    const before = traffic()
    yield* Effect.yieldNow
    calm = traffic() === before && !isDiskBusy() && !isBusy() ? calm + 1 : 0
  }
})

/** The services with a spawner that tells when git is running, as it does for the client's snapshots. */
export const watchingGit = (context: Context.Context<never>) => {
  const spawner = Context.getOrUndefined(context, ChildProcessSpawner.ChildProcessSpawner)
  let running = 0
  const counted = Effect.acquireRelease(
    Effect.sync(() => running++),
    () => Effect.sync(() => running--),
  )
  const watching =
    spawner &&
    ChildProcessSpawner.make((command) =>
      command._tag === "StandardCommand" && /\bgit(\.exe)?$/.test(command.command)
        ? Effect.andThen(counted, spawner.spawn(command))
        : spawner.spawn(command),
    )
  return {
    platform: watching ? Context.add(context, ChildProcessSpawner.ChildProcessSpawner, watching) : context,
    isRunning: () => running > 0,
  }
}
