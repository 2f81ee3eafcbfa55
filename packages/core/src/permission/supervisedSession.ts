import * as Clock from "effect/Clock"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Record from "effect/Record"
import type { PermissionOutcome } from "../connection/events.ts"
import type { ToolCall } from "../session/state/model.ts"
import { makeAudit, type Violation } from "./audit.ts"
import { describe, type Described, pastLimit, type Place } from "./describe.ts"
import { type Basis, makeGrants, type Redeemed } from "./grants.ts"
import { fromHostCall, type HostCall } from "./inputs.ts"
import type { Answer, Decider, Decision, Input, Option, PermissionEvent, PermissionRequest } from "./model.ts"
import { anchor, follow, type Platform } from "./paths.ts"
import type { Ruling } from "./Policy.ts"
import { type Case, InvalidAnswer, type WaitingRoom } from "./waitingRoom.ts"

export type { HostCall, Violation }

/** The session to supervise. */
export interface SessionOptions {
  readonly sessionId: string
  /** What to call the agent. */
  readonly agent: string
  readonly cwd: string
  /** Roots besides `cwd`. */
  readonly roots?: ReadonlyArray<string> | undefined
  /** Which allow option to pick where the agent offers several of one kind. */
  readonly plainOptionIds?: ReadonlyArray<string> | undefined
  /** A file's text as the agent is served it, where that can differ from the disk. `undefined` if it has none. */
  readonly read?: Place["read"]
  /** Called synchronously, and for a decision before the agent can learn of it. */
  readonly onEvent?: ((event: PermissionEvent) => void) | undefined
}

/** The decision on a call to a host service, and the request that it was made about. */
export interface Authorization extends Decision {
  readonly request: PermissionRequest
  /** For a write that an earlier permission covers, what the file must still hold. */
  readonly basis?: Basis | undefined
}

/** The supervisor's view of one session. */
export interface Session {
  /** Settles an agent's request by completing `outcome`, unless someone else does first. Ends once it is settled. */
  readonly decide: (input: Input, outcome: Deferred.Deferred<PermissionOutcome>) => Effect.Effect<Decision>
  /** Where a path leads now, if that can be known. */
  readonly resolve: (path: string) => Effect.Effect<string | undefined>
  /**
   * Settles a call to a host service. What the agent was just granted is not asked about again. The call is an Effect so
   * that a `cancel` while it is being prepared still reaches it.
   */
  readonly authorize: <R>(call: Effect.Effect<HostCall, never, R>) => Effect.Effect<Authorization, never, R>
  /** Checks a completed tool call. `undefined` if it changed only what it was allowed to, and ran nothing that a rule denies. */
  readonly audit: (toolCall: ToolCall) => Effect.Effect<Violation | undefined>
  /** For a cancelled turn: cancels the waiting calls to host services, and takes back unused grants. */
  readonly cancel: Effect.Effect<void>
}

interface Shared {
  readonly platform: Platform
  readonly judge: (request: PermissionRequest) => Effect.Effect<Ruling>
  readonly room: WaitingRoom<PermissionRequest, Answer, PermissionOutcome, never>
  readonly protect: ReadonlyArray<string>
  readonly allowsEverything: boolean
  readonly cancelAtDeadline: boolean
  readonly nextId: () => string
}

const cancellation = (_tag: "Cancelled" | "Closed" | "Deadline"): Decision => ({ verdict: "cancel", by: { _tag } })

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

const forLogs = (
  { request: { input: _input, content: _content, ...request }, ownDiffs }: Described,
  { verdict }: Decision,
): PermissionRequest => ({
  ...request,
  ...(request.env && { env: Record.map(request.env, () => "<redacted>") }),
  ...(verdict !== "allow" && { diffs: ownDiffs }),
})

export const superviseSession = Effect.fnUntraced(function* (options: SessionOptions, shared: Shared) {
  const { platform, judge, room } = shared
  const cwd = platform.path.resolve(options.cwd)
  const place: Place = {
    sessionId: options.sessionId,
    agent: options.agent,
    cwd,
    roots: [cwd, ...(options.roots ?? []).map((root) => platform.path.resolve(cwd, root))],
    protect: shared.protect.map((file) => anchor(platform.path, cwd, file)),
    plainOptionIds: options.plainOptionIds ?? [],
    read: options.read,
  }
  const clock = yield* Clock.Clock
  const grants = makeGrants()
  const open = new Set<{ readonly input: Input; readonly stop: (decision: Decision) => void }>()
  let closed = false
  let cancels = 0

  yield* Effect.addFinalizer(() =>
    Effect.sync(() => {
      closed = true
      for (const { stop } of open) stop(cancellation("Closed"))
    }),
  )

  /** Applies a grant, the policy or a person's answer, whichever is the first to have a say. */
  const deliberate = Effect.fnUntraced(function* (
    request: PermissionRequest,
    grant: Redeemed["cover"] | undefined,
    incomplete: boolean,
    outcome: Deferred.Deferred<PermissionOutcome>,
    settle: (decision: Decision) => boolean,
    onSettled: Effect.Effect<unknown>,
  ) {
    const { options: offered, allowOptionId } = request
    const entry: Case<PermissionRequest, Answer, PermissionOutcome, never> = {
      question: request,
      outcome,
      onSettled,
      onWait: () => options.onEvent?.({ _tag: "PermissionAsked", request }),
      refuse: (by) =>
        settle(by._tag === "Deadline" && shared.cancelAtDeadline ? cancellation("Deadline") : rejection(offered, by)),
      answer: (answer) =>
        Effect.suspend(() => {
          const by = { _tag: "Person" } as const
          const id = answer === "allow" ? allowOptionId : answer === "reject" ? undefined : answer.optionId
          const decision = answer === "reject" ? rejection(offered, by) : selection(offered, id, by)
          if (decision !== undefined) return Effect.succeed(settle(decision))
          const ids = offered.map(({ optionId }) => JSON.stringify(optionId)).join(", ")
          return Effect.fail(new InvalidAnswer({ message: `Answer with one of the options offered: ${ids}` }))
        }),
    }
    const work = Effect.gen(function* () {
      const granted: Ruling = { verdict: "allow", by: { _tag: "Grant" } }
      const ruled = grant === "exact" ? granted : yield* judge(request)
      const { verdict, by } = grant === "implied" && ruled.verdict === "ask" ? granted : ruled
      if (verdict === "deny") return void settle(rejection(offered, by))
      const allowed =
        verdict === "allow" && (!incomplete || shared.allowsEverything)
          ? selection(offered, allowOptionId, by)
          : undefined
      if (allowed !== undefined) return void settle(allowed)
      if (offered.every(({ kind }) => kind.startsWith("reject")))
        return void settle(rejection(offered, { _tag: "Invalid", message: "It offers no option that allows it" }))
      const attributes = { "acp.permission.kind": request.kind, "acp.permission.source": request.source }
      yield* Effect.withSpan(room.wait(entry), "Supervisor.waitForPerson", { attributes })
    })
    yield* room.attend(entry, work)
  })

  const run = Effect.fnUntraced(function* (
    input: Input,
    outcome: Deferred.Deferred<PermissionOutcome>,
  ): Effect.fn.Return<Authorization> {
    let described: Described | undefined
    let decided: Decision | undefined
    let redeemed: Redeemed | undefined

    const report = (about: Described, decision: Decision) => {
      grants.record(about, decision, clock.currentTimeMillisUnsafe())
      options.onEvent?.({ _tag: "PermissionDecided", request: forLogs(about, decision), ...decision })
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
    const settle = (decision: Decision) => {
      if (decided !== undefined || Deferred.isDoneUnsafe(outcome)) return false
      conclude(decision)
      return true
    }
    // Someone else completed the Deferred, or this fiber was interrupted before anyone did.
    const finish = Effect.gen(function* () {
      open.delete(handle)
      const exit = Deferred.isDoneUnsafe(outcome) ? yield* Effect.exit(Deferred.await(outcome)) : undefined
      const id = exit && Exit.isSuccess(exit) && exit.value.outcome === "selected" ? exit.value.optionId : undefined
      return decided ?? conclude(selection(input.options, id, { _tag: "Person" }) ?? cancellation("Cancelled"))
    })

    const handle = { input, stop: settle }
    open.add(handle)
    if (closed) settle(cancellation("Closed"))
    const message = pastLimit(input)
    if (message !== undefined) settle(rejection(input.options, { _tag: "Invalid", message }))
    const { source, toolCallId, title, kinds, options: offered } = input
    const bounded = message === undefined ? input : { source, toolCallId, title, kinds, options: offered, paths: [] }

    const request = yield* describe(platform, place, shared.nextId(), bounded).pipe(
      Effect.tap((about) =>
        Effect.sync(() => {
          described = about
          if (decided !== undefined) report(about, decided)
        }),
      ),
      // Every request is reported, and there is nothing to report until it has been described.
      Effect.uninterruptible,
      Effect.tap((about) => {
        if (Deferred.isDoneUnsafe(outcome)) return Effect.void
        if (source !== "agent") redeemed = grants.redeem(about, clock.currentTimeMillisUnsafe())
        return deliberate(about.request, redeemed?.cover, input.incomplete ?? false, outcome, settle, finish)
      }),
      Effect.map((about) => about.request),
      Effect.ensuring(finish),
    )
    return { ...(yield* finish), request, basis: redeemed?.basis }
  })

  const audit = makeAudit({
    cwd,
    grants,
    judge,
    describe: (input) => describe(platform, place, shared.nextId(), input),
  })

  const session: Session = {
    decide: (input, outcome) =>
      Effect.map(run(input, outcome), ({ request: _request, basis: _basis, ...decision }) => decision),
    resolve: (path) => follow(platform, anchor(platform.path, cwd, path)),
    authorize: Effect.fnUntraced(function* (prepare) {
      const before = cancels
      const call = yield* prepare
      const outcome = yield* Deferred.make<PermissionOutcome>()
      if (cancels !== before) yield* Deferred.succeed(outcome, { outcome: "cancelled" })
      return yield* run(fromHostCall(call), outcome)
    }),
    audit,
    cancel: Effect.sync(() => {
      cancels++
      grants.revoke()
      for (const { input, stop } of open) if (input.source !== "agent") stop(cancellation("Cancelled"))
    }),
  }
  return session
})
