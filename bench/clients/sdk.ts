/** The official SDK's v1 client. */
import { spawn } from "node:child_process"
import { Readable, Writable } from "node:stream"
import { setImmediate, setTimeout } from "node:timers/promises"
import * as acp from "@agentclientprotocol/sdk"
import { agent, allowed, cwd, finish, job, prompt, report, stallMillis, start, tally } from "./job.ts"

const child = spawn(agent.command, agent.args, { stdio: ["pipe", "pipe", "inherit"] })
const stream = acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout) as ReadableStream<Uint8Array>)
const queued = job.work === "stalled" || job.work === "awaiting"
const app = acp.client({ name: "bench" }).onRequest("session/request_permission", () => allowed)

await (queued ? app : app.onNotification("session/update", tally)).connectWith(stream, async (peer) => {
  await peer.request("initialize", { protocolVersion: 1 })
  if (queued) {
    // Its handlers are never awaited, so its session queue is the only way to consume in order.
    const session = await peer.buildSession("/").start()
    start()
    const turn = session.prompt(prompt)
    await (job.work === "stalled" ? Promise.all([turn, setTimeout(stallMillis)]) : peer.request("_after", {}))
    // Only its memory is compared, which has peaked by now. Draining this many takes it minutes.
    return report()
  }
  const open = () => peer.request("session/new", { cwd: "/", mcpServers: [] })
  const sessions = await Promise.all(Array.from({ length: job.sessions }, open))
  start()
  if (job.work === "history") await peer.request("session/load", { sessionId: `${job.count}`, cwd, mcpServers: [] })
  else if (job.work !== "roundTrips")
    await Promise.all(sessions.map(({ sessionId }) => peer.request("session/prompt", { sessionId, prompt })))
  else
    for (let n = 0; n < job.count; n++)
      await peer.request("session/set_mode", { sessionId: "session-1", modeId: "plan" }).then(tally)
  await setImmediate()
  finish()
})
child.stdin.end()
