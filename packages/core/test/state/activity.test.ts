import { Change, SessionState } from "@acp-effect/core"
import { expect, it } from "@effect/vitest"
import { child, ended, fold, lines, say, started, status, terminal, tool, v1, v2 } from "./fold.ts"

const usage = { totalTokens: 3, inputTokens: 2, outputTokens: 1 }
const busyChild = child("c", { title: "Scout", state: { state: "running" }, capabilities: { cancel: {} } })
const lost = { _tag: "ConnectionLost" } as const
const replay = { _tag: "ReplayStarted" } as const

it("v1: turns set the foreground", () => {
  expect(v1().foreground).toEqual({ status: "idle" })
  expect(v1(started).foreground).toEqual({ status: "running" })
  expect(v1(started, { ...ended, usage }).foreground).toEqual({ status: "idle", stopReason: "end_turn", usage })
})

it("client rule 12: idle ends work whatever its reason, and a repeated idle changes nothing", () => {
  expect(v2(status("running"), status("idle")).foreground).toEqual({ status: "idle", reported: "idle" })
  const idle = status("idle", { stopReason: "bored", usage })
  expect(v2(status("running"), idle).foreground).toMatchObject({ status: "idle", stopReason: "bored", usage })
  expect(v2(tool("t"), idle, idle)).toEqual(v2(tool("t"), idle))
  const error = { code: -32000, message: "Log in" }
  expect(v2(status("idle", { stopReason: "error", error })).foreground.error).toEqual(error)
})

it("client rule 13: unknown and unrecognised states are neither idle nor running", () => {
  for (const reported of ["unknown", "dreaming"]) {
    expect(v2(status(reported)).foreground).toEqual({ status: "unknown", reported })
  }
})

it("client rule 14: nothing that the client learns or does overwrites a reported state", () => {
  const response = Change.reader(2).setup({ sessionId: "s", configOptions: [], availableCommands: [] })
  const state = v2(status("requires_action"), ...response, { _tag: "Resumed" }, replay, started, ended)
  expect(state.foreground.status).toBe("requires_action")
})

it("client rule 15: only work missing from a reported list is abandoned, and silence exits no terminal", () => {
  const work = v2(tool("a"), tool("b", { content: [{ type: "terminal", terminalId: "x" }] }), terminal("x"), busyChild)
  const none = { toolCalls: [], terminals: [], subagents: [] }
  const empty = status("idle", { background: [] })
  for (const last of [status("idle"), status("idle", { background: null }), status("running", { background: [] })]) {
    const state = fold(2, [empty, last], work)
    expect(SessionState.abandoned(state)).toEqual(none)
    expect(SessionState.isQuiet(state)).toBe(false)
  }
  const background = [{ type: "terminal", terminalId: "x" }, { type: "subagent", sessionId: "c" }, { type: "_job" }]
  const listed = fold(2, [status("idle", { background })], work)
  expect(SessionState.abandoned(listed)).toMatchObject({ ...none, toolCalls: [{ id: "a" }] })
  expect(listed.foreground.background).toHaveLength(3)
  const quiet = fold(2, [empty], work)
  expect(SessionState.isQuiet(quiet)).toBe(true)
  expect(SessionState.abandoned(quiet)).toMatchObject({ terminals: [{ id: "x" }], subagents: [{ sessionId: "c" }] })
  expect(SessionState.terminal(quiet, "x")?.exit).toBeUndefined()
})

it("a lost connection leaves activity unconfirmed and invents no outcome", () => {
  const state = v2(tool("t"), busyChild, status("running", { background: [] }), lost)
  expect(state.foreground).toEqual({ status: "unknown", reported: "running" })
  expect(SessionState.subagent(state, "c")?.foreground?.status).toBe("unknown")
  expect(lines(state)).toEqual(["tool t: pending"])
  expect(v1(started, ended, lost).foreground).toEqual({ status: "idle", stopReason: "end_turn" })
  expect(v1(started, lost, { _tag: "Resumed" }).foreground).toEqual({ status: "idle" })
})

it("client rule 22: a replay rebuilds from nothing, and is truncated if it never ends", () => {
  const state = v2(tool("t"), terminal("x"), say("live", "m"), replay, say("replayed", "m"))
  expect(lines(state)).toEqual(["agent: replayed"])
  expect([SessionState.toolCall(state, "t"), SessionState.terminal(state, "x")]).toEqual([undefined, undefined])
  expect(SessionState.position(state)).toBe(3)
  expect(fold(2, [lost], state).replay).toBe("truncated")
  expect(fold(2, [{ sessionUpdate: "replay_complete" }, lost], state).replay).toBe("complete")
})

it.each([v1, v2])("client rule 23: children are registered and patched, apart from the parent", (version) => {
  const state = version(busyChild, child("c", { description: "Looks", title: null }))
  expect(SessionState.subagents(state)).toEqual([
    { sessionId: "c", description: "Looks", cancellable: true, foreground: { status: "running", reported: "running" } },
  ])
  expect([state.foreground, state.usage]).toEqual([{ status: "idle" }, {}])
})

it("client rule 23: resume clears children's state and capabilities, and replayed ones are not current", () => {
  const dormant = [{ sessionId: "c", title: "Scout", cancellable: false }]
  expect(SessionState.subagents(v2(busyChild, { _tag: "Resumed" }))).toEqual(dormant)
  expect(SessionState.subagents(v2(busyChild, replay))).toEqual([])
  const replayed = v2(replay, busyChild, { sessionUpdate: "replay_complete" })
  expect(SessionState.subagents(replayed)).toEqual(dormant)
  expect(SessionState.subagent(fold(2, [busyChild], replayed), "c")?.cancellable).toBe(true)
})
