/** The files in `fixtures/released` were written or read by version 0.1.0, in a folder called /workspace. Never edit them. */
import { expect, it } from "@effect/vitest"
import { createHash } from "node:crypto"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { jsonLines, Sandbox } from "./harness.ts"

const sha256 = (text: string) => createHash("sha256").update(text).digest("hex")

const setUp = () => {
  const box = new Sandbox()
  const restore = (name: string, path = name) =>
    box.write(
      path,
      readFileSync(join(import.meta.dirname, "fixtures/released", name), "utf8").replaceAll("/workspace", box.cwd),
    )
  restore("config.json", "../home/.config/acpe/config.json")
  restore("scenario.json")
  return { box, restore }
}

const state = "../home/.local/state/acpe"
const worked = "Edited. \n\nNot pushed. You said edit in the mode plan.\n"

it("the config chooses the agent and its mode, and the scenario plays", async () =>
  expect(await setUp().box.acpe("run", "hello")).toEqual({
    code: 0,
    stdout: "You said hello in the mode plan.\n",
    stderr: "",
  }))

it("the policy allows and denies", async () => {
  const { box, restore } = setUp()
  const ended = await box.acpe("run", "--policy", restore("policy.json"), "edit")
  expect(ended).toEqual({ code: 0, stdout: worked, stderr: expect.stringContaining("rule: no pushing") })
})

it("the trust in a project's config holds", async () => {
  const { box, restore } = setUp()
  const project = restore("project.json", ".acpe.json")
  expect((await box.acpe("run", "edit")).code).toBe(5)
  restore("trust.json", `${state}/trust/${sha256(project)}.json`)
  expect(await box.acpe("run", "edit")).toMatchObject({ code: 0, stdout: worked })
})

it("the saved session opens whole, and keeps its turns when it goes on", async () => {
  const { box, restore } = setUp()
  const file = restore(
    "session.json",
    `${state}/sessions/${sha256(JSON.stringify([box.cwd, "work"])).slice(0, 32)}.json`,
  )
  const { turns } = JSON.parse(readFileSync(file, "utf8")) as { turns: ReadonlyArray<object> }
  const shown = async () => jsonLines((await box.acpe("sessions", "show", "work", "--format", "json")).stdout)
  expect(await shown()).toMatchObject([{ name: "work", agent: "mine", sessionId: "session-1", turnCount: 2, turns }])
  expect(await box.acpe("run", "--session", "work", "more")).toMatchObject({ code: 0, stderr: "" })
  expect(await shown()).toMatchObject([{ sessionId: "session-1", turnCount: 3, turns: [...turns, { prompt: "more" }] }])
})

it.each(["v1.ndjson", "v2.ndjson"])("the recording %s replays", async (name) => {
  const { box, restore } = setUp()
  restore(name)
  const ended = await box.acpe(
    "run",
    "--agent",
    `acpe sim --replay ${name}`,
    "--policy",
    restore("policy.json"),
    "anything",
  )
  expect(ended).toMatchObject({ code: 0, stdout: worked })
})
