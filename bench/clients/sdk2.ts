/** The official SDK's v2 client. */
import { spawn } from "node:child_process"
import { Readable, Writable } from "node:stream"
import * as acp from "@agentclientprotocol/sdk/experimental/v2"
import { agent, allowed, allTallied, cwd, finish, job, prompt, start, tally } from "./job.ts"

const child = spawn(agent.command, agent.args, { stdio: ["pipe", "pipe", "inherit"] })
const stream = acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout) as ReadableStream<Uint8Array>)

await acp
  .client({ name: "bench" })
  .onRequest("session/request_permission", () => allowed)
  .onNotification("session/update", tally)
  .connectWith(stream, async (peer) => {
    await peer.request("initialize", { protocolVersion: 2, info: { name: "bench", version: "1" } })
    const sessions = await Promise.all(Array.from({ length: job.sessions }, () => peer.request("session/new", { cwd })))
    start()
    if (job.work === "history")
      await peer.request("session/resume", { sessionId: `${job.count}`, cwd, replayFrom: { type: "start" } })
    else await Promise.all(sessions.map(({ sessionId }) => peer.request("session/prompt", { sessionId, prompt })))
    await allTallied
    finish()
  })
child.stdin.end()
