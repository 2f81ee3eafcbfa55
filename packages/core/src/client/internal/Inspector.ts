import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as FiberSet from "effect/FiberSet"
import * as Iterable from "effect/Iterable"
import type { Violation } from "../../permission/audit.ts"
import type { PermissionDecided } from "../../permission/model.ts"
import type { Wait } from "../../queue/EventQueue.ts"
import { type Fault, UnpermittedChange } from "../../session/errors.ts"
import type { ToolCall } from "../../session/state/SessionState.ts"
import { waitAtMost } from "../../transport/realTime.ts"
import type { Fork } from "./environment.ts"
import type { Oversight } from "./oversight.ts"
import { reportHeldBack } from "./ownSandbox.ts"
import type { Claimed, Watch } from "./watch.ts"

interface Setup {
  readonly oversight: Oversight
  readonly watch: Watch
  readonly fork: Fork
  readonly checks: FiberSet.FiberSet
  readonly onViolation: (violation: Violation) => void
  readonly onFault: (fault: Fault) => void
}

const maxChecksAtOnce = 64
const watchedFacts = ["status", "position", "kind", "locations", "rawInput"] as const
const auditedFacts = [...watchedFacts, "content"] as const

/** Checks what the agent does in one session. A turn ends only after the checks that had begun when the agent was done. */
export class Inspector {
  private readonly setup: Setup

  constructor(setup: Setup) {
    this.setup = setup
  }

  /** Completes once the checks that have begun are over, and the requests that are settled have been reported. */
  readonly settled = Effect.suspend(() =>
    Effect.andThen(Fiber.awaitAll([...this.setup.checks]), this.setup.oversight.supervised.reported),
  )

  /** Counts work as a check. */
  awaits(work: Effect.Effect<unknown>): Fiber.Fiber<unknown> {
    const fiber = this.setup.fork(work)
    FiberSet.addUnsafe(this.setup.checks, fiber)
    return fiber
  }

  /** A call is checked whenever it names something new. Until it completes, only the witness cares. */
  changed(sessionId: string, old: ToolCall | undefined, call: ToolCall, inOwnSandbox: boolean): Wait {
    const { oversight, watch, checks } = this.setup
    if (inOwnSandbox && call.status === "failed" && old?.status !== "failed")
      this.awaits(Effect.ignore(oversight.inTime(call.title, reportHeldBack(oversight, call))))
    const facts = call.status === "completed" ? auditedFacts : watch.isOn() ? watchedFacts : []
    const audit = facts.some((fact) => old?.[fact] !== call[fact]) ? this.audit(sessionId, call) : undefined
    // A flood of audits slows the router, but a rule is any Effect, so it never waits on one for long.
    return audit && Iterable.size(checks) > maxChecksAtOnce ? waitAtMost(Fiber.await(audit), 100) : undefined
  }

  audit(sessionId: string, call: ToolCall): Fiber.Fiber<unknown> | undefined {
    const { oversight, watch, onFault } = this.setup
    if (oversight.allowsEverything() && !watch.isOn()) return undefined
    return this.awaits(
      Effect.match(watch.check(sessionId, call), {
        onFailure: onFault,
        onSuccess: (violation) => violation && onFault(this.raise(violation)),
      }),
    )
  }

  decided(event: PermissionDecided): void {
    if (this.setup.watch.isOn()) this.awaits(this.setup.watch.decided(event))
  }

  /** What the disk shows of a turn, beyond what the checks have found. */
  compare(turn: number, claimed: Claimed, hurried: boolean): Effect.Effect<ReadonlyArray<Fault>> {
    return Effect.map(this.setup.watch.compare(turn, claimed, hurried), (all) => all.map((it) => this.raise(it)))
  }

  private raise(violation: Violation): UnpermittedChange {
    this.setup.onViolation(violation)
    return new UnpermittedChange(violation)
  }
}
