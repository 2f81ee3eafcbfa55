import { Change, PermissionRequest, SessionState, Supervisor, type V1, type V2 } from "@acp-effect/core"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { expect } from "@effect/vitest"
import { Deferred, Effect, Fiber, FileSystem, Option, Stream } from "effect"
import { mkdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"

type Outcome = { readonly outcome: "selected"; readonly optionId: string } | { readonly outcome: "cancelled" }
export type Call = Omit<V1.ToolCallUpdate, "toolCallId"> & { readonly toolCallId?: string }

export const onNode = Effect.provide(NodeServices.layer)

export const offer = (...kinds: Array<V1.PermissionOptionKind>) =>
  kinds.map((kind, index) => ({ optionId: `${kind}-${index}`, name: "Continue", kind }))

const usual = offer("allow_always", "allow_once", "reject_once")

export const at = (kind: V1.ToolKind, ...paths: Array<string>): Call => ({
  kind,
  locations: paths.map((path) => ({ path })),
})

export const shell = (command: unknown, more?: object): Call => ({ kind: "execute", rawInput: { command, ...more } })

export const change = (path: string, oldText: string | null, newText: string): Call => ({
  kind: "edit",
  content: [{ type: "diff", path, oldText, newText }],
})

/** A real folder `work`, inside a parent that is removed with the Scope. */
export const workspace = Effect.fnUntraced(function* (
  files: Record<string, string | Uint8Array> = {},
  links: Record<string, string> = {},
) {
  const cwd = join(realpathSync(yield* (yield* FileSystem.FileSystem).makeTempDirectoryScoped()), "work")
  const place = (name: string) => (mkdirSync(dirname(join(cwd, name)), { recursive: true }), join(cwd, name))
  mkdirSync(cwd)
  for (const [name, content] of Object.entries(files)) writeFileSync(place(name), content)
  for (const [name, target] of Object.entries(links)) symlinkSync(target, place(name))
  return cwd
})

/** Opens a session and plays the client's part: it folds each tool call, then hands the request to the supervisor. */
export const open = Effect.fnUntraced(function* (
  supervisor: Supervisor.Service,
  options: Partial<Supervisor.SessionOptions> = {},
) {
  const events: Array<PermissionRequest.PermissionEvent> = []
  const session = yield* supervisor.session({
    sessionId: "s",
    agent: "tester",
    cwd: "/work",
    onEvent: (event) => events.push(event),
    ...options,
  })
  let state = SessionState.make()
  let calls = 0
  const fold = (version: 1 | 2, toolCall: { readonly toolCallId: string }) => {
    state = SessionState.apply(state, Change.reader(version).toolCall(state, toolCall))
    return SessionState.toolCall(state, toolCall.toolCallId)!
  }
  const update = (call: Call) => fold(1, { toolCallId: `call-${++calls}`, ...call })
  const begin = Effect.fnUntraced(function* (input: PermissionRequest.Input) {
    const outcome = yield* Deferred.make<Outcome>()
    const fiber = yield* Effect.forkChild(session.decide(input, outcome), { startImmediately: true })
    return { outcome, fiber, decision: Fiber.join(fiber) }
  })
  const start = (call: Call, options: ReadonlyArray<V1.PermissionOption> = usual) => {
    const toolCall = update(call)
    return begin(PermissionRequest.fromV1({ sessionId: "s", toolCall: { toolCallId: toolCall.id }, options }, toolCall))
  }
  const decided = () => events.filter((event) => event._tag === "PermissionDecided")
  const finish = (started: ReturnType<typeof begin>) =>
    Effect.map(
      Effect.flatMap(started, (it) => it.decision),
      () => decided().at(-1)!,
    )
  const ask = (...args: Parameters<typeof start>) => finish(start(...args))
  return {
    session,
    events,
    decided,
    update,
    start,
    ask,
    askV2: (subject: V2.RequestPermissionSubject | undefined) => {
      const toolCall = subject?.type === "tool_call" ? fold(2, subject.toolCall) : undefined
      return finish(
        begin(PermissionRequest.fromV2({ sessionId: "s", title: "May I?", subject, options: usual }, toolCall)),
      )
    },
    /** With no reviewer, "ask" is a rejection for want of a person. */
    verdict: (call: Call) => Effect.map(ask(call), ({ verdict, by }) => (by._tag === "Nobody" ? "ask" : verdict)),
    complete: (call: Call) => {
      const wire = { toolCallId: `call-${++calls}`, ...call, status: "completed" } as const
      state = SessionState.apply(state, Change.reader(1).update(state, { ...wire, sessionUpdate: "tool_call_update" }))
      return session.audit(SessionState.toolCall(state, wire.toolCallId)!)
    },
  }
})

export const supervise = Effect.fnUntraced(function* (
  options: Supervisor.Options = {},
  session: Partial<Supervisor.SessionOptions> = {},
) {
  const supervisor = yield* Supervisor.make(options)
  return { supervisor, ...(yield* open(supervisor, session)) }
})

/** Waits until exactly that many questions are listed. */
export const waitFor = <A>(desk: { readonly changes: Stream.Stream<ReadonlyArray<A>> }, count: number) =>
  desk.changes.pipe(
    Stream.filter((list) => list.length === count),
    Stream.runHead,
    Effect.map(Option.getOrThrow),
  )

/** Waits for the oldest question. */
export const next = <A>(desk: { readonly requests: Stream.Stream<A> }) =>
  Effect.map(Stream.runHead(desk.requests), Option.getOrThrow)

/** Expects one verdict for all of these calls. A text is a command. */
export const expectAll = Effect.fnUntraced(function* (
  judge: (call: Call) => Effect.Effect<string>,
  wanted: string,
  calls: ReadonlyArray<Call | string>,
) {
  const verdicts = yield* Effect.forEach(calls, (call) => judge(typeof call === "string" ? shell(call) : call))
  expect(calls.flatMap((call, index) => (verdicts[index] === wanted ? [] : [[call, verdicts[index]]]))).toEqual([])
})
