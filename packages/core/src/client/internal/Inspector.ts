import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as FiberSet from "effect/FiberSet"
import * as Iterable from "effect/Iterable"
import type { Violation } from "../../permission/audit.ts"
import type { Deed } from "../../permission/deeds.ts"
import type { PermissionDecided } from "../../permission/model.ts"
import type { Wait } from "../../queue/eventQueue.ts"
import { type Fault, UnpermittedChange } from "../../session/errors.ts"
import { isFinal } from "../../session/state/callFacts.ts"
import type { ToolCall } from "../../session/state/SessionState.ts"
import { waitAtMost } from "../../transport/realTime.ts"
import type { Fork } from "./environment.ts"
import type { Oversight } from "./oversight.ts"
import { reportHeldBack } from "./ownSandbox.ts"
import { type Claimed, keyOf, type Watch } from "./watch.ts"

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
  /** The latest news of unfinished calls. An agent sends several reports of one at once, and only the last counts. */
  private readonly news = new Map<string, readonly [sessionId: string, call: ToolCall]>()

  constructor(setup: Setup) {
    this.setup = setup
  }

  /** Completes once the checks that have begun are over, and the requests that are settled have been reported. */
  readonly settled = Effect.suspend(() => {
    this.checkNews()
    return Effect.andThen(Fiber.awaitAll([...this.setup.checks]), this.setup.oversight.supervised.reported)
  })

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
    if (facts.every((fact) => old?.[fact] === call[fact])) return undefined
    if (!isFinal(call) && this.news.size < maxChecksAtOnce) {
      if (this.news.size === 0) queueMicrotask(this.checkNews)
      return void this.news.set(keyOf(sessionId, call), [sessionId, call])
    }
    const audit = this.audit(sessionId, call)
    // A flood of audits slows the router, but a rule is any Effect, so it never waits on one for long.
    return audit && Iterable.size(checks) > maxChecksAtOnce ? waitAtMost(Fiber.await(audit), 100) : undefined
  }

  audit(sessionId: string, call: ToolCall): Fiber.Fiber<unknown> | undefined {
    const { oversight, watch, onFault } = this.setup
    this.news.delete(keyOf(sessionId, call))
    const check = oversight.allowsEverything() && !watch.isOn() ? undefined : watch.check(sessionId, call)
    const onSuccess = (violation: Violation | undefined) => violation && onFault(this.raise(violation))
    return check && this.awaits(Effect.match(check, { onFailure: onFault, onSuccess }))
  }

  /** The agent asks for permission to make this call. */
  asked(sessionId: string, call: ToolCall): void {
    if (this.news.delete(keyOf(sessionId, call))) this.setup.watch.asked(sessionId, call)
  }

  decided(event: PermissionDecided, deed: Effect.Effect<Deed | undefined>): void {
    const noting = this.setup.watch.decided(event, deed)
    if (noting) this.awaits(noting)
  }

  /** What the disk shows of a turn, beyond what the checks have found. */
  compare(turn: number, claimed: Claimed, hurried: boolean): Effect.Effect<ReadonlyArray<Fault>> {
    return Effect.map(this.setup.watch.compare(turn, claimed, hurried), (all) => all.map((it) => this.raise(it)))
  }

  private readonly checkNews = () => {
    for (const [sessionId, call] of this.news.values()) this.audit(sessionId, call)
  }

  private raise(violation: Violation): UnpermittedChange {
    this.setup.onViolation(violation)
    return new UnpermittedChange(violation)
  }
}
