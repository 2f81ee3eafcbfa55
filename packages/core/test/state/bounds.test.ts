import { SessionState } from "@acp-effect/core"
import { expect, it } from "@effect/vitest"
import { child, ended, fold, image, lines, output, say, started, status, text, think, tool, user } from "./fold.ts"
import type { State, Step } from "./fold.ts"

const within = (options: SessionState.Options, ...steps: Array<Step>) => fold(2, steps, SessionState.make(options))
const times = <A>(count: number, f: (index: number) => A) => Array.from({ length: count }, (_, index) => f(index))
const part = (content: object) => ({ sessionUpdate: "tool_call_content_chunk", toolCallId: "t", content })
const notice = (title: string) => ({ sessionUpdate: "notice", severity: "info", title })
const plan = (planId: string, content: string) => ({
  sessionUpdate: "plan_update",
  plan: { planId, type: "markdown", content },
})

it("keeps an answer of several megabytes whole by default", () => {
  const pieces = times(6000, (index) => `${index} `.padEnd(1000, "é"))
  const { text, truncated } = SessionState.textSince(within({}, ...pieces.map((piece) => say(piece, "m")), ended), 0)
  expect([text === pieces.join(""), truncated]).toEqual([true, false])
})

it("evicts the oldest items, and calls the text truncated only when it lost something", () => {
  const state = within({ items: 2 }, say("a", "1"), think("b", "2"), say("c", "3"), say("d", "4"))
  expect([SessionState.evicted(state).items, SessionState.position(state)]).toEqual([2, 4])
  expect(SessionState.textSince(state, 0)).toEqual({ text: "c\n\nd", truncated: true })
  expect(SessionState.textSince(state, 1).truncated).toBe(false)
})

it("lists and finds items from any position, however many came before", () => {
  const state = within({ items: 300 }, ...times(4200, (index) => tool(`${index}`, { status: "completed" })))
  for (const from of [0, 3900, 3901, 4095, 4096, 4199, 4200, 1e9, Infinity]) {
    const expected = times(300, (index) => 3900 + index).filter((position) => position >= from)
    expect(SessionState.timeline(state, from).map(({ position }) => position)).toEqual(expected)
  }
  const found = ["3899", "3900", "4096"].map((id) => SessionState.toolCall(state, id)?.position)
  expect(found).toEqual([undefined, 3900, 4096])
})

it.each([{ items: 2 }, { history: false }])("keeps the latest turn's answer with %o", (options) => {
  const work = times(20, (index) => tool(`${index}`, { status: "completed" }))
  const state = within(options, started, say("One", "a"), ...work, say("Two", "b"), say(".", "a"), ...work, ended)
  expect(SessionState.textSince(state, 0)).toEqual({ text: "One.\n\nTwo", truncated: false })
  expect(SessionState.textSince(fold(2, [started], state), 0).truncated).toBe(true)
})

it("counts tool payloads towards the size", () => {
  const state = within({ size: 5000 }, ...times(3, (index) => tool(`${index}`, { rawOutput: ["x".repeat(2000)] })))
  expect(lines(state)).toEqual(["tool 1: pending", "tool 2: pending"])
})

it("keeps the end of an endless message or terminal, without half a character", () => {
  const state = within({ itemSize: 4, terminalSize: 4 }, say("a😀", "m"), say("bcd", "m"), output("x", "123456"))
  expect(SessionState.textSince(state, 0)).toEqual({ text: "\ufffdbcd", truncated: true })
  expect(SessionState.terminal(state, "x")).toMatchObject({ output: "3456", truncated: true })
})

it("drops an endless tool call's output before its input and diffs", () => {
  const diff = { type: "diff", changes: [{ operation: "add", path: "/a" }] }
  const shown = times(50, (index) => ({ type: "content", content: text(`${index}`) }))
  for (const limit of [{ itemSize: 2000 }, { parts: 5 }]) {
    const call = SessionState.toolCall(within(limit, tool("t", { rawInput: 1 }), ...[diff, ...shown].map(part)), "t")
    expect(call).toMatchObject({ truncated: true, rawInput: 1 })
    expect([call?.content[0], call?.content.at(-1)]).toEqual([diff, shown.at(-1)])
    expect(call?.content.length).toBeLessThan(15)
  }
})

it("with history off keeps no timeline, but still merges tool calls", () => {
  const options = { history: false, unfinishedToolCalls: 2 }
  const state = within(options, tool("a"), tool("b", { kind: "edit" }), say("hi", "m"), tool("c"), tool("b"))
  expect(SessionState.timeline(state)).toEqual([])
  expect(SessionState.textSince(state, 0)).toEqual({ text: "", truncated: true })
  expect(SessionState.unfinishedToolCalls(state).map(({ id }) => id)).toEqual(["a", "b", "c"])
  const done = fold(2, [tool("b", { status: "completed" })], state)
  expect(SessionState.toolCall(done, "b")).toMatchObject({ kind: "edit", status: "completed" })
})

it("past its limits keeps unfinished calls without their text, and only the latest edits of earlier turns", () => {
  const pending = times(3, (index) => tool(`${index}`, { rawOutput: "x".repeat(2000) }))
  const calls = SessionState.unfinishedToolCalls(within({ items: 0, unfinishedToolCalls: 2 }, ...pending))
  expect(calls.map(({ rawOutput }) => rawOutput !== undefined)).toEqual([false, true, true])

  const edit = (id: string) => tool(id, { kind: "edit", status: "completed", locations: [{ path: `/${id}` }] })
  const state = within({ edits: 2 }, started, ...["a", "b", "c"].map(edit), ended)
  expect(SessionState.changedFilesSince(state, 0)).toEqual(["/a", "/b", "/c"])
  expect(SessionState.changedFilesSince(fold(2, [started], state), 0)).toEqual(["/b", "/c"])
})

const limits = {
  items: 8,
  size: 6000,
  itemSize: 2000,
  parts: 3,
  unfinishedToolCalls: 4,
  edits: 3,
  terminals: 2,
  terminalSize: 600,
  notices: 3,
  plans: 2,
  subagents: 2,
  cursors: 2,
  listSize: 700,
}

const generator = (version: 1 | 2, seed: number) => {
  let current = seed * 7919
  const below = (bound: number) => (current = (current * 48271) % 0x7fffffff) % bound
  const pick = <A>(...options: Array<A>) => options[below(options.length)] as A
  const words = () => times(pick(0, 1, 3, 200, 900), () => pick("a", "b", "😀")).join("")
  const id = () => pick("__proto__", `${below(3)}`, `${below(40)}`)
  const messageId = () => (version === 1 ? pick(id(), undefined) : id())
  const snapshots: Array<() => Step> = [
    () => plan("p", words()),
    () => ({
      sessionUpdate: "available_commands_update",
      availableCommands: [{ type: "command", name: id(), description: "" }],
    }),
    () => ({ sessionUpdate: "prompt_suggestions_update", suggestions: [{ prompt: [text(id())] }] }),
    () => ({
      sessionUpdate: "config_option_update",
      configOptions: [
        { id: id(), configId: id(), name: "", category: "mode", type: "select", currentValue: id(), options: [] },
      ],
    }),
    () =>
      version === 1
        ? { sessionUpdate: "current_mode_update", currentModeId: id() }
        : status(pick("idle", "running"), { background: pick([], null) }),
  ]
  const others: Array<() => Step> = [
    () => pick(say, think, user)(words(), messageId()),
    () => ({ ...say("", messageId()), content: image }),
    () => tool(id(), { kind: "edit", status: pick("pending", "completed"), locations: [{ path: `/${id()}` }] }),
    () => tool(id(), { [pick("rawInput", "rawOutput", "title")]: words(), _meta: { [id()]: words() } }),
    () => ({ sessionUpdate: "compaction_summary_chunk", compactionId: id(), content: text(words()) }),
    () =>
      pick<Step>(notice(id()), plan(id(), words()), child(id()), { sessionUpdate: "cursor_update", cursorId: id() }),
    () => pick<Step>(started, ended, { _tag: "CancelRequested" }, { _tag: "ConnectionLost" }),
    () =>
      version === 1
        ? { _tag: "PromptRecorded", content: [text(words())] }
        : pick<Step>(output(id(), words()), part({ type: "content", content: text(words()) })),
  ]
  return { pick, words, messageId, snapshots, step: () => pick(...others, ...others, ...snapshots)() }
}

const view = (state: State) =>
  JSON.stringify([state, SessionState.timeline(state), SessionState.terminals(state), SessionState.plans(state)])

const runs = ([1, 2] as const).flatMap((version) => times(4, (index) => [version, index + 1] as const))

it.each(runs)("v%i, seed %i: old states stay as they were, and every bound holds", (version, seed) => {
  const { step } = generator(version, seed)
  let state = SessionState.make(limits)
  const past = times(400, () => {
    state = fold(version, [step()], state)
    const items = SessionState.timeline(state)
    const sizes = items.map((item) =>
      item._tag === "ToolCall"
        ? JSON.stringify([item.title, item.rawInput, item.rawOutput, item.meta, item.content]).length
        : SessionState.textOf(item.content).length,
    )
    expect(items.length + SessionState.evicted(state).items).toBe(SessionState.position(state))
    const used = {
      items: items.length,
      size: sizes.reduce((sum, size) => sum + size, 0) - limits.itemSize,
      itemSize: Math.max(0, ...sizes),
      parts: Math.max(0, ...items.map(({ content }) => content.length - 1)),
      terminals: SessionState.terminals(state).length,
      terminalSize: Math.max(0, ...SessionState.terminals(state).map(({ output }) => output.length)),
      notices: SessionState.notices(state).length,
      plans: SessionState.plans(state).length,
      subagents: SessionState.subagents(state).length,
      cursors: SessionState.cursors(state).length,
      listSize: Math.max(0, ...SessionState.plans(state).map((one) => ("text" in one ? one.text.length : 0))),
    }
    for (const key of Object.keys(used) as Array<keyof typeof used>)
      expect(used[key], key).toBeLessThanOrEqual(limits[key])
    return { state, seen: view(state) }
  })
  expect(SessionState.evicted(state).items).toBeGreaterThan(0)
  for (const { state, seen } of past) expect(view(state)).toBe(seen)
})

it.each(runs)(
  "v%i, seed %i: merging chunks or dropping a superseded snapshot gives an equal state",
  (version, seed) => {
    const { step, pick, words, messageId, snapshots } = generator(version, seed)
    let state = SessionState.make(limits)
    for (let round = 0; round < 150; round++) {
      state = fold(version, [step()], state)
      const [chunk, id, pieces] = [pick(say, think, user), messageId(), times(pick(2, 6), words)]
      const apart = fold(
        version,
        pieces.map((piece) => chunk(piece, id)),
        state,
      )
      expect(view(apart)).toBe(view(fold(version, [chunk(pieces.join(""), id)], state)))
      const snapshot = pick(...snapshots)
      const last = snapshot()
      expect(view(fold(version, [snapshot(), last], state))).toBe(view(fold(version, [last], state)))
      state = pick(state, apart)
    }
  },
)
