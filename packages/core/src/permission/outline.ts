/** What is certain about a policy without running it, for those who must act before the first request. */
import * as Record from "effect/Record"
import { toolKinds } from "../session/state/toolKinds.ts"
import { allowsKind, kindsOf, type Match } from "./matching.ts"
import { isChanging, type Kind } from "./model.ts"

/** `ask` leaves it to a person. */
export type Verdict = "allow" | "ask" | "deny"

export const strictness = { allow: 0, ask: 1, deny: 2 }

const tighter = (a: Verdict, b: Verdict) => (strictness[b] > strictness[a] ? b : a)

/** A rule as data. */
export interface Declaration {
  readonly verdict: Verdict
  readonly match: Match
}

/** What is certain about a policy without running it. Plain data. */
export interface Outline {
  /**
   * The loosest verdict that a request of each kind could get. `deny` means that not even a person is asked. `execute` is
   * about commands that may do more than look.
   */
  readonly loosest: Readonly<Record<Kind, Verdict>>
  /** The loosest verdict for a command that only looks, such as `git status`. */
  readonly looking: Verdict
  /** The declared allow rules. Other parts of the policy may overrule them. */
  readonly allow: ReadonlyArray<Match>
  /** The declared deny rules. They hold whatever else the policy has, but only where all their fields match. */
  readonly deny: ReadonlyArray<Match>
  /** The declared ask rules. */
  readonly ask: ReadonlyArray<Match>
  /** Part of the policy is code, which may deny or ask about more than is listed. */
  readonly opaque: boolean
}

/** The `judge` functions in which no rule denies. An outline does not show that: a copy of a policy may judge otherwise. */
export const withoutDenials = new WeakSet<object>()

const byKind = (verdict: (kind: Kind) => Verdict) =>
  Record.fromIterableWith(toolKinds, (kind) => [kind, verdict(kind)]) as Record<Kind, Verdict>

/** All that can be said of a policy that is only a function. */
export const unknown: Outline = {
  loosest: byKind(() => "allow"),
  looking: "allow",
  allow: [],
  deny: [],
  ask: [],
  opaque: true,
}

/** The outline of rules over a mode. A rule that is code is `undefined`. */
export const make = (byMode: (kind: Kind) => Verdict, rules: ReadonlyArray<Declaration | undefined>): Outline => {
  const matches = (verdict: Verdict) => rules.flatMap((rule) => (rule?.verdict === verdict ? [rule.match] : []))
  const [allow, ask, deny] = [matches("allow"), matches("ask"), matches("deny")]
  const opaque = rules.includes(undefined)
  const limit = (kind: Kind): Verdict => {
    const isAboutAll = (match: Match) =>
      !match.paths && !match.commands && !match.tools && kindsOf(match)?.includes(kind)
    return deny.some(isAboutAll) ? "deny" : ask.some(isAboutAll) ? "ask" : "allow"
  }
  const offered = (kind: Kind) => (opaque || allow.some((match) => allowsKind(match, kind)) ? "allow" : byMode(kind))
  const loosest = byKind((kind) => tighter(offered(kind), limit(kind)))
  const looking = tighter(offered("read") === "allow" ? "allow" : offered("execute"), limit("execute"))
  return { loosest, looking, allow, deny, ask, opaque }
}

export const stricter = (a: Outline, b: Outline): Outline => ({
  loosest: byKind((kind) => tighter(a.loosest[kind], b.loosest[kind])),
  looking: tighter(a.looking, b.looking),
  allow: [...a.allow, ...b.allow],
  deny: [...a.deny, ...b.deny],
  ask: [...a.ask, ...b.ask],
  opaque: a.opaque || b.opaque,
})

/** Whether the mode, a rule or a person could let through anything that writes: a change, a command or a tool. */
export const mayWrite = ({ loosest }: Outline): boolean =>
  toolKinds.some((kind) => (isChanging(kind) || kind === "execute" || kind === "other") && loosest[kind] !== "deny")
