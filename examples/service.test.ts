import { Family, Schemas, SessionState, Watcher } from "@acp-effect/core"
import { expect, it } from "@effect/vitest"
import { Schema } from "effect"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { mkdtempSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { createInterface } from "node:readline"
import { Readable } from "node:stream"
import { onTestFinished, vi } from "vitest"

const decode = Schema.decodeUnknownSync(Schema.fromJsonString(Schema.toCodecJson(Schemas.Sighting)))

/** What the agent has said by the end of the turn, as a browser would work it out. */
const follow = async ({ body }: Response) => {
  let family = Family.make("")
  for await (const line of createInterface({ input: Readable.from(body!) })) {
    const item = line.startsWith("data: ") ? decode(line.slice(6)) : undefined
    if (item?._tag === "TurnEnded") break
    if (item) family = Watcher.fold(family, item)
  }
  return SessionState.textSince(Family.root(family), 0).text
}

it("7 takes a task, streams it to two watchers, holds its edit, and has it reviewed", async () => {
  const cwd = mkdtempSync(join(tmpdir(), "service-"))
  const args = ["--conditions=acp-effect-source", join(import.meta.dirname, "7-service.ts")]
  const service = spawn(process.execPath, args, { cwd, env: { PORT: "0" }, stdio: ["ignore", "pipe", "inherit"] })
  onTestFinished(() => (service.kill("SIGKILL"), rmSync(cwd, { recursive: true })))
  const base = /http:\S+/.exec(String(await once(service.stdout, "data")))?.[0]
  const get = async (path: string) => (await fetch(`${base}${path}`)).json()
  const post = async (path: string, body: unknown) => {
    const headers = { "content-type": "application/json" }
    return (await fetch(`${base}${path}`, { method: "POST", headers, body: JSON.stringify(body) })).json()
  }

  const id = await post("/tasks", "Do ticket 7")
  const early = follow(await fetch(`${base}/tasks/${id}/events`))
  await vi.waitFor(async () => expect(await get("/requests")).toHaveLength(1), { timeout: 20_000 })
  const late = follow(await fetch(`${base}/tasks/${id}/events`))
  const [request] = await get("/requests")
  expect(request.diffs[0].text).toContain("+beta")
  expect(await post(`/requests/${request.id}`, "allow")).toBe(true)

  const said = "Ticket 7: notes.txt should say beta.\n\nDone."
  expect(await Promise.all([early, late])).toEqual([said, said])
  expect(readFileSync(join(cwd, "notes.txt"), "utf8")).toBe("beta\n")
  expect(await get(`/tasks/${id}/review`)).toEqual({ approved: true, remarks: "It does what was asked." })
})
