import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { fstatSync } from "node:fs"
import { Failure, reasonOf } from "./Failure.ts"
import { terminalSafeJson } from "./text.ts"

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

  /** Whether a person can be asked something here. */
  get canAsk(): boolean {
    return this.isTerminal && process.stdin.isTTY === true && process.env.TERM !== "dumb"
  }

  /** Whole lines of JSON. */
  writeJson(lines: string): void {
    this.write(this.isTerminal ? terminalSafeJson(lines) : lines)
  }

  /** One line of JSON for each. */
  writeObjects(...objects: ReadonlyArray<object>): void {
    this.writeJson(objects.map((it) => `${JSON.stringify(it)}\n`).join(""))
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
      this.failure = new Failure({ kind, message: `Cannot write to ${this.name}: ${reasonOf(error) ?? error.message}` })
      this.onFailure(this.failure)
    }
    if (this.pending > 0 && !this.failure) return
    const waiting = [...this.waiting]
    this.waiting.clear()
    for (const wake of waiting) wake()
  }
}

export interface Outputs {
  readonly stdout: Output
  readonly stderr: Output
  readonly drained: Effect.Effect<void>
  /** Whether both end up in one place, as on a terminal or after `2>&1`. */
  readonly areJoined: () => boolean
}

/** Where all output goes. */
export class Stdio extends Context.Service<Stdio, Outputs>()("acpe/Stdio") {
  static readonly layer = Layer.sync(Stdio, () => {
    const [stdout, stderr] = [new Output("stdout"), new Output("stderr")]
    const areJoined = () => {
      const [out, err] = [fstatSync(1), fstatSync(2)]
      return out.dev === err.dev && out.ino === err.ino
    }
    return { stdout, stderr, drained: Effect.andThen(stdout.drained, stderr.drained), areJoined }
  })
}

export const print = (text: string | Uint8Array) => Stdio.useSync(({ stdout }) => stdout.write(text))

export const printJson = (...objects: ReadonlyArray<object>) =>
  Stdio.useSync(({ stdout }) => stdout.writeObjects(...objects))

/** A line on stderr. It must be harmless already. */
export const remark = (line: string) => Stdio.useSync(({ stderr }) => stderr.write(`acpe: ${line}\n`))
