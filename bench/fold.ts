/** What the fold costs for each update, reader included, and what it holds over ten million chunks. */
import { Change, type Protocol, SessionState } from "@acp-effect/core"
import { header, inTurn, median, row } from "./measure.ts"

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

export const fold = () => {
  const unlimited = SessionState.make({ items: Infinity, size: Infinity })
  header("Fold, for each update", "10,000 held", "100,000 held")
  for (const version of [1, 2] as const)
    for (const [name, at] of Object.entries(workloads)) {
      const sessions = [10_000, 100_000].map((items) => run(version, unlimited, 0, items * STEPS, at).state)
      const measure = (state: SessionState.SessionState) => () => {
        const next = run(version, state, SessionState.position(state) * STEPS, 100 * STEPS, at)
        state = next.state
        return next.nanos
      }
      row(`v${version} ${name}`, ...inTurn(41, sessions.map(measure)).map((nanos) => `${Math.round(median(nanos))} ns`))
    }
}

export const foldMemory = () => {
  const streams: Record<string, Workload> = {
    "one message": (index) => chunk(`${index} words `, "m"),
    "one message, two-byte text": (index) => chunk(`${index} 単語 `, "m"),
    "messages of 200 chunks, two-byte text": (index) => chunk(`${index} 単語 `, `m${Math.floor(index / 200)}`),
    "the same, then one message": (index) => chunk(`${index} 単語 `, `m${Math.floor(Math.min(index, 3e6) / 200)}`),
  }
  header("Heap after each million chunks", "MiB")
  for (const [name, at] of Object.entries(streams)) {
    let state = SessionState.make()
    const heap = Array.from({ length: 10 }, (_, step) => {
      // Short runs, because each one keeps the state that it started from alive.
      for (let start = step * 1e6; start < (step + 1) * 1e6; start += 1000) state = run(2, state, start, 1000, at).state
      globalThis.gc?.()
      return Math.round(process.memoryUsage().heapUsed / 2 ** 20)
    })
    row(name, heap.join(" "))
  }
}
