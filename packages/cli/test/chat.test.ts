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
    on("fail", { fail: "Overloaded" }),
    on("crash", { exit: 9 }),
    on("later", { afterwards: { steps: [{ wait: 300 }, say("an afterthought\n")] } }),
    say("{{number}}:{{config.model}}:{{config.mode}}:[{{prompt}}]"),
  ],
}

const atPrompt = /\n› ?\n.*\/help$/

const start = async (box = new Sandbox()) => {
  const terminal = new Terminal(box, ["chat", "--agent", box.agent(scenario)])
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

  it("outlives a failed turn, but not the agent", async () => {
    const { terminal, send } = await start()
    await send("fail\r", "Overloaded")
    terminal.type("crash\r")
    expect(await terminal.exit()).toBe(1)
    expect((await terminal.text()).match(/exited with code 9/g)).toHaveLength(1)
  })
})
