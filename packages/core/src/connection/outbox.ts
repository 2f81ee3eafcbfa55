import * as Arr from "effect/Array"
import * as Cause from "effect/Cause"
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import type * as Pull from "effect/Pull"
import * as Stream from "effect/Stream"
import { ConnectionClosed } from "../transport/errors.ts"
import { Awaited } from "../queue/awaited.ts"
import type { Demand } from "../queue/demand.ts"
import { Meter } from "../queue/metrics.ts"
import { bound } from "../queue/options.ts"

/** The bounds and the policy of the frames that wait to be written. No policy drops one. */
export interface OutboundOptions {
  /** `suspend` (default) makes callers wait, in order; `fail` closes the connection. */
  readonly policy?: "suspend" | "fail" | "unbounded" | undefined
  /** Default: 1,024. */
  readonly maxEvents?: number | undefined
  /** Default: 8 MiB. */
  readonly maxBytes?: number | undefined
}

interface Blocked {
  readonly frame: string
  readonly admitted: () => void
  readonly sent: Awaited<void, ConnectionClosed>
}

// Room for refusals and cancellations, whose senders cannot wait.
const reserveBytes = 16 << 20

/** The frames on their way to the agent. */
export class Outbox {
  /** Set once no more frames are taken. */
  error: ConnectionClosed | undefined
  /** How many frames have been taken. */
  taken = 0
  private waiting: Array<string> = []
  private bytes = 0
  private reserveUsed = 0
  private readonly blocked = new Set<Blocked>()
  private readonly filled = Latch.makeUnsafe()
  private readonly options: OutboundOptions
  private readonly demand: Demand
  private readonly meter: Meter
  private readonly onOverflow: (error: ConnectionClosed) => void

  constructor(
    options: OutboundOptions,
    demand: Demand,
    context: Context.Context<never>,
    onOverflow: (error: ConnectionClosed) => void,
  ) {
    this.options = options
    this.demand = demand
    this.meter = new Meter("outbound", context)
    this.onOverflow = onOverflow
  }

  /** Waits for room. `admitted` runs just before the frame can be written, and never if it will not be. */
  send(frame: string, admitted: () => void = () => {}): Effect.Effect<void, ConnectionClosed> {
    return Effect.suspend(() => {
      if (this.error) return Effect.fail(this.error)
      if (this.hasRoom && this.blocked.size === 0) {
        admitted()
        this.add(frame)
        return Effect.void
      }
      if (this.options.policy === "fail") return Effect.fail(this.overflow())
      this.meter.count("pauses", 1)
      // The agent may not read until we have read what it is writing, so a blocked sender starves.
      const sender: Blocked = { frame, admitted, sent: new Awaited(this.demand) }
      const wait = Effect.suspend(() => {
        this.blocked.add(sender)
        this.admit()
        return sender.sent.await
      })
      return Effect.onExitPrimitive(wait, () => void this.blocked.delete(sender))
    })
  }

  /** For a small frame whose sender cannot wait. */
  sendNow(frame: string): void {
    if (this.error) return
    if (!this.hasRoom) this.reserveUsed += frame.length
    if (this.reserveUsed > reserveBytes) this.overflow()
    else this.add(frame)
  }

  /** What has been taken is still written. */
  end(error: ConnectionClosed): void {
    this.error ??= error
    this.meter.level(0, 0)
    this.admit()
    this.filled.openUnsafe()
  }

  private readonly pull: Pull.Pull<Arr.NonEmptyReadonlyArray<string>> = Effect.suspend(() => {
    const frames = this.waiting
    if (!Arr.isArrayNonEmpty(frames)) {
      if (this.error) return Cause.done()
      this.filled.closeUnsafe()
      return Effect.andThen(this.filled.await, this.pull)
    }
    this.waiting = []
    this.bytes = this.reserveUsed = 0
    this.meter.level(0, 0)
    this.admit()
    return Effect.succeed(frames)
  })

  readonly frames: Stream.Stream<string> = Stream.fromPull(Effect.succeed(this.pull))

  private get hasRoom(): boolean {
    const { policy, maxEvents, maxBytes } = this.options
    return (
      policy === "unbounded" || (this.waiting.length < bound(maxEvents, 1024) && this.bytes < bound(maxBytes, 8 << 20))
    )
  }

  private add(frame: string): void {
    this.taken++
    this.waiting.push(frame)
    this.bytes += frame.length
    if (this.filled.isOpen()) this.meter.level(this.waiting.length, this.bytes)
    else this.filled.openUnsafe()
  }

  private admit(): void {
    for (const sender of this.blocked) {
      if (!this.error && !this.hasRoom) return
      this.blocked.delete(sender)
      if (this.error) sender.sent.complete(Effect.fail(this.error))
      else {
        sender.admitted()
        this.add(sender.frame)
        sender.sent.complete(Effect.void)
      }
    }
  }

  private overflow(): ConnectionClosed {
    const message = "The agent is not reading, and the frames that wait for it passed their limit"
    const error = new ConnectionClosed({ reason: "Overflow", message })
    this.onOverflow(error)
    return error
  }
}
