import { Change, SessionState } from "@acp-effect/core"
import { expect, it } from "@effect/vitest"
import { fold, text, v1, v2 } from "./fold.ts"

const entry = (content: string) => ({ content, priority: "low", status: "pending" })
const plan = (fields: object) => ({ sessionUpdate: "plan_update", plan: { planId: "p", ...fields } })
const commands = (...availableCommands: Array<object>) => ({
  sessionUpdate: "available_commands_update",
  availableCommands,
})
const options = (...configOptions: Array<object>) => ({ sessionUpdate: "config_option_update", configOptions })
const choices = ["ask", "auto"].map((value) => ({ value, name: value }))
const select = { name: "Approval", type: "select", currentValue: "ask", options: choices }
const modes = { currentModeId: "ask", availableModes: choices.map(({ name }) => ({ id: name, name })) }
const setup = (result: object) => v1(...Change.reader(1).setup(result))

it.each([v1, v2])("client rule 20: a plan is replaced whole, and removing an unknown one does nothing", (version) => {
  const steps = [plan({ type: "items", entries: [entry("a")] }), plan({ type: "markdown", content: "# b" })]
  const remove = (planId: string) => ({ sessionUpdate: "plan_removed", planId })
  expect(SessionState.plans(version(...steps, remove("other")))).toEqual([{ id: "p", type: "markdown", text: "# b" }])
  expect(SessionState.plans(version(...steps, remove("p")))).toEqual([])
})

it("keeps v1's id-less checklist, and a v2 plan of unknown type", () => {
  const checklist = (content: string) => ({ sessionUpdate: "plan", entries: [entry(content)] })
  expect(SessionState.plans(v1(checklist("a"), checklist("b")))).toEqual([{ type: "items", entries: [entry("b")] }])
  const replaced = v2(plan({ type: "items", entries: [] }), plan({ type: "graph" }))
  expect(SessionState.plans(replaced)).toEqual([{ id: "p", type: "unknown", raw: { planId: "p", type: "graph" } }])
})

it("client rule 20: config and command lists are replaced whole", () => {
  const command = (name: string) => commands({ name, description: "", input: { hint: "path" } })
  const state = v1(command("a"), command("b"), options({ ...select, id: "a" }), options({ ...select, id: "b" }))
  expect(state.commands).toEqual([{ type: "command", name: "b", description: "", hint: "path" }])
  expect(state.options.map(({ id }) => id)).toEqual(["b"])
})

it("client rule 21: any category works, and unknown command types are no slash commands", () => {
  const state = v2(
    options(
      { ...select, configId: "a" },
      { configId: "b", name: "B", category: "mood", type: "boolean", currentValue: true },
      { configId: "c", name: "C", type: "slider" },
    ),
    commands(...["command", "skill", "macro"].map((type) => ({ type, name: type, description: "" }))),
  )
  expect(state.options).toMatchObject([{ id: "a" }, { id: "b", category: "mood", type: "boolean", value: true }])
  expect(state.commands).toHaveLength(3)
  expect(SessionState.slashCommands(state).map(({ name }) => name)).toEqual(["command"])
})

it("reads grouped options the same in both versions", () => {
  const first = v1(options({ ...select, id: "a", options: [{ group: "g", name: "G", options: choices }] }))
  const configOptions = [{ ...select, configId: "a", options: [{ groupId: "g", name: "G", options: choices }] }]
  expect(v2(...Change.reader(2).setup({ configOptions })).options).toEqual(first.options)
  expect(first.options).toMatchObject([{ choices: choices.map((one) => ({ ...one, group: { id: "g", name: "G" } })) }])
})

it("shows v1's modes and models as options that say how they are set", () => {
  const models = { currentModelId: "m", availableModels: [{ modelId: "m", name: "M", description: null }, 7, {}] }
  const mode = { sessionUpdate: "current_mode_update", currentModeId: "auto" }
  const state = fold(1, [mode, { _tag: "ModelChanged", modelId: "n" }, options()], setup({ modes, models }))
  expect(state.options).toMatchObject([
    { category: "mode", setWith: "session/set_mode", value: "auto", choices },
    { category: "model", setWith: "session/set_model", value: "n", choices: [{ value: "m", name: "M" }] },
  ])
  expect(setup({ models: { availableModels: "many" } }).options).toEqual([])
})

it("prefers a config option that covers the modes, and keeps it in step with them", () => {
  const known = [{ id: "mode", options: [] }, { id: "x", category: "mode", options: [] }, { id: "x" }]
  for (const fields of known) {
    const state = setup({ modes, configOptions: [{ ...select, ...fields }] })
    const changed = SessionState.apply(state, { _tag: "ModeChanged", modeId: "auto" })
    expect(changed.options).toMatchObject([{ id: fields.id, setWith: "session/set_config_option", value: "auto" }])
  }
})

it("keeps the last cost in v1, and patches usage in v2", () => {
  const cost = { amount: 1, currency: "USD" }
  const first = { sessionUpdate: "usage_update", used: 1, size: 9, cost }
  expect(v1(first, { ...first, used: 2, cost: null }).usage).toEqual({ used: 2, size: 9, cost })
  expect(v2(first, { sessionUpdate: "usage_update", used: 2, cost: null }).usage).toEqual({ used: 2, size: 9 })
})

it.each([v1, v2])("folds the title, notices, suggestions and cursors", (version) => {
  const info = { sessionUpdate: "session_info_update" }
  const cursor = (messageId: string) => ({
    sessionUpdate: "cursor_update",
    cursorId: "c",
    anchor: { type: "agent_message", messageId, position: "after" },
  })
  const suggest = (words: string) => ({
    sessionUpdate: "prompt_suggestions_update",
    suggestions: [{ prompt: [text(words)] }],
  })
  const state = version(
    { ...info, title: "T", updatedAt: "2026-01-01T00:00:00Z" },
    { ...info, updatedAt: null },
    { sessionUpdate: "notice", severity: "error", title: "Oops" },
    suggest("a"),
    suggest("b"),
    { ...cursor("first"), capabilities: { fork: {} } },
    cursor("second"),
  )
  expect(state).toMatchObject({ title: "T", updatedAt: undefined, suggestions: [{ prompt: [text("b")] }] })
  expect(SessionState.notices(state)).toEqual([{ severity: "error", title: "Oops" }])
  expect(SessionState.timeline(state)).toEqual([])
  expect(SessionState.cursors(state)).toEqual([
    { id: "c", forkable: true, anchor: { type: "agent_message", id: "first", position: "after" } },
  ])
})

it.each([1, 2] as const)("v%i: an unknown update keeps its payload and changes nothing", (version) => {
  const state = SessionState.make()
  const update = { sessionUpdate: "_weather", sky: "blue" } as const
  const change = Change.reader(version).update(state, update)
  expect(change).toEqual({ _tag: "Unknown", update })
  expect(SessionState.apply(state, change)).toBe(state)
})
