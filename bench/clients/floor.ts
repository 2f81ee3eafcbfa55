/** The least that any client must do: split lines and parse them. No validation, no order, no bounds. */
import { spawn } from "node:child_process"
import { agent, allowed, allTallied, finish, job, prompt, start, tally } from "./job.ts"

const child = spawn(agent.command, agent.args, { stdio: ["pipe", "pipe", "inherit"] })
const waiting = new Map<number, (result: { sessionId?: string }) => void>()
let nextId = 0
const send = (message: object) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`)
const request = (method: string, params: object) =>
  new Promise<{ sessionId?: string }>((resolve) => {
    waiting.set(nextId, resolve)
    send({ id: nextId++, method, params })
  })

let rest = ""
child.stdout.setEncoding("utf8").on("data", (text: string) => {
  const lines = text.split("\n")
  lines[0] = rest + lines[0]
  rest = lines.pop()!
  for (const line of lines) {
    const { id, method, result } = JSON.parse(line)
    if (id === undefined) tally()
    else if (method !== undefined) send({ id, result: allowed })
    else {
      waiting.get(id)?.(result)
      waiting.delete(id)
    }
  }
})

await request("initialize", {})
const sessions = await Promise.all(Array.from({ length: job.sessions }, () => request("session/new", {})))
start()
if (job.work === "history") await request("session/load", { sessionId: `${job.count}` })
else if (job.work !== "roundTrips")
  await Promise.all(sessions.map(({ sessionId }) => request("session/prompt", { sessionId, prompt })))
else
  for (let n = 0; n < job.count; n++)
    await request("session/set_mode", { sessionId: "session-1", modeId: "plan" }).then(tally)
await allTallied
finish()
child.stdin.end()
