import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import * as FiberSet from "effect/FiberSet"
import { type Amounts, type Budget, excess, maximaOf, nothing, unmeasured } from "../../session/budget.ts"
import { BudgetExceeded, type Fault } from "../../session/errors.ts"
import type { Fork } from "./environment.ts"

interface Account {
  readonly maxima: Amounts
  /** What the session had spent when the turn began. */
  readonly before: Amounts
  readonly alarm: Fiber.Fiber<unknown> | undefined
}

type OnFault = (turn: number, fault: Fault) => void

/** What one session and its turns have spent, against their budgets. */
export class Spending {
  private readonly maxima: Amounts
  /** Its time is that of the stretches of work that are over. */
  private readonly total = nothing()
  private readonly turns = new Map<number, Account>()
  private busySince = 0
  private lastCost = 0
  private readonly reported = new Set<"tokens" | "cost">()
  /** Turns that share a piece of work share its tokens, which count once. */
  private owesTokens = false
  private readonly clock: Clock.Clock
  private readonly fork: Fork
  private readonly onFault: OnFault

  static readonly make = Effect.fnUntraced(function* (budget: Budget | undefined, onFault: OnFault) {
    return new Spending(budget, onFault, yield* Clock.Clock, yield* FiberSet.makeRuntime<never>())
  })

  private constructor(budget: Budget | undefined, onFault: OnFault, clock: Clock.Clock, fork: Fork) {
    this.maxima = maximaOf(budget)
    this.onFault = onFault
    this.clock = clock
    this.fork = fork
  }

  /** The session is past its budget, and has no turn whose cancel would stop the agent. */
  get isExhausted(): boolean {
    return this.turns.size === 0 && excess("session", this.maxima, this.total, true) !== undefined
  }

  /** Whether anything is left for another prompt of this turn. */
  admits(id: number, budget?: Budget): boolean {
    this.owesTokens = true
    return this.check(id, this.turns.get(id) ?? { maxima: maximaOf(budget), before: this.spent() }, true)
  }

  /** `costSoFar` may include work from before the session was opened. */
  start(id: number, budget: Budget | undefined, costSoFar: number | undefined): void {
    if (this.turns.size === 0) this.busySince = this.clock.currentTimeMillisUnsafe()
    if (!this.reported.has("cost")) this.lastCost = costSoFar ?? 0
    const [maxima, before] = [maximaOf(budget), this.spent()]
    const left = Math.min(maxima.time, this.maxima.time - before.time)
    const [of, max] = left === maxima.time ? (["turn", left] as const) : (["session", this.maxima.time] as const)
    const ring = () => this.onFault(id, new BudgetExceeded({ limit: "time", of, max, spent: max }))
    this.turns.set(id, {
      maxima,
      before,
      alarm: left < Infinity ? this.fork(Effect.map(Effect.sleep(left), ring)) : undefined,
    })
  }

  add(limit: "toolCalls" | "tokens" | "cost", amount: number): void {
    this.total[limit] += amount
    if (limit !== "toolCalls") this.reported.add(limit)
    for (const [id, account] of this.turns) this.check(id, account, false)
  }

  /** An agent reports a running total, which starts again with its process. */
  costIs(amount: number): void {
    const more = amount >= this.lastCost ? amount - this.lastCost : amount
    this.lastCost = amount
    this.add("cost", more)
  }

  /** The agent has stopped. If it has finished its work and never reported what a limit is about, that limit is blind. */
  stopped(id: number, tokens: number | undefined, hasFinished: boolean): void {
    if (tokens !== undefined && this.owesTokens) this.add("tokens", tokens)
    this.owesTokens = false
    for (const measure of hasFinished ? (["tokens", "cost"] as const) : []) {
      const max = Math.min(this.maxima[measure], this.turns.get(id)?.maxima[measure] ?? Infinity)
      if (max < Infinity && !this.reported.has(measure)) this.onFault(id, unmeasured(measure))
    }
  }

  end(id: number): void {
    const { time } = this.spent()
    this.turns.get(id)?.alarm?.interruptUnsafe()
    if (this.turns.delete(id) && this.turns.size === 0) this.total.time = time
  }

  private check(id: number, { maxima, before }: Omit<Account, "alarm">, forMore: boolean): boolean {
    const spent = this.spent()
    const own = {
      toolCalls: spent.toolCalls - before.toolCalls,
      tokens: spent.tokens - before.tokens,
      cost: spent.cost - before.cost,
      time: spent.time - before.time,
    }
    const fault = excess("turn", maxima, own, forMore) ?? excess("session", this.maxima, spent, forMore)
    if (fault) this.onFault(id, fault)
    return fault === undefined
  }

  private spent(): Amounts {
    const busy = this.turns.size > 0 ? this.clock.currentTimeMillisUnsafe() - this.busySince : 0
    return { ...this.total, time: this.total.time + busy }
  }
}
