/** A v1 agent that costs as little as it can, so that the client is what is measured. A prompt says "COUNT SIZE [mixed]". */
import { once } from "node:events"

const write = async (text: string) => void (process.stdout.write(text) || (await once(process.stdout, "drain")))
const reply = (id: unknown, result: object) => write(`${JSON.stringify({ jsonrpc: "2.0", id, result })}\n`)

const flood = async (sessionId: string, count: number, size: number, mixed: boolean) => {
  const frame = (n: number) => {
    const content = { type: "text", text: `word ${n} `.padEnd(size, "x") }
    const others = [
      { sessionUpdate: "agent_thought_chunk", content },
      { sessionUpdate: "tool_call_update", toolCallId: `call-${n >> 4}`, status: "in_progress" },
      { sessionUpdate: "usage_update", used: n, size: 200_000 },
    ]
    const params = { sessionId, update: (mixed && others[n % 4]) || { sessionUpdate: "agent_message_chunk", content } }
    return `${JSON.stringify({ jsonrpc: "2.0", method: "session/update", params })}\n`
  }
  const perWrite = size > 1000 ? 1 : Math.min(count, 250)
  const blocks = Array.from({ length: size > 1000 ? 1 : Math.min(count / perWrite, 400) }, (_, block) =>
    Buffer.from(Array.from({ length: perWrite }, (_, n) => frame(block * perWrite + n)).join("")),
  )
  for (let sent = 0; sent < count; sent += perWrite)
    await new Promise((written) => process.stdout.write(blocks[(sent / perWrite) % blocks.length]!, written))
}

let sessions = 0
let floods: Promise<unknown> = Promise.resolve()

interface Message {
  readonly id?: unknown
  readonly method: string
  readonly params: { readonly sessionId: string; readonly prompt: readonly [{ readonly text: string }] }
}

const handle = async ({ id, method, params }: Message) => {
  if (id === undefined) return
  if (method === "initialize") return reply(id, { protocolVersion: 1, agentCapabilities: {} })
  if (method === "session/new") return reply(id, { sessionId: `session-${++sessions}` })
  // Its answer comes after all the updates under way.
  if (method === "_after") await floods
  if (method !== "session/prompt") return reply(id, {})
  const [count, size, mixed] = params.prompt[0].text.split(" ")
  await (floods = flood(params.sessionId, Number(count), Number(size), mixed === "mixed"))
  return reply(id, { stopReason: "end_turn" })
}

let rest = ""
process.stdout.setMaxListeners(0)
process.stdin.setEncoding("utf8").on("data", (text: string) => {
  const lines = (rest + text).split("\n")
  rest = lines.pop()!
  for (const line of lines) void handle(JSON.parse(line))
})
