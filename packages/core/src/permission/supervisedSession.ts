import type * as Arr from "effect/Array"
import * as Clock from "effect/Clock"
import * as Deferred from "effect/Deferred"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import type { Reading } from "../agents/model.ts"
import type { PermissionOutcome } from "../connection/events.ts"
import type { ToolCall } from "../session/state/model.ts"
import { platformIn, posixPath } from "../transport/platform.ts"
import { type Always, makeAlways } from "./always.ts"
import { type Audit, makeAudit, type Violation } from "./audit.ts"
import { type Authority, policyOf } from "./authority.ts"
import type { Court, Panel } from "./court.ts"
import { type Authorization, cancellation, deliberate, type Sitting } from "./deliberation.ts"
import type { Place } from "./describe.ts"
import { makeGrants } from "./grants.ts"
import { fromHostCall, type HostCall } from "./inputs.ts"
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
export interface Supervised extends Session, Audit {
  readonly panel: () => Panel
  /** Whether a request waits for a reviewer who runs in this fiber. */
  readonly waitsFor: (fiber: Fiber.Fiber<unknown, unknown>) => boolean
  /** From now on these have a say. Unused grants lapse if one of them is new, or if the work is. */
  readonly seat: (authorities: Arr.NonEmptyReadonlyArray<Authority>, isNewWork: boolean) => void
}

/** Supervises a session for all who have a say in it. */
export const superviseSession = Effect.fnUntraced(function* (
  options: Omit<SessionOptions, "onEvent"> & {
    readonly onEvent?: Court["report"] | undefined
    /** Set where no files and no terminals are served. */
    readonly hostless?: boolean
    readonly listFiles?: Place["listFiles"]
  },
  first: Arr.NonEmptyReadonlyArray<Authority>,
) {
  const found = [...first.map((it) => it.platform), platformIn(yield* Effect.context())]
  const platform = found.find((it) => it?.fs) ?? found.find((it) => it) ?? { fs: undefined, path: yield* posixPath }
  const cwd = platform.path.resolve(options.cwd)
  const roots = [cwd, ...(options.roots ?? []).map((root) => platform.path.resolve(cwd, root))]
  const { notes = [] } = options
  const panelOf = (authorities: typeof first): Panel => ({
    authorities,
    policy: policyOf(authorities),
    hastiest: authorities.reduce((one, next) => (Duration.isLessThan(next.deadline, one.deadline) ? next : one)),
    place: {
      sessionId: options.sessionId,
      agent: options.agent,
      cwd,
      roots,
      protect: authorities.flatMap(({ protect }) => protect.map((file) => anchor(platform.path, cwd, file))),
      outlines: authorities.map(({ policy }) => outlineOf(policy)),
      notes,
      plainOptionIds: options.plainOptionIds ?? [],
      read: options.read,
      listFiles: options.listFiles,
      hostless: options.hostless === true,
    },
  })
  const answers = new WeakMap<Authority, Always>()
  const court: Sitting = {
    panel: panelOf(first),
    platform,
    clock: yield* Clock.Clock,
    docket: new Set(),
    grants: makeGrants(!options.hostless),
    always: (authority) => {
      const own = answers.get(authority) ?? makeAlways()
      answers.set(authority, own)
      return own
    },
    interpret: options.interpret ?? (() => undefined),
    report: options.onEvent ?? (() => {}),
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

  const auditor = makeAudit(court)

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
    panel: () => court.panel,
    waitsFor: (fiber) => [...court.docket].some((open) => open.answering === fiber && !open.isSettled()),
    seat: (authorities, isNewWork) => {
      if (isNewWork || authorities.some((it) => !court.panel.authorities.includes(it))) court.grants.lapse()
      court.panel = panelOf(authorities)
    },
    audit: (call) => Effect.suspend(() => auditor.examine(call, true).audit ?? Effect.undefined),
    cancel: stop("Cancelled", ({ source }) => source !== "agent"),
    dismiss,
    reported: Effect.suspend(() => {
      const settled = [...court.docket].filter(({ isSettled }) => isSettled())
      return Effect.forEach(settled, ({ reported }) => reported.await, { discard: true })
    }),
  }
  return session
})
