/** What is certain about a policy without running it, for those who must act before the first request. */
import * as Record from "effect/Record"
import { toolKinds } from "../session/state/toolKinds.ts"
import { allowsKind, kindsOf, type Match } from "./matching.ts"
import { isChanging, type Kind } from "./model.ts"

/** `ask` leaves it to a person. */
export type Verdict = "allow" | "ask" | "deny"

export const strictness = { allow: 0, ask: 1, deny: 2 }

/** A rule as data. */
export interface Declaration {
  readonly verdict: Verdict
  readonly match: Match
}

/** What is certain about a policy without running it. Plain data. */
export interface Outline {
  /** The loosest verdict that a request of each kind could get. `deny` means that not even a person is asked. */
  readonly loosest: Readonly<Record<Kind, Verdict>>
  /** The declared deny rules. They hold whatever else the policy has. */
  readonly deny: ReadonlyArray<Match>
  /** The declared ask rules. */
  readonly ask: ReadonlyArray<Match>
  /** Part of the policy is code, which may deny or ask about more than is listed. */
  readonly opaque: boolean
}

const byKind = (verdict: (kind: Kind) => Verdict) =>
  Record.fromIterableWith(toolKinds, (kind) => [kind, verdict(kind)]) as Record<Kind, Verdict>

/** All that can be said of a policy that is only a function. */
export const unknown: Outline = { loosest: byKind(() => "allow"), deny: [], ask: [], opaque: true }

/** The outline of rules over a mode. A rule that is code is `undefined`. */
export const make = (byMode: (kind: Kind) => Verdict, rules: ReadonlyArray<Declaration | undefined>): Outline => {
  const matches = (verdict: Verdict) => rules.flatMap((rule) => (rule?.verdict === verdict ? [rule.match] : []))
  const [allow, ask, deny] = [matches("allow"), matches("ask"), matches("deny")]
  const opaque = rules.includes(undefined)
  const loosest = byKind((kind) => {
    const isAboutAll = (match: Match) => !match.paths && !match.commands && kindsOf(match)?.includes(kind)
    if (deny.some(isAboutAll)) return "deny"
    const verdict = opaque || allow.some((match) => allowsKind(match, kind)) ? "allow" : byMode(kind)
    return verdict === "allow" && ask.some(isAboutAll) ? "ask" : verdict
  })
  return { loosest, deny, ask, opaque }
}

export const stricter = (a: Outline, b: Outline): Outline => ({
  loosest: byKind((kind) => (strictness[b.loosest[kind]] > strictness[a.loosest[kind]] ? b : a).loosest[kind]),
  deny: [...a.deny, ...b.deny],
  ask: [...a.ask, ...b.ask],
  opaque: a.opaque || b.opaque,
})

/** Whether the mode, a rule or a person could let through anything that writes: a change, a command or a tool. */
export const mayWrite = ({ loosest }: Outline): boolean =>
  toolKinds.some((kind) => (isChanging(kind) || kind === "execute" || kind === "other") && loosest[kind] !== "deny")
