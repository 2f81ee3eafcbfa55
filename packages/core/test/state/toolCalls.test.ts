import { Change, SessionState } from "@acp-effect/core"
import { expect, it } from "@effect/vitest"
import { base64, ended, fold, lines, output, started, status, terminal, text, tool, v1, v2 } from "./fold.ts"
import type { State } from "./fold.ts"

const call = (state: State, id = "t") => SessionState.toolCall(state, id)
const create = (id: string, fields = {}) => ({ ...tool(id, fields), sessionUpdate: "tool_call", title: "Edit" })
const shown = { type: "content", content: text("x") }
const full = {
  title: "Edit",
  name: "edit",
  kind: "edit",
  status: "completed",
  locations: [{ path: "/a", line: 1 }],
  content: [shown],
  rawInput: { a: 1 },
  rawOutput: 0,
}
const nulls = Object.fromEntries(Object.keys(full).map((key) => [key, null]))

it("client rule 17: in v2 omitted keeps, null clears and a value replaces", () => {
  const first = tool("t", { ...full, capabilities: { cancel: {} } })
  expect(call(v2(first, tool("t")))).toMatchObject({ ...full, cancellable: true })
  expect(call(v2(first, tool("t", { rawInput: { b: 2 } })))?.rawInput).toEqual({ b: 2 })
  const cleared = call(v2(first, tool("t", { ...nulls, capabilities: null })))
  expect(cleared).toEqual(call(v2(tool("t"))))
  expect(cleared).toMatchObject({ kind: "other", status: "pending", title: undefined, cancellable: false })
})

it("client rule 17: _meta merges by top-level key in v2, and is replaced in v1", () => {
  const steps = [tool("t", { _meta: { a: { x: 1 }, b: 1, c: 1 } }), tool("t", { _meta: { a: { y: 1 }, b: null } })]
  expect(call(v2(...steps, tool("t")))?.meta).toEqual({ a: { y: 1 }, c: 1 })
  expect(call(v2(...steps, tool("t", { _meta: null })))?.meta).toBeUndefined()
  expect(call(v1(...steps, tool("t", { _meta: null })))?.meta).toEqual({ a: { y: 1 }, b: null })
})

it("client rule 17: in v1 null changes nothing", () => {
  expect(call(v1(create("t", full), tool("t", nulls)))).toMatchObject(full)
})

it("reads an unknown kind as other and an unknown status as in progress", () => {
  expect(call(v2(tool("t", { kind: "dance", status: "waiting" })))).toMatchObject({
    kind: "other",
    status: "in_progress",
  })
})

it("v1: a repeated tool_call is an upsert until the call has ended, and then a new call", () => {
  expect(lines(v1(started, create("t"), create("t", full), create("t", full)))).toEqual(["tool t: completed"])
  expect(lines(v1(started, create("t", full), create("t")))).toEqual(["tool t: completed", "tool t: pending"])
  expect(lines(v1(started, create("t", full), create("t", { ...full, rawInput: { other: 1 } })))).toHaveLength(2)
  expect(lines(v2(tool("t", full), tool("t", { status: "pending" })))).toHaveLength(2)
  const later = v1(started, create("t", full), ended, started, create("t"))
  expect(lines(later)).toEqual(["tool t: completed", "tool t: pending"])
  expect(call(later)?.locations).toEqual([])
})

it("merges the call in a permission request with its earlier updates, but not with a past call", () => {
  const asked = (version: 1 | 2, state: State) =>
    call(SessionState.apply(state, Change.reader(version).toolCall(state, { toolCallId: "t" })))
  expect(asked(1, v1(create("t", { kind: "edit" })))?.kind).toBe("edit")
  expect(asked(2, v2(tool("t", { kind: "edit" })))?.kind).toBe("edit")
  expect(asked(1, v1(create("t", full), started))?.kind).toBe("other")
})

it("appends content chunks of every type", () => {
  const parts = [shown, { type: "terminal", terminalId: "x" }, { type: "session", sessionId: "c" }, { type: "_new" }]
  const state = v2(...parts.map((content) => ({ sessionUpdate: "tool_call_content_chunk", toolCallId: "t", content })))
  expect(call(state)?.content).toEqual([...parts.slice(0, 3), { type: "unknown", raw: { type: "_new" } }])
})

it("client rule 19: diffs of both versions, with or without a patch, have one shape", () => {
  const changes = [{ operation: "move", oldPath: "/a", path: "/b", fileType: "text" }]
  const patch = { format: "git_patch", text: "diff" }
  const content = [
    { type: "diff", changes },
    { type: "diff", changes, patch },
  ]
  expect(call(v2(tool("t", { content })))?.content).toEqual(content)
  const diffs = [null, ""].map((oldText) => ({ type: "diff", path: "/a", oldText, newText: "n" }))
  expect(call(v1(tool("t", { content: diffs })))?.content).toEqual([
    { type: "diff", changes: [{ operation: "add", path: "/a", newText: "n" }] },
    { type: "diff", changes: [{ operation: "modify", path: "/a", oldText: "", newText: "n" }] },
  ])
})

it("lists the files of completed edits, deletes and moves, even with history off", () => {
  const at = (path: string, fields = {}) => tool(path, { ...full, locations: [{ path }], ...fields })
  const changes = [
    { operation: "move", oldPath: "/from", path: "/to" },
    { operation: "copy", oldPath: "/source", path: "/copy" },
  ]
  const steps = [
    at("/before"),
    at("/deleted", { kind: "delete" }),
    at("/read", { kind: "read" }),
    at("/pending", { status: "pending" }),
    at("/failed"),
    tool("/failed", { status: "failed" }),
    at("/to", { kind: "move", content: [{ type: "diff", changes }] }),
  ]
  for (const history of [true, false]) {
    const state = fold(2, steps, SessionState.make({ history }))
    expect(SessionState.changedFilesSince(state, 1)).toEqual(["/deleted", "/from", "/to", "/copy"])
  }
})

it("client rule 26: cancel marks unfinished calls, and later updates still apply", () => {
  const cancelled = v1(tool("a"), tool("b"), tool("c", { status: "failed" }), { _tag: "CancelRequested" })
  expect(lines(cancelled)).toEqual(["tool a: cancelled", "tool b: cancelled", "tool c: failed"])
  const later = fold(1, [tool("a", { status: "completed" }), tool("b", { title: "Late" })], cancelled)
  expect(call(later, "a")).toMatchObject({ status: "completed", cancelledLocally: false })
  expect(call(later, "b")).toMatchObject({ status: "cancelled", cancelledLocally: true, title: "Late" })
})

it("cancel spares background calls, and calls that point at a background terminal", () => {
  const background = [
    { type: "tool_call", toolCallId: "a" },
    { type: "terminal", terminalId: "x" },
  ]
  const calls = [tool("a"), tool("b", { content: [background[1]] }), tool("x")]
  const state = v2(...calls, status("running", { background }), { _tag: "CancelRequested" })
  expect(lines(state)).toEqual(["tool a: pending", "tool b: pending", "tool x: cancelled"])
})

it("client rule 18: terminal chunks are decoded one by one, and characters may span them", () => {
  const bytes = [...Buffer.from("aé€😀")].map((byte) => output("x", [byte]))
  const invalid = { ...output("x", ""), data: "!!!!" }
  expect(SessionState.terminal(v2(...bytes.slice(0, 4)), "x")?.output).toBe("aé")
  expect(SessionState.terminal(v2(...bytes.toSpliced(4, 0, invalid)), "x")?.output).toBe("aé€😀")
})

it("client rule 18: an output snapshot discards earlier bytes, half a character included", () => {
  const after = (fields: object) =>
    SessionState.terminal(v2(output("x", [0x61, 0xc3]), terminal("x", fields), output("x", [0xa9])), "x")?.output
  expect(after({})).toBe("aé")
  expect(after({ output: { data: base64("b") } })).toBe("b\ufffd")
  expect(after({ output: null })).toBe("\ufffd")
})

it("patches a terminal, takes any exit status as an exit, and appends after it", () => {
  const first = terminal("x", { command: "ls", cwd: "/", size: { cols: 80, rows: 24 }, capabilities: { cancel: {} } })
  expect(SessionState.terminals(v2(first, terminal("x", { exitStatus: {}, cwd: null }), output("x", "a")))).toEqual([
    {
      id: "x",
      command: "ls",
      size: { cols: 80, rows: 24 },
      exit: {},
      output: "a",
      truncated: false,
      cancellable: true,
    },
  ])
})

it("takes ids and keys such as __proto__ as any other", () => {
  const _meta: unknown = JSON.parse('{"__proto__":{"polluted":true}}')
  const state = v2(tool("__proto__", { _meta }), terminal("__proto__"))
  expect(Object.keys(call(state, "__proto__")?.meta ?? {})).toEqual(["__proto__"])
  expect(call(state, "__proto__")?.meta?.["polluted"]).toBeUndefined()
  expect(SessionState.terminal(state, "__proto__")?.id).toBe("__proto__")
  expect(call(state, "constructor")).toBeUndefined()
})

it("v1: command output that an agent reports in _meta becomes a terminal", () => {
  const printed = (data: string) => ({ terminal_output_delta: { terminal_id: "sh", data } })
  const state = v1(
    tool("t", { content: [{ type: "terminal", terminalId: "sh" }], _meta: printed("one\n") }),
    tool("t", { _meta: { ...printed("two\n"), terminal_exit: { terminal_id: "sh", exit_code: 3, signal: null } } }),
  )
  expect(SessionState.terminal(state, "sh")).toMatchObject({ output: "one\ntwo\n", exit: { exitCode: 3 } })
})

it("the futures of one state know only their own calls, and the state knows none of them", () => {
  const start = v1(tool("a", { title: "first", status: "completed" }))
  const one = fold(1, [tool("b"), tool("a", { sessionUpdate: "tool_call", title: "again" })], start)
  const other = fold(1, [tool("c"), tool("d"), tool("b", { title: "later" })], start)
  const third = fold(1, [tool("b"), tool("c")], start)
  const known = (state: typeof start) =>
    ["a", "b", "c"]
      .map((id) => SessionState.toolCall(state, id))
      .map((call) => call && `${call.position} ${call.title}`)
  expect([start, one, other, third].map(known)).toEqual([
    ["0 first", undefined, undefined],
    ["2 again", "1 undefined", undefined],
    ["0 first", "3 later", "1 undefined"],
    ["0 first", "1 undefined", "2 undefined"],
  ])
})
