import { Transport } from "@acp-effect/core"
import { type Cause, Effect, Queue, Sink, Stream } from "effect"
import type { Random } from "./random.ts"

/** What the agent wrote, in order: the model that deliveries are compared with. */
export interface Written {
  /** Unique, and recoverable from the event. */
  readonly key: string
  readonly kind: "chunk" | "snapshot" | "permission" | "notification" | "response"
  readonly sessionId?: string
}

export const ticks = (count: number) => Effect.replicateEffect(Effect.yieldNow, count, { discard: true })

/**
 * A single-threaded agent behind pipes that hold one write: while it is blocked in a write it reads nothing, which is
 * what deadlocks a client that stops reading at the wrong time.
 */
export const blockingPeer = Effect.fnUntraced(function* (random: Random, steps: number) {
  const toClient = yield* Queue.bounded<Uint8Array, Cause.Done>(1)
  const toAgent = yield* Queue.bounded<Uint8Array, Cause.Done>(1)
  const bytes = Transport.fromBytes({
    input: Stream.fromQueue(toClient),
    output: Sink.forEach((chunk: Uint8Array) => Queue.offer(toAgent, chunk)).pipe(Sink.ensuring(Queue.end(toAgent))),
  })
  const state = { written: [] as Array<Written>, answers: [] as Array<string>, pulled: 0, largestRead: 0, stop: false }
  const transport: Transport.Transport = {
    send: bytes.send,
    incoming: (limits) =>
      Stream.mapArray(bytes.incoming(limits), (lines) => {
        state.pulled += lines.length
        state.largestRead = Math.max(state.largestRead, lines.length)
        return lines
      }),
  }

  let unsent = ""
  const write = (entry: Written | undefined, message: object) => {
    if (entry) state.written.push(entry)
    unsent += `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`
  }
  const flush = Effect.gen(function* () {
    const all = new TextEncoder().encode(unsent)
    unsent = ""
    for (let at = 0; at < all.length;) {
      const end = at + 1 + random.below(random.pick([40, 400, 4000]))
      yield* Queue.offer(toClient, all.subarray(at, end))
      at = end
    }
  })

  const owed: Array<{ id: number; method: string }> = []
  const read = (chunks: ReadonlyArray<Uint8Array>) => {
    for (const chunk of chunks)
      for (const line of new TextDecoder().decode(chunk).trimEnd().split("\n")) {
        const { id, method } = JSON.parse(line)
        if (method === undefined) state.answers.push(id)
        else if (id !== undefined) owed.push({ id, method })
      }
  }
  const respond = () => {
    const [{ id, method }] = owed.splice(random.below(owed.length), 1) as [{ id: number; method: string }]
    write(method === "_send" ? { key: `r${id}`, kind: "response" } : undefined, { id, result: { id } })
  }

  const emit = (n: number) => {
    const sessionId = random.pick(["a", "a", "a", "b"])
    const update = (entry: Written, update: object) =>
      write({ ...entry, sessionId }, { method: "session/update", params: { sessionId, update } })
    const roll = random.below(20)
    if (roll < 14)
      update(
        { key: `é${n}`, kind: "chunk" },
        { sessionUpdate: "agent_message_chunk", content: { type: "text", text: `é${n},` } },
      )
    else if (roll < 17)
      update({ key: `m${n}`, kind: "snapshot" }, { sessionUpdate: "current_mode_update", currentModeId: `m${n}` })
    else if (roll < 18) write({ key: `_n${n}`, kind: "notification" }, { method: `_n${n}`, params: {} })
    else {
      const params = {
        sessionId,
        toolCall: { toolCallId: "t" },
        options: [{ optionId: "y", name: "y", kind: "allow_once" }],
      }
      write({ key: `p${n}`, kind: "permission" }, { id: `p${n}`, method: "session/request_permission", params })
    }
  }

  const run = Effect.gen(function* () {
    for (let n = 0; n < steps && !state.stop; n++) {
      emit(n)
      if (owed.length > 0 && random.chance(0.1)) respond()
      if (random.chance(0.7)) continue
      yield* flush
      read(yield* Queue.clear(toAgent))
      yield* ticks(random.pick([0, 0, 1]))
    }
    while (!state.stop) {
      while (owed.length > 0) respond()
      yield* flush
      yield* ticks(1)
      read(yield* Queue.clear(toAgent))
    }
    yield* flush
    yield* Queue.end(toClient)
    yield* Stream.runForEachArray(Stream.fromQueue(toAgent), (chunks) => Effect.sync(() => read(chunks)))
  })
  return { transport, state, run }
})
