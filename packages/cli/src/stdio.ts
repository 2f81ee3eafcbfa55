import * as Effect from "effect/Effect"
import { fstatSync } from "node:fs"
import { Failure } from "./Failure.ts"

/** stdout or stderr. Writing never waits and never fails; whoever writes much awaits `drained` in between. */
export class Output {
  /** Set once what is written no longer arrives. */
  failure: Failure | undefined
  onFailure: (failure: Failure) => void = () => {}
  private readonly name: "stdout" | "stderr"
  private opened: NodeJS.WriteStream | undefined

  constructor(name: Output["name"]) {
    this.name = name
  }

  get stream(): NodeJS.WriteStream {
    return (this.opened ??= process[this.name].on("error", (error) => this.written(error)))
  }

  get isTerminal(): boolean {
    return this.stream.isTTY === true
  }

  write(text: string | Uint8Array): void {
    if (text.length === 0 || this.failure) return
    this.pending++
    this.stream.write(text, (error) => {
      this.pending--
      this.written(error)
    })
  }

  private pending = 0
  private readonly waiting = new Set<() => void>()

  readonly drained: Effect.Effect<void> = Effect.callback((resume) => {
    if (this.pending === 0 || this.failure) return resume(Effect.void)
    const wake = () => resume(Effect.void)
    this.waiting.add(wake)
    return Effect.sync(() => this.waiting.delete(wake))
  })

  private written(error: NodeJS.ErrnoException | null | undefined): void {
    if (error && !this.failure) {
      const kind = error.code === "EPIPE" || error.code === "ECONNRESET" ? "pipe" : "output"
      this.failure = new Failure({ kind, message: `Cannot write to ${this.name}: ${error.message}` })
      this.onFailure(this.failure)
    }
    if (this.pending > 0 && !this.failure) return
    const waiting = [...this.waiting]
    this.waiting.clear()
    for (const wake of waiting) wake()
  }
}

export const stdout = new Output("stdout")
export const stderr = new Output("stderr")

export const drained: Effect.Effect<void> = Effect.andThen(stdout.drained, stderr.drained)

/** Whether both end up in one place, as on a terminal or after `2>&1`. */
export const outputsAreJoined = (): boolean => {
  const [out, err] = [fstatSync(1), fstatSync(2)]
  return out.dev === err.dev && out.ino === err.ino
}

/** Whether a person can be asked something here. */
export const canAskOn = (output: Output): boolean =>
  output.isTerminal && process.stdin.isTTY === true && process.env.TERM !== "dumb"
