import { describe, expect, it } from "@effect/vitest"
import { edit, eventually, type Json, jsonLines, Sandbox, say } from "./harness.ts"
import { keys, listening, noTerminal, Terminal } from "./terminal.ts"

const start = (scenario: Json | ReadonlyArray<Json>, flags: Array<string> = [], options = {}, box = new Sandbox()) => {
  box.write("a.txt", "same\nold\n")
  return { box, terminal: new Terminal(box, ["run", "--agent", box.agent(scenario), "go", ...flags], options) }
}

const change = [edit("a.txt", "same\nnew\n"), say("verdict {{result}}")]

describe.skipIf(noTerminal)("on a terminal", () => {
  it.each(["1", "2"])("shows the diff, and asks once for an edit that is accepted (v%s)", async (protocol) => {
    const { box, terminal } = start(change, ["--protocol", protocol, "--session", "saved"])
    await terminal.shows("│ a.txt  +1 -1\n│ 1   same\n│ 2 - old\n│ 2 + new\n")
    expect(terminal.raw).toContain("\x1b[32m+ new\x1b[39m")
    expect(box.read("a.txt")).toBe("same\nold\n")
    await terminal.answer("y")
    expect(await terminal.exit()).toBe(0)
    expect(box.read("a.txt")).toBe("same\nnew\n")
    expect(await terminal.text()).toMatch(
      /╰ ✓ Allowed\n\n✓ Edit a.txt\n\nverdict allow_once\n\n● Done · changed a.txt · [\d.]+s$/,
    )
  })

  it.each([
    ["n", "n", "reject_once"],
    ["a bare Enter", keys.enter, "reject_once"],
    ["Escape", keys.escape, "reject_once"],
    ["the arrows", keys.up + keys.up + keys.enter, "allow_once"],
    ["a paste and then n", "\x1b[200~yes\r\x1b[201~n", "reject_once"],
  ])("%s answers", async (_, typed, verdict) => {
    const { terminal } = start(change)
    await terminal.answer(typed)
    expect(await terminal.exit()).toBe(0)
    expect(await terminal.text()).toContain(`verdict ${verdict}`)
  })

  it.each(["why", "add a test", "yes please\r", "edit three"])("no letter of %j answers", async (typed) => {
    const { terminal } = start(change)
    await terminal.shows(listening)
    const { length } = terminal.raw
    terminal.type(typed)
    await eventually(() => expect(terminal.raw.slice(length)).toMatch(new RegExp(`…[^]*${listening}`)))
    await terminal.answer("n")
    expect(await terminal.exit()).toBe(0)
    expect(await terminal.text()).toContain("verdict reject_once")
  })

  it("always names its scope, tells the agent once, and is not asked again for that file", async () => {
    const again = [edit("a.txt", "newer\n"), edit("b.txt"), say("done")]
    const { box, terminal } = start([...change, ...again])
    await eventually(async () => expect(await terminal.text()).toContain("this file, in this conversation"))
    await terminal.answer("a")
    await eventually(async () => expect(await terminal.text()).toContain("│ b.txt"))
    await terminal.answer("n")
    expect(await terminal.exit()).toBe(0)
    expect(await terminal.text()).toContain("verdict allow_once")
    expect([box.read("a.txt"), box.read("b.txt")]).toEqual(["newer\n", undefined])
  })

  it.each(["pretty", "text"])("keys typed before the question do not answer it (%s)", async (format) => {
    const { box, terminal } = start([say("thinking\n"), { wait: 300 }, ...change], ["--format", format])
    await terminal.answer("y\ry", "thinking")
    await terminal.answer("n")
    expect([await terminal.exit(), box.read("a.txt")]).toEqual([0, "same\nold\n"])
  })

  it("shows the input and the text of a tool that has neither a command nor a diff", async () => {
    const content = [{ type: "content", content: { type: "text", text: "Tidy up\x1b[2J" } }]
    const toolCall = { toolCallId: "t", title: "query", kind: "other", rawInput: { sql: "DROP TABLE users" }, content }
    const { terminal } = start([{ ask: { toolCall } }])
    await terminal.answer("n")
    expect(await terminal.exit()).toBe(0)
    expect(await terminal.text()).toContain('│   sql: "DROP TABLE users"\n│\n│ Tidy up␛[2J\n')
  })

  it("keeps what the user saves while the question is open", async () => {
    const { box, terminal } = start(change, ["--protocol", "1"])
    await terminal.shows(listening)
    box.write("a.txt", "mine\n")
    terminal.type("y")
    await terminal.exit()
    expect([box.read("a.txt"), await terminal.text()]).toEqual([
      "mine\n",
      expect.stringContaining("✗ failed: write a.txt"),
    ])
  })

  it("asks on stderr while stdout is redirected", async () => {
    const { box, terminal } = start(change, ["--format", "json"], { redirect: "> ../out" })
    await terminal.answer("y")
    expect(await terminal.exit()).toBe(0)
    expect(jsonLines(box.read("../out") ?? "")).toContainEqual(
      expect.objectContaining({ type: "permission", by: "person" }),
    )
  })

  it("a reason cancels the turn and becomes the next prompt, with other questions waiting too", async () => {
    const both = { together: { steps: [edit("a.txt"), edit("b.txt")] } }
    const { box, terminal } = start({ turns: [[both, { hang: true }], [say("heard: {{prompt}}")]] })
    await terminal.answer("r")
    await terminal.answer("Use tabs\r", "What should it do instead?")
    expect(await terminal.exit()).toBe(0)
    expect(await terminal.text()).toMatch(/heard: I rejected this: edit [ab].txt\n\nUse tabs/)
    expect([box.read("a.txt"), box.read("b.txt")]).toEqual(["same\nold\n", undefined])
  })

  it("asks one thing at a time, and holds other output back meanwhile", async () => {
    const chatter = { repeat: { times: 1, steps: [{ wait: 150 }, say("chatter")] } }
    const { terminal } = start([
      { together: { steps: [{ run: { command: "first" } }, { run: { command: "second" } }, chatter] } },
      say("done"),
    ])
    await terminal.shows(listening)
    expect(await terminal.text()).not.toMatch(/second|chatter/)
    terminal.type("n")
    await terminal.answer("n", /Rejected[^]*\$ second[^]*Press a key/)
    expect(await terminal.exit()).toBe(0)
    expect(await terminal.text()).toContain("chatter")
  })

  it("a question that is withdrawn goes away", async () => {
    const options = [{ optionId: "yes", name: "Yes", kind: "allow_once" }]
    const params = { sessionId: "{{sessionId}}", title: "Launch", options }
    const { box, terminal } = start({
      verify: false,
      prompt: [
        { send: { id: "q", method: "session/request_permission", params } },
        { wait: 1000 },
        { notify: { method: "$/cancel_request", params: { requestId: "q" } } },
        { wait: 100 },
      ],
    })
    await terminal.shows("wants to")
    expect(await terminal.exit()).toBe(0)
    expect(await terminal.text()).toContain("withdrawn: Launch")
    expect(await terminal.text()).not.toMatch(/wants to|Reject/)
    expect(box.survivors()).toEqual([])
  })

  it("Ctrl-C at a question cancels the turn", async () => {
    const { box, terminal } = start(change, ["--record", "log"])
    await terminal.answer(keys.ctrlC)
    expect([await terminal.exit(), box.read("a.txt")]).toEqual([130, "same\nold\n"])
    expect(box.sent("log")).toContainEqual(expect.objectContaining({ method: "session/cancel" }))
    expect(await terminal.text()).not.toContain("verdict")
  })

  it("restores the terminal when the deadline passes at a question", async () => {
    const { terminal } = start(change, ["--timeout", "2"])
    await terminal.shows("wants to")
    expect(await terminal.exit()).toBe(3)
  })

  it("hides nothing of a command, a diff or a path", async () => {
    const command = "echo safe\u202e\u200b\x1b[2K\r\nrm -r src"
    const { terminal } = start([{ run: { command } }, edit("../out.txt", "-- a\n++ b\u2066\n")])
    await terminal.shows("│ $ echo safe<U+202E><U+200B>␛[2K␍\n│ > rm -r src\n")
    await terminal.answer("n")
    await terminal.answer("n", /outside the workspace[^]*1 \+ -- a\n│ 2 \+ \+\+ b<U\+2066>[^]*Press a key/)
    expect(await terminal.exit()).toBe(0)
  })

  it("fits a small window, with all of a long diff and wide characters, and obeys NO_COLOR", async () => {
    const box = new Sandbox()
    box.env.NO_COLOR = "1"
    const lines = Array.from({ length: 40 }, (_, n) => `line ${n} 日本語日本語日本語日本語日本語\n`).join("")
    const steps = [say("語".repeat(40)), say(" and some words ".repeat(6)), edit("a.txt", lines)]
    const { terminal } = start(steps, [], { cols: 30, rows: 12 }, box)
    await terminal.answer("y", "The start is above")
    expect(await terminal.exit()).toBe(0)
    const text = await terminal.text()
    expect(text).not.toContain("⏎")
    expect([text.match(/line \d+/g)?.length, text.match(/語/g)?.length]).toEqual([40, 40 + 40 * 5])
    expect(terminal.raw.split("\x1b").filter((code) => /^\[[\d;]*m/.test(code))).toEqual([])
  })

  it("pages a tall diff, with its file and counts beside the choices, and keeps all of it afterwards", async () => {
    const lines = Array.from({ length: 300 }, (_, n) => `line ${n}\n`).join("")
    const { terminal } = start([edit("a.txt", lines), say("verdict {{result}}")], [], { rows: 24 })
    await terminal.shows(/wants to edit[^]*\+ line 0\n[^]*\d+ more lines.*\n│ edit a.txt {2}\+300 -2\n[^]*Press a key/)
    terminal.type(" ")
    await terminal.shows("+ line 20\n")
    expect(await terminal.text()).not.toContain("+ line 0\n")
    await terminal.answer("G", "more lines")
    await terminal.answer("y", /line 299\n├─ The end.*\n│ edit a.txt/)
    expect(await terminal.exit()).toBe(0)
    expect((await terminal.text()).match(/\+ line \d+/g)).toHaveLength(300)
  })

  it("marks the words that differ, and keeps the scope of always whole in a narrow window", async () => {
    const box = new Sandbox()
    box.write("b.txt", "const limit = 10 // at most\n")
    const { terminal } = start([edit("b.txt", "const limit = 25 // at most\n")], [], { cols: 40 }, box)
    await terminal.shows(/a {2}Always allow · this file, in\n│ +this conversation\n/)
    expect(terminal.raw).toContain("+ const limit = \x1b[7m25\x1b[27m // at most")
    await terminal.answer("n")
    await terminal.exit()
  })

  it("offers the agents that are installed when none is named", async () => {
    const box = new Sandbox()
    box.agent([say("from goose")], { name: "goose-sim" })
    box.program("goose", "exec goose-sim")
    const terminal = new Terminal(box, ["run", "go"])
    await terminal.answer("1", /Which agent[^]*1 {2}goose[^]*2 {2}demo/)
    expect([await terminal.exit(), await terminal.text()]).toEqual([0, expect.stringContaining("from goose")])
  })

  it("shows work as live rows, which leave nothing behind", async () => {
    const plan = { plan: [{ content: "Look", status: "in_progress" }] }
    const { terminal } = start([plan, { tool: { title: "Search", steps: [{ hang: true }] } }])
    await terminal.answer(keys.ctrlC, /[⠀-⣿] Search\n\n\[>\] Look\n\n[⠀-⣿] Working/)
    expect(await terminal.exit()).toBe(130)
    await eventually(async () => expect(await terminal.text()).not.toMatch(/[⠀-⣿]/))
  })

  it("text for a terminal is neutralised", async () => {
    const { terminal } = start([say("a\x1b[2Jb")], ["--format", "text"])
    await terminal.exit()
    expect(await terminal.text()).toBe("a␛[2Jb")
  })

  it("fills in a form, checks it, and lets the user review it", async () => {
    const fields = {
      age: { type: "integer", minimum: 1 },
      tags: { type: "array", items: { type: "string", enum: ["a", "b"] } },
      ok: { type: "boolean" },
    }
    const { terminal } = start([{ elicit: { message: "About you", fields, required: ["age"] } }, say("got {{result}}")])
    await terminal.answer("y")
    await terminal.answer("x\r", "╭ age")
    await terminal.answer("7\r", "This must be a number")
    await terminal.answer(`${keys.down} \r`, "Space marks")
    await terminal.answer("n", "╭ ok")
    await terminal.answer("y", "│ age: 7\n│ tags: b\n│ ok: false")
    expect(await terminal.exit()).toBe(0)
    expect(await terminal.text()).toContain('got {"age":7,"tags":["b"],"ok":false}')
  })

  it("shows the whole address of a page, and Ctrl-C dismisses it", async () => {
    const { terminal } = start([{ elicit: { message: "Sign in", url: "https://example.com/a?b=c" } }, { hang: true }])
    await terminal.shows("│ https://example.com/a?b=c")
    await terminal.answer(keys.ctrlC)
    expect(await terminal.exit()).toBe(130)
  })

  it("login offers the methods, and lends the terminal to one that needs it", async () => {
    const box = new Sandbox()
    const authMethods = [{ id: "key" }, { id: "device", terminal: { args: ["--login"] } }]
    const before = 'if [ "$1" = --login ]; then printf "Code: "; read -r code; test "$code" = 42; exit; fi'
    const terminal = new Terminal(box, ["login", "--agent", box.agent({ authMethods }, { before })])
    await terminal.answer("2")
    await terminal.answer("42\r", "Code:")
    expect(await terminal.exit()).toBe(0)
    expect(await terminal.text()).toContain("Logged in with device.")
  })
})
