import { describe, expect, it } from "@effect/vitest"
import { edit, Sandbox, say } from "./harness.ts"
import { keys, noTerminal, Terminal } from "./terminal.ts"

const on = (prompt: string, ...steps: ReadonlyArray<unknown>) => ({ if: { prompt, steps } })

const scenario = {
  modes: ["ask", "plan"],
  configOptions: [{ id: "model", category: "model", value: "small", values: ["small", "large"] }],
  commands: [{ name: "review", description: "Review the changes" }],
  prompt: [
    on("hang", say("hanging"), { hang: true }),
    on("stubborn", { ignoreCancel: true }, say("hanging"), { hang: true }),
    on("edit", edit("a.txt")),
    on("slow", say("started"), { expect: { method: "session/prompt", params: { prompt: [{ text: "faster" }] } } }),
    on("pause", say("pausing"), { wait: 1500 }),
    on("fail", { fail: "Overloaded" }),
    on("crash", { exit: 9 }),
    on("later", { afterwards: { steps: [{ wait: 300 }, say("an afterthought\n")] } }),
    say("{{number}}:{{config.model}}:{{config.mode}}:[{{prompt}}]"),
  ],
}

const atPrompt = /\n› ?\n.*\/help$/

const start = async (box = new Sandbox(), flags: Array<string> = [], more = {}, options = {}) => {
  const terminal = new Terminal(
    box,
    ["chat", "--agent", box.agent({ ...scenario, ...more }, { name: "agent" }), ...flags],
    options,
  )
  await terminal.shows(atPrompt)
  /** Types at the prompt, and waits for the reply and the next prompt. */
  const send = async (typed: string, reply: string | RegExp) => {
    terminal.type(typed)
    await terminal.shows(reply)
    await terminal.shows(atPrompt)
  }
  return { box, terminal, send }
}

describe.skipIf(noTerminal)("chat", () => {
  it("holds many turns, with editing, pastes and a history that lasts", async () => {
    const { box, terminal, send } = await start()
    await send(`helo${keys.left}l\r`, "1:small:ask:[hello]")
    await send(`${keys.up} again\r`, "2:small:ask:[hello again]")
    await send("\x1b[200~one\r\ntwo\x1b[201~\r", "3:small:ask:[one\ntwo]")
    terminal.type(keys.ctrlD)
    expect(await terminal.exit()).toBe(0)
    expect(box.survivors()).toEqual([])

    const next = await start(box)
    await next.send(`${keys.up}${keys.up}\r`, "1:small:ask:[hello again]")
    next.terminal.type("/exit\r")
    expect(await next.terminal.exit()).toBe(0)
  })

  it("changes the model and the mode, and passes on the agent's commands", async () => {
    const { terminal, send } = await start()
    await send("/model huge\r", "it offers small, large")
    await send("/model large\r", "model: large")
    terminal.type("/model\r")
    await terminal.answer(keys.ctrlC)
    await terminal.shows("again to leave")
    terminal.type("/mode\r")
    await terminal.shows("2  plan")
    await send("2", "mode: plan")
    await send("/nonsense\r", "There is no command /nonsense")
    terminal.type("/rev")
    await terminal.shows("Review the changes")
    await send("\tall\r", "1:large:plan:[/review all]")
  })

  it("Ctrl-C cancels a turn, also at a question, and the chat goes on", async () => {
    const { box, terminal, send } = await start()
    terminal.type("hang\r")
    await terminal.answer(keys.ctrlC, "hanging")
    await terminal.answer("edit\r", /Cancelled[^]*again to leave/)
    await terminal.answer(keys.ctrlC)
    await terminal.shows(/Cancelled[^]*Cancelled[^]*again to leave/)
    await send("more\r", "3:small:ask:[more]")
    expect(box.read("a.txt")).toBeUndefined()
  })

  it("a second Ctrl-C leaves, without waiting for an agent that will not stop", async () => {
    const { box, terminal } = await start()
    terminal.type("stubborn\r")
    await terminal.answer(keys.ctrlC, "hanging")
    await terminal.answer(keys.ctrlC, "Cancelling")
    expect(await terminal.exit()).toBe(130)
    expect(box.survivors()).toEqual([])
  })

  it("Ctrl-C at the prompt clears it first", async () => {
    const { terminal } = await start()
    terminal.type(`draft${keys.ctrlC}`)
    await terminal.answer(keys.ctrlC, /\n› ?\n.*again to leave$/)
    expect(await terminal.exit()).toBe(130)
  })

  it("shows late output above what is being typed", async () => {
    const { terminal, send } = await start()
    await send("later\r", "[later]")
    terminal.type("draft")
    await terminal.shows(/an afterthought\n\n› draft\n/)
  })

  it("keeps what is typed before it has started", async () => {
    const box = new Sandbox()
    const terminal = new Terminal(box, ["chat", "--agent", box.agent(scenario)])
    terminal.type("do not wait\r")
    await terminal.shows("1:small:ask:[do not wait]")
  })

  it("shows what is typed during a turn, and queues it in version 1", async () => {
    const { terminal, send } = await start(undefined, ["--protocol", "1"])
    terminal.type("pause\r")
    await terminal.answer("next\rdra", "pausing")
    await terminal.shows(/ {2}queued: next\n› dra\n.*Esc interrupts$/)
    await terminal.shows(/1:small:ask:\[pause\][^]*2:small:ask:\[next\]/)
    await send("ft\r", "3:small:ask:[draft]")
  })

  it("inserts it in version 2, as part of the same turn", async () => {
    const { terminal, send } = await start(undefined, [], { whileBusy: "insert" })
    terminal.type("slow\r")
    await terminal.shows("started")
    await send("faster\r", /› faster[^]*Done/)
    expect((await terminal.text()).match(/Done/g)).toHaveLength(1)
  })

  it("Escape interrupts, and gives back what was queued", async () => {
    const { box, terminal } = await start(undefined, ["--protocol", "1", "--record", "log"])
    terminal.type("hang\r")
    await terminal.answer("edit\r", "hanging")
    await terminal.answer(keys.escape, "queued: edit")
    await terminal.shows(/Cancelled[^]*\n› edit\n.*\/help$/)
    terminal.type(`\x15${keys.ctrlD}`)
    expect(await terminal.exit()).toBe(0)
    expect(box.sent("log").filter(({ method }) => method === "session/prompt")).toHaveLength(1)
  })

  it("keeps a question away from a draft, until Tab", async () => {
    const { box, terminal } = await start()
    terminal.type("edit\rI sa")
    await terminal.answer("y", "The agent has a question")
    await terminal.answer("\t", "› I say\n")
    await terminal.answer("n")
    await terminal.shows(/Done[^]*› I say\n/)
    expect(box.read("a.txt")).toBeUndefined()
  })

  it("completes a path after @, and sends a link to it", async () => {
    const box = new Sandbox()
    box.write("src/deep/my parser.ts", "")
    box.write("src/main.ts", "")
    const { terminal, send } = await start(box, ["--record", "log"])
    terminal.type("see @pars")
    await terminal.answer("\tand @sr\tm", '@"src/deep/my parser.ts"')
    await send("\t@nobody\r", 'see @"src/deep/my parser.ts" and @src/main.ts @nobody')
    terminal.type(keys.ctrlD)
    await terminal.exit()
    const links = [{ uri: `file://${box.cwd}/src/deep/my%20parser.ts` }, { name: "src/main.ts" }]
    expect(box.sent("log").find(({ method }) => method === "session/prompt")).toMatchObject({
      params: { prompt: [{ type: "text" }, ...links] },
    })
  })

  it.each([[[]], [["--no-save"]]])(
    "/permissions changes the mode, and the conversation goes on (%j)",
    async (flags) => {
      const box = new Sandbox()
      const { terminal, send } = await start(box, ["-p", "read-only", ...flags], {
        stateFile: box.path("../state.json"),
      })
      await send("/model large\r", "model: large")
      await send("edit\r", "1:large:ask:[edit]")
      expect(box.read("a.txt")).toBeUndefined()
      await send("/permissions allow-edits\r", /allow-edits mode · \/help$/)
      await send("edit\r", "2:large:ask:[edit]")
      expect(box.read("a.txt")).toBe("new\n")
      terminal.type(keys.ctrlD)
      expect(await terminal.exit()).toBe(0)
    },
  )

  it("/permissions cannot lift the limit of an untrusted checkout", async () => {
    const box = new Sandbox()
    box.write(".acpe.json", { permissions: "review" })
    await (await start(box)).send("/permissions allow-all\r", "limits permissions to review")
  })

  it("begins with a recap when it is continued", async () => {
    const box = new Sandbox()
    const more = { stateFile: box.path("../state.json") }
    await box.acpe("run", "-a", box.agent({ ...scenario, ...more }, { name: "agent" }), "remember this")
    const { terminal, send } = await start(box, ["--continue"], more)
    expect(await terminal.text()).toMatch(/1 turn so far[^]*› remember this\n\n1:small:ask:\[remember this\]/)
    await send("more\r", "2:small:ask:[more]")
  })

  it("/help fits the window", async () => {
    const commands = Array.from({ length: 80 }, (_, n) => ({ name: `command-${n}`, description: "Does it" }))
    const { terminal, send } = await start(undefined, [], { commands }, { rows: 24 })
    await send("hello\r", "Done")
    await send("/help\r", "80 in all")
    const rows = (await terminal.text()).split("\n")
    expect(rows.length - rows.indexOf("› /help")).toBeLessThanOrEqual(24)
  })

  it("outlives a failed turn, but not the agent", async () => {
    const { terminal, send } = await start()
    await send("fail\r", "Overloaded")
    terminal.type("crash\r")
    expect(await terminal.exit()).toBe(1)
    expect((await terminal.text()).match(/exited with code 9/g)).toHaveLength(1)
  })
})
