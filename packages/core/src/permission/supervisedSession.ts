import type * as Arr from "effect/Array"
import * as Clock from "effect/Clock"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import type { Reading } from "../agents/model.ts"
import type { PermissionOutcome } from "../connection/events.ts"
import type { ToolCall } from "../session/state/model.ts"
import { platformIn, posixPath } from "../transport/platform.ts"
import { type Always, makeAlways } from "./always.ts"
import { type Audit, makeAudit, type Violation } from "./audit.ts"
import { type Authority, policyOf } from "./authority.ts"
import { type Authorization, cancellation, type Court, deliberate, type OpenDecision } from "./deliberation.ts"
import { describe, type Place } from "./describe.ts"
import { makeGrants } from "./grants.ts"
import { fromHostCall, fromToolCall, type HostCall } from "./inputs.ts"
import { type Look, lookAt } from "./look.ts"
import type { Decision, Input, PermissionEvent } from "./model.ts"
import { isNote } from "./notes.ts"
import { anchor, follow } from "./paths.ts"
import { outlineOf } from "./Policy.ts"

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
  /** What the agent's profile reads in a tool call. */
  readonly interpret?: ((call: ToolCall) => Reading | undefined) | undefined
  /** The agent's own plans and notes. In a glob, `*` stands for any text within one name. */
  readonly notes?: Place["notes"] | undefined
  /** A file's text as the agent is served it, where that can differ from the disk. `undefined` if it has none. */
  readonly read?: Place["read"]
  /** Called synchronously, and for a decision before the agent can learn of it. */
  readonly onEvent?: ((event: PermissionEvent) => void) | undefined
}

/** The supervisor's view of one session. */
export interface Session {
  /** Checks a completed tool call. `undefined` if it changed only what it was allowed to, and did nothing that a rule denies. */
  readonly audit: (toolCall: ToolCall) => Effect.Effect<Violation | undefined>
  /** Settles an agent's request by completing `outcome`, unless someone else does first. Ends once it is settled. */
  readonly decide: (input: Input, outcome: Deferred.Deferred<PermissionOutcome>) => Effect.Effect<Decision>
  /** Whether a path is among the agent's own plans and notes, going by its text. */
  readonly isNote: (path: string) => boolean
  /** Where a path leads now, if that can be known. */
  readonly resolve: (path: string) => Effect.Effect<string | undefined>
  /**
   * Settles a call to a host service. What the agent was just granted is not asked about again. The call is an Effect so
   * that a `cancel` while it is being prepared still reaches it.
   */
  readonly authorize: <R>(call: Effect.Effect<HostCall, never, R>) => Effect.Effect<Authorization, never, R>
  /** For a cancelled turn: cancels the waiting calls to host services, and takes back unused grants. */
  readonly cancel: Effect.Effect<void>
  /** Cancels all that is open, the agent's own requests included. */
  readonly dismiss: (why: "Cancelled" | "Closed") => Effect.Effect<void>
  /** Completes once the requests that are settled by now have been reported, which can take a look at the disk. */
  readonly reported: Effect.Effect<void>
}

/** What the client has besides. */
export interface Supervised extends Session, Audit {}

/** Supervises a session for all who have a say in it, which can change from turn to turn. */
export const superviseSession = Effect.fnUntraced(function* (
  options: Omit<SessionOptions, "onEvent"> & {
    readonly onEvent?: Court["report"] | undefined
    /** Set where no files and no terminals are served. */
    readonly hostless?: boolean
  },
  authorities: () => Arr.NonEmptyReadonlyArray<Authority>,
) {
  const found = [...authorities().map((it) => it.platform), platformIn(yield* Effect.context())]
  const platform = found.find((it) => it?.fs) ?? found.find((it) => it) ?? { fs: undefined, path: yield* posixPath }
  const cwd = platform.path.resolve(options.cwd)
  const roots = [cwd, ...(options.roots ?? []).map((root) => platform.path.resolve(cwd, root))]
  const { notes = [] } = options
  const place = (): Place => ({
    sessionId: options.sessionId,
    agent: options.agent,
    cwd,
    roots,
    protect: authorities().flatMap(({ protect }) => protect.map((file) => anchor(platform.path, cwd, file))),
    outlines: authorities().map(({ policy }) => outlineOf(policy)),
    notes,
    plainOptionIds: options.plainOptionIds ?? [],
    read: options.read,
    hostless: options.hostless === true,
  })
  // A counter would start again with the process, and an old verdict would then fit a new request.
  const describeIn = (look: Look, input: Input) => describe(look, place(), crypto.randomUUID(), input)
  const answers = new WeakMap<Authority, Always>()
  const court: Court = {
    authorities,
    docket: new Set<OpenDecision>(),
    grants: makeGrants(!options.hostless),
    always: (authority) => {
      const own = answers.get(authority) ?? makeAlways()
      answers.set(authority, own)
      return own
    },
    clock: yield* Clock.Clock,
    describe: (input) => describeIn(lookAt(platform), input),
    report: (event, deed) => options.onEvent?.(event, deed),
  }
  let closed = false
  let cancels = 0

  const stop = (why: "Cancelled" | "Closed", wanted: (input: Input) => boolean) =>
    Effect.sync(() => {
      cancels++
      closed ||= why === "Closed"
      court.grants.revoke()
      for (const { input, settle } of court.docket) if (wanted(input)) settle(cancellation(why))
    })
  const dismiss: Session["dismiss"] = (why) => stop(why, () => true)
  yield* Effect.addFinalizer(() => dismiss("Closed"))

  const run = (input: Input, outcome: Deferred.Deferred<PermissionOutcome>) =>
    Effect.suspend(() => deliberate(court, input, outcome, closed))

  const auditor = makeAudit({
    cwd,
    platform,
    grants: court.grants,
    read: (call) => fromToolCall(call, options.interpret?.(call)),
    judge: (request) => policyOf(authorities()).judge(request),
    hasDenials: () => authorities().some(({ hasDenials }) => hasDenials),
    describe: describeIn,
  })

  const session: Supervised = {
    decide: (input, outcome) =>
      Effect.map(run(input, outcome), ({ request: _request, basis: _basis, ...decision }) => decision),
    isNote: (path) => isNote(platform.path, notes, platform.path.resolve(cwd, path)),
    resolve: (path) => follow(platform, anchor(platform.path, cwd, path)),
    authorize: Effect.fnUntraced(function* (prepare) {
      const before = cancels
      const call = yield* prepare
      const outcome = yield* Deferred.make<PermissionOutcome>()
      if (cancels !== before && !closed) yield* Deferred.succeed(outcome, { outcome: "cancelled" })
      return yield* run(fromHostCall(call), outcome)
    }),
    ...auditor,
    audit: (call) => Effect.suspend(() => auditor.examine(call).audit ?? Effect.undefined),
    cancel: stop("Cancelled", ({ source }) => source !== "agent"),
    dismiss,
    reported: Effect.suspend(() => {
      const settled = [...court.docket].filter(({ isSettled }) => isSettled())
      return Effect.forEach(settled, ({ reported }) => reported.await, { discard: true })
    }),
  }
  return session
})
