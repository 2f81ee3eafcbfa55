import { type Change, type Session, ToolFollower } from "@acp-effect/core"
import { Sim } from "@acp-effect/testkit"
import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { eventsUntil, opened, versions } from "./harness.ts"

const follow = (sessionId: string, events: ReadonlyArray<Session.Event>) => {
  const follower = new ToolFollower(sessionId)
  return events
    .flatMap((event) => follower.next(event) ?? [])
    .map(({ sessionId, call, ended }) => `${sessionId}: ${call.title} ${call.status}${ended ? ", ended" : ""}`)
}

const changed = (change: Change.Change, sessionId = "s") => ({ _tag: "Changed", sessionId, change }) as const
const call = (fields: Partial<Change.ToolCallChanged>, sessionId?: string) =>
  changed({ _tag: "ToolCallChanged", toolCallId: "t", ...fields }, sessionId)

it.effect.each(versions)("v%i: gives a call as of each event, though the state is already ahead", (protocol) =>
  Effect.gen(function* () {
    const update = (fields: object) => Sim.update({ sessionUpdate: "tool_call_update", toolCallId: "t", ...fields })
    const steps = [{ title: "Read" }, { status: "in_progress" }, { status: "completed" }, { rawOutput: "late" }]
    const { session } = yield* opened(Effect.all([...steps.map(update), Sim.say("done")]), { protocol })
    yield* (yield* session.prompt("go")).settled
    expect(follow(session.id, yield* eventsUntil(session, "TurnEnded"))).toEqual(
      ["pending", "in_progress", "completed, ended", "completed"].map((rest) => `${session.id}: Read ${rest}`),
    )
  }),
)

it("a call ends by the agent's word and not by our cancel, and again when its id is used afresh", () => {
  const events = [
    call({ title: "One" }),
    changed({ _tag: "CancelRequested" }),
    call({}),
    call({ status: "failed" }),
    call({ title: "Two", status: "completed", fresh: true }),
  ]
  expect(follow("s", events)).toEqual([
    "s: One pending",
    "s: One cancelled",
    "s: One failed, ended",
    "s: Two completed, ended",
  ])
})

it("remembers replayed calls without giving them out", () => {
  const update = { sessionUpdate: "tool_call_update", toolCallId: "t" } as const
  const replayed = { ...call({ title: "Old" }), _tag: "Update", update, replayed: true } as const
  expect(follow("s", [replayed, call({ status: "completed" })])).toEqual(["s: Old completed, ended"])
})

it("keeps a child's call apart from those of hundreds of others, announced or not", () => {
  const others = Array.from({ length: 500 }, (_, index) => call({ title: "Other" }, `c${index}`))
  const events = [call({ title: "First" }, "first"), ...others, call({ status: "completed" }, "first")]
  expect(follow("s", events).at(-1)).toBe("first: First completed, ended")
})
