/** The life of one request, from what the agent said to the one answer. */
import * as Deferred from "effect/Deferred"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Latch from "effect/Latch"
import * as Record from "effect/Record"
import type { PermissionOutcome } from "../connection/events.ts"
import type { Authority } from "./authority.ts"
import type { Court } from "./court.ts"
import { deedOf } from "./deeds.ts"
import { describe, type Described, pastLimit } from "./describe.ts"
import type { Basis, Redeemed } from "./grants.ts"
import { lookAt } from "./look.ts"
import type { Answer, Decider, Decision, Input, Option, PermissionRequest } from "./model.ts"
import { withoutDoubtful } from "./stepwise.ts"
import { attend, type Case, InvalidAnswer } from "./waitingRoom.ts"

export interface OpenDecision extends Case<PermissionRequest, Answer> {
  readonly input: Input
  /** True if this is the decision that counts. */
  readonly settle: (decision: Decision) => boolean
  /** Opens once the decision has been reported. */
  readonly reported: Latch.Latch
}

/** A court, with the requests that it has yet to report. */
export interface Sitting extends Court {
  readonly docket: Set<OpenDecision>
}

/** The decision on a call to a host service, and the request that it was made about. */
export interface Authorization extends Decision {
  readonly request: PermissionRequest
  /** For a write that an earlier permission covers, what the file must still hold. */
  readonly basis?: Basis | undefined
}

export const cancellation = (_tag: "Cancelled" | "Closed" | "Deadline"): Decision => ({
  verdict: "cancel",
  by: { _tag },
})

const rejection = (options: ReadonlyArray<Option>, by: Decider): Decision => {
  const option =
    options.find(({ kind }) => kind === "reject_once") ?? options.find(({ kind }) => kind === "reject_always")
  return { verdict: "reject", ...(option && { option }), by }
}

/** An option of a kind that we do not know may well let the agent go on, so only the reject kinds count as a no. */
const selection = (options: ReadonlyArray<Option>, id: string | undefined, by: Decider): Decision | undefined => {
  const option = options.find(({ optionId }) => optionId === id)
  return option && { verdict: option.kind.startsWith("reject") ? "reject" : "allow", option, by }
}

const onceId = ({ options, allowOptionId }: PermissionRequest) =>
  allowOptionId ?? options.find(({ kind }) => kind === "allow_once")?.optionId

/** What an answer comes to, and whether it is to last. The agent is told "once" wherever it offers that. */
const decisionOf = (request: PermissionRequest, answer: Answer): readonly [Decision | undefined, lasts: boolean] => {
  const { options, allowOptionId } = request
  const by = { _tag: "Person" } as const
  if (answer === "reject") return [rejection(options, by), false]
  if (typeof answer === "string") return [selection(options, allowOptionId, by), answer === "always"]
  if ("reason" in answer)
    return [{ ...rejection(options, by), ...(answer.reason.trim() && { reason: answer.reason }) }, false]
  const { optionId } = answer
  const kind = options.find((option) => option.optionId === optionId)?.kind
  if (kind === "reject_always") return [rejection(options, by), true]
  const lasts = kind === "allow_always"
  return [selection(options, lasts ? (onceId(request) ?? optionId) : optionId, by), lasts]
}

const forLogs = (
  { request: { input: _input, content: _content, ...request }, ownDiffs }: Described,
  { verdict }: Decision,
): PermissionRequest => ({
  ...request,
  ...(request.env && { env: Record.map(request.env, () => "<redacted>") }),
  ...(verdict !== "allow" && { diffs: ownDiffs }),
})

/** Asks one supervisor's person. It ends only if they allow the request and another's has yet to be asked. */
const hear = (court: Sitting, open: OpenDecision, request: PermissionRequest, asked: ReadonlyArray<Authority>) =>
  Effect.forEach(asked, (authority, index) => {
    const passed = Deferred.makeUnsafe<void>()
    const waiting = authority.room.wait(court.docket, open, {
      question: request,
      onWait: index > 0 ? undefined : () => court.report({ _tag: "PermissionAsked", request }),
      refuse: (by) => void (Deferred.isDoneUnsafe(passed) || open.settle(rejection(request.options, by))),
      answer: (answer) =>
        Effect.suspend(() => {
          const [decision, lasts] = decisionOf(request, answer)
          if (decision && lasts && !open.isSettled() && !open.input.incomplete)
            court.always(authority).remember(request, decision.verdict === "allow" ? "allow" : "reject")
          if (decision?.verdict === "allow" && index < asked.length - 1) return Deferred.succeed(passed, undefined)
          if (decision !== undefined) return Effect.succeed(open.settle(decision))
          const ids = request.options.map(({ optionId }) => JSON.stringify(optionId)).join(", ")
          return Effect.fail(new InvalidAnswer({ message: `Answer with one of the options offered: ${ids}` }))
        }),
    })
    return index === asked.length - 1 ? waiting : Effect.raceFirst(Deferred.await(passed), waiting)
  })

/** Applies a grant, the policies or the people, whichever is the first to have a say. */
const judge = Effect.fnUntraced(function* (
  court: Sitting,
  open: OpenDecision,
  request: PermissionRequest,
  cover: Redeemed["cover"] | undefined,
) {
  const { options, allowOptionId } = request
  const { authorities, policy } = court.panel
  const asked: Array<Authority> = []
  let allowedBy: Decider = { _tag: request.own ? "Own" : "Grant" }
  const { doubts } = policy
  const judged = doubts && authorities.length > 1 ? withoutDoubtful(request, (step) => doubts(request, step)) : request
  for (const authority of cover === "exact" || request.own ? [] : authorities) {
    const { verdict, by } = yield* authority.policy.judge(judged)
    if (verdict === "deny") return open.settle(rejection(options, by))
    if (verdict === "allow") allowedBy = by
    const unsure = open.input.incomplete && !authority.policy.allowsEverything
    const asks = verdict === "ask" || (open.input.needsApproval && by._tag === "Mode" && by.mode !== "allow-all")
    if (!unsure && (!asks || cover !== undefined)) continue
    const earlier = unsure ? undefined : court.always(authority).recall(request)
    if (earlier === "reject") return open.settle(rejection(options, { _tag: "Always" }))
    if (earlier === "allow") allowedBy = { _tag: "Always" }
    else asked.push(authority)
  }
  const id = allowedBy._tag === "Always" ? onceId(request) : allowOptionId
  const allowed = asked.length === 0 ? selection(options, id, allowedBy) : undefined
  if (allowed !== undefined) return open.settle(allowed)
  if (options.every(({ kind }) => kind.startsWith("reject")))
    return open.settle(rejection(options, { _tag: "Invalid", message: "It offers no option that allows it" }))
  // All allow it, but somebody has to pick among the ways.
  if (asked.length === 0) asked.push(authorities.find(({ room }) => room.staffed) ?? authorities[0])
  if (!asked.every(({ room }) => room.staffed)) return open.settle(rejection(options, { _tag: "Nobody" }))
  const attributes = { "acp.permission.kind": request.kind, "acp.permission.source": request.source }
  yield* Effect.withSpan(hear(court, open, request, asked), "Supervisor.waitForPerson", {
    attributes,
    captureStackTrace: false,
  })
})

/** Settles a request by completing `outcome`, unless someone else does first, and reports the decision exactly once. */
export const deliberate = Effect.fnUntraced(function* (
  court: Sitting,
  input: Input,
  outcome: Deferred.Deferred<PermissionOutcome>,
  closed: boolean,
): Effect.fn.Return<Authorization> {
  const { docket, grants, clock } = court
  let described: Described | undefined
  let decided: Decision | undefined
  let redeemed: Redeemed | undefined

  const report = (about: Described, decision: Decision) => {
    grants.record(about, decision, clock.currentTimeMillisUnsafe())
    court.report(
      { _tag: "PermissionDecided", request: forLogs(about, decision), ...decision },
      deedOf(about.look, about.request),
    )
  }
  const conclude = (decision: Decision) => {
    decided = decision
    try {
      if (described !== undefined) report(described, decision)
    } finally {
      const { option } = decision
      const sent: PermissionOutcome = option
        ? { outcome: "selected", optionId: option.optionId }
        : { outcome: "cancelled" }
      Deferred.doneUnsafe(outcome, Effect.succeed(sent))
    }
    return decision
  }
  const open: OpenDecision = {
    input,
    reported: Latch.makeUnsafe(),
    isSettled: () => decided !== undefined || Deferred.isDoneUnsafe(outcome),
    settle: (decision) => {
      if (open.isSettled()) return false
      conclude(decision)
      return true
    },
  }
  // Someone else completed the Deferred, or this fiber was interrupted before anyone did.
  const close = (exit?: Exit.Exit<PermissionOutcome>) => {
    docket.delete(open)
    const id = exit && Exit.isSuccess(exit) && exit.value.outcome === "selected" ? exit.value.optionId : undefined
    const decision = decided ?? conclude(selection(input.options, id, { _tag: "Person" }) ?? cancellation("Cancelled"))
    open.reported.openUnsafe()
    return decision
  }
  const settled = Effect.map(Effect.exit(Deferred.await(outcome)), close)
  const finish = Effect.suspend(() => (Deferred.isDoneUnsafe(outcome) ? settled : Effect.succeed(close())))

  docket.add(open)
  if (closed) open.settle(cancellation("Closed"))
  const message = pastLimit(input)
  if (message !== undefined) open.settle(rejection(input.options, { _tag: "Invalid", message }))
  const { source, toolCallId, title, kinds, options } = input
  const bounded = message === undefined ? input : { source, toolCallId, title, kinds, options, paths: [] }

  // A counter would start again with the process, and an old verdict would then fit a new request.
  const request = yield* describe(lookAt(court.platform), court.panel.place, crypto.randomUUID(), bounded).pipe(
    Effect.tap((about) =>
      Effect.sync(() => {
        described = about
        if (decided !== undefined) report(about, decided)
      }),
    ),
    // Every request is reported, and there is nothing to report until it has been described.
    Effect.uninterruptible,
    Effect.tap((about) => {
      if (open.isSettled()) return Effect.void
      if (source !== "agent") redeemed = grants.redeem(about, clock.currentTimeMillisUnsafe())
      const { deadline, cancelAtDeadline } = court.panel.hastiest
      return attend(
        settled,
        judge(court, open, about.request, redeemed?.cover),
        Duration.isFinite(deadline) ? deadline : undefined,
        () => open.settle(cancelAtDeadline ? cancellation("Deadline") : rejection(options, { _tag: "Deadline" })),
      )
    }),
    Effect.map((about) => about.request),
    Effect.ensuring(finish),
  )
  return { ...(yield* finish), request, basis: redeemed?.basis }
})
