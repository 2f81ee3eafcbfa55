/**
 * Prints what the fold costs per update, reader included. With `memory`, prints the heap over ten million chunks:
 *
 *     node --conditions=acp-effect-source --expose-gc --max-old-space-size=96 bench/fold.ts memory
 */
import { Change, type Protocol, SessionState } from "@acp-effect/core"

type Workload = (index: number) => Protocol.SessionUpdate

const run = (
  version: Protocol.Version,
  from: SessionState.SessionState,
  start: number,
  count: number,
  at: Workload,
) => {
  const { update } = Change.reader(version)
  let state = from
  const began = performance.now()
  for (let index = start; index < start + count; index++) state = SessionState.apply(state, update(state, at(index)))
  return { state, nanos: ((performance.now() - began) * 1e6) / count }
}

const chunk = (text: string, messageId: string | null): Protocol.SessionUpdate => ({
  sessionUpdate: "agent_message_chunk",
  messageId,
  content: { type: "text", text },
})

const STEPS = 4

/** Each workload makes one timeline item in four updates. */
const workloads: Record<string, Workload> = {
  messages: (index) => chunk("a few words ", `m${Math.floor(index / STEPS)}`),
  "tool calls": (index) => ({
    sessionUpdate: "tool_call_update",
    toolCallId: `t${Math.floor(index / STEPS)}`,
    ...[
      { title: "Read a file", kind: "read" as const },
      { rawInput: { path: "/a/b.ts" }, locations: [{ path: "/a/b.ts" }] },
      { status: "in_progress" as const },
      { status: "completed" as const, rawOutput: "done" },
    ][index % STEPS],
  }),
}

const median = (measure: () => number) =>
  Math.round(Array.from({ length: 21 }, measure).sort((a, b) => a - b)[10] ?? NaN)

const time = () => {
  const unlimited = SessionState.make({ items: Infinity, size: Infinity })
  for (const version of [1, 2] as const) {
    for (const [name, at] of Object.entries(workloads)) {
      const sessions = [10_000, 100_000].map((items) => run(version, unlimited, 0, items * STEPS, at).state)
      const results = sessions.map((state) => {
        const held = SessionState.timeline(state).length
        return `${median(() => run(version, state, held * STEPS, 2000 * STEPS, at).nanos)} ns with ${held} held`
      })
      console.log(`v${version} ${name}, per update: ${results.join(", ")}`)
    }
    const piece = chunk("a few words ", version === 1 ? null : "m")
    console.log(
      `v${version} text chunk: ${median(() => run(version, SessionState.make(), 0, 500_000, () => piece).nanos)} ns`,
    )
  }
}

const memory = () => {
  const streams: Record<string, Workload> = {
    "one message": (index) => chunk(`${index} words `, "m"),
    "one message, two-byte text": (index) => chunk(`${index} 単語 `, "m"),
    "messages of 200 chunks, two-byte text": (index) => chunk(`${index} 単語 `, `m${Math.floor(index / 200)}`),
    "the same, then one message": (index) => chunk(`${index} 単語 `, `m${Math.floor(Math.min(index, 3e6) / 200)}`),
  }
  for (const [name, at] of Object.entries(streams)) {
    let state = SessionState.make()
    const heap = Array.from({ length: 10 }, (_, step) => {
      // Short runs, because each one keeps the state that it started from alive.
      for (let start = step * 1e6; start < (step + 1) * 1e6; start += 1000) state = run(2, state, start, 1000, at).state
      globalThis.gc?.()
      return Math.round(process.memoryUsage().heapUsed / 2 ** 20)
    })
    console.log(`${name}, heap in MiB after each million chunks: ${heap.join(" ")}`)
  }
}

if (process.argv[2] === "memory") memory()
else time()
