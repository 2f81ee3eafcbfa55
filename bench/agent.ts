/**
 * An agent that costs as little as it can, so that the client is what is measured. Its argument is the protocol version.
 * A prompt says "COUNT SIZE [mixed | wide | markdown]" or "COUNT 0 turns | questions". The id of a session to load is its number of turns.
 */
import { once } from "node:events"
import { mark, questions, state, type Step, turn } from "./turn.ts"

const version = process.argv[2] === "2" ? 2 : 1

const write = async (text: string) => void (process.stdout.write(text) || (await once(process.stdout, "drain")))
const reply = (id: unknown, result: object) => write(`${JSON.stringify({ jsonrpc: "2.0", id, result })}\n`)

const prose: Record<string, (n: number) => string> = {
  wide: (n) => `word ${n} 漢字の行と🙂${n % 8 === 7 ? "\n" : ""}`,
  markdown: (n) => [`\n\n## word ${n}\n\n`, `- **word ${n}** `, `and \`word ${n}\`\n`, `- *word ${n}*`][n % 4]!,
}

const flood = async (sessionId: string, count: number, size: number, kind = "") => {
  const mixed = kind === "mixed"
  const frame = (n: number) => {
    const content = { type: "text", text: (prose[kind]?.(n) ?? `word ${n} `).padEnd(size, "x") }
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

const frameOf = (sessionId: string, step: Step) => {
  const call =
    "update" in step
      ? { method: "session/update", params: { sessionId, ...step } }
      : { id: sessionId, method: "session/request_permission", params: { sessionId, ...step.asks } }
  return `${JSON.stringify({ jsonrpc: "2.0", ...call })}\n`
}

/** A session has one question open at a time, which goes by its id. */
const answered = new Map<unknown, (answer: Message["result"]) => void>()

const play = async (sessionId: string, steps: ReadonlyArray<Step>, count: number) => {
  // What comes up to a question is written together.
  const runs = [""]
  for (const step of steps) {
    runs[runs.length - 1] += frameOf(sessionId, step)
    if ("asks" in step) runs.push("")
  }
  for (let n = 0; n < count; n++)
    for (const [at, run] of runs.entries()) {
      const answer = at < runs.length - 1 && new Promise<Message["result"]>((done) => answered.set(sessionId, done))
      await write(run.replaceAll(mark, `${n}`))
      if (answer && (await answer)?.outcome.optionId !== "once") throw new Error("The client did not allow it")
    }
}

let sessions = 0
let floods: Promise<unknown> = Promise.resolve()

interface Message {
  readonly id?: unknown
  readonly method?: string
  readonly params: { readonly sessionId: string; readonly prompt: readonly [{ readonly text: string }] }
  readonly result?: { readonly outcome: { readonly optionId?: string } }
}

const prompted = async (id: unknown, { sessionId, prompt }: Message["params"]) => {
  const [count, size, kind] = prompt[0].text.split(" ")
  if (version === 2) {
    await reply(id, { messageId: "prompt" })
    const echo = { update: { sessionUpdate: "user_message", messageId: "prompt", content: prompt } }
    await play(sessionId, [echo, state("running")], 1)
  }
  await (floods =
    kind === "turns" || kind === "questions"
      ? play(sessionId, { turns: turn, questions }[kind](version, process.cwd()), Number(count))
      : flood(sessionId, Number(count), Number(size), kind))
  const end = { stopReason: "end_turn" }
  return version === 1 ? reply(id, end) : play(sessionId, [state("idle", end)], 1)
}

const greeting = {
  1: { protocolVersion: 1, agentCapabilities: { loadSession: true } },
  2: { protocolVersion: 2, info: { name: "bench", version: "1" }, capabilities: { session: {} } },
}

const handle = async ({ id, method, params, result }: Message) => {
  if (id === undefined) return
  if (method === undefined) return answered.get(id)?.(result)
  if (method === "initialize") return reply(id, greeting[version])
  if (method === "session/new") return reply(id, { sessionId: `session-${++sessions}` })
  if (method === "session/prompt") return prompted(id, params)
  if (method === "session/load" || method === "session/resume") {
    const history = turn(version, process.cwd()).filter((step) => "update" in step)
    await play(params.sessionId, history, Number(params.sessionId))
    if (version === 2) await play(params.sessionId, [{ update: { sessionUpdate: "replay_complete" } }], 1)
  }
  // Its answer comes after all the updates under way.
  if (method === "_after") await floods
  return reply(id, {})
}

let rest = ""
process.stdout.setMaxListeners(0)
process.stdin.setEncoding("utf8").on("data", (text: string) => {
  const lines = (rest + text).split("\n")
  rest = lines.pop()!
  for (const line of lines) void handle(JSON.parse(line))
})
