import type * as Cause from "effect/Cause"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Queue from "effect/Queue"
import * as Stream from "effect/Stream"
import { RpcError } from "../errors.ts"
import { at, type Fields, type Id, type Message } from "../json.ts"
import type { Script } from "../script.ts"
import type { Journal } from "./journal.ts"
import type { Store } from "./store.ts"

/** What all connections of one agent share. */
export interface World {
  readonly script: Script
  readonly store: Store
  readonly journal: Journal
  /** A whole number below `count`; always 0 without a seed. Each purpose has its own sequence. */
  readonly pick: (purpose: "order" | "bytes", count: number) => number
  frames: number
}

interface Outstanding {
  readonly label: string
  readonly method: string
  readonly params: Fields
  readonly answer: Deferred.Deferred<unknown, RpcError>
}

export type Write = Uint8Array | Effect.Effect<void>

const encoder = new TextEncoder()
const junk = ["[info] still thinking {busy}", '{"level":30,"msg":"tick"}', "", "42", "\x1b]0;agent\x07"]

export const frame = (message: Message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`

const join = (writes: ReadonlyArray<Write>) =>
  writes.reduce<Array<Write>>((joined, write) => {
    const last = joined.at(-1)
    if (!(last instanceof Uint8Array && write instanceof Uint8Array)) return [...joined, write]
    const both = new Uint8Array(last.length + write.length)
    both.set(last)
    both.set(write, last.length)
    return joined.with(-1, both)
  }, [])

/** The agent's end of one connection: what it writes, what it has asked, and how it ends. */
export class Link {
  version: 1 | 2
  /** The client's `initialize` params, and our result once there is one. */
  client: Fields = {}
  offered: unknown
  /** The client has gone on from `initialize`. */
  busy = false
  /** Set once raw bytes went out: they may hold requests that we know nothing of. */
  wroteRaw = false
  readonly outstanding = new Map<Id, Array<Outstanding>>()
  readonly reading = Latch.makeUnsafe(true)
  readonly exitCode = Deferred.makeUnsafe<number>()
  private lastId = -1
  readonly world: World
  readonly number: number
  readonly stderr: (text: string) => Effect.Effect<void>
  private readonly writes: Queue.Queue<Write, Cause.Done>
  constructor(world: World, number: number, stderr: Link["stderr"], writes: Link["writes"]) {
    this.world = world
    this.number = number
    this.stderr = stderr
    this.writes = writes
    this.version = world.script.versions?.[0] ?? 1
  }

  /** Whether the client advertised the capability at this path. */
  clientHas(path: string): boolean {
    return Boolean(at(this.client, `${this.version === 1 ? "clientCapabilities" : "capabilities"}.${path}`))
  }

  write(data: string | Uint8Array): Effect.Effect<void> {
    return Effect.suspend(() => {
      if (Deferred.isDoneUnsafe(this.exitCode)) return Effect.void
      this.world.journal.note("agent", typeof data === "string" ? data : `(${data.length} raw bytes)`)
      return Effect.asVoid(Queue.offer(this.writes, typeof data === "string" ? encoder.encode(data) : data))
    })
  }

  send(message: Message): Effect.Effect<void> {
    return Effect.suspend(() => {
      const { faults } = this.world.script
      if (faults === undefined || Deferred.isDoneUnsafe(this.exitCode)) return this.write(frame(message))
      const count = ++this.world.frames
      if (count === faults.crashAtFrame) return this.exit(1, `Simulated crash at frame ${count}\n`)
      const twice =
        message.method === undefined ? faults.duplicateResponses : faults.duplicateUpdates && !("id" in message)
      const noise = faults.junkLines ? `${junk[count % junk.length]}\n` : ""
      const write = this.write(noise + frame(message).repeat(twice ? 2 : 1))
      if (count !== faults.stallAtFrame) return write
      const stall = Effect.timeoutOption(Deferred.await(this.exitCode), faults.stallFor ?? "Infinity")
      return Effect.andThen(Queue.offer(this.writes, Effect.asVoid(stall)), write)
    })
  }

  update(sessionId: string, update: Fields) {
    return this.send({ method: "session/update", params: { sessionId, update } })
  }

  nextId(): Id {
    return this.world.pick("order", 2) === 0 ? ++this.lastId : `request-${++this.lastId}`
  }

  /** Sends a request, and yields the wait for its answer. */
  ask(id: Id, method: string, params: Fields): Effect.Effect<Effect.Effect<unknown, RpcError>> {
    return Effect.suspend(() => {
      const answer = Deferred.makeUnsafe<unknown, RpcError>()
      const request = { label: `${method} (id ${JSON.stringify(id)})`, method, params, answer }
      this.outstanding.set(id, [...(this.outstanding.get(id) ?? []), request])
      this.world.journal.unanswered.add(request)
      return Effect.as(this.send({ id, method, params }), Deferred.await(answer))
    })
  }

  /** Takes the request that a response with this id answers. */
  claim(id: Id): Outstanding | undefined {
    const [request, ...others] = this.outstanding.get(id) ?? []
    if (others.length > 0) this.outstanding.set(id, others)
    else this.outstanding.delete(id)
    if (request) this.world.journal.unanswered.delete(request)
    return request
  }

  /** No answer can come any more. */
  abandonRequests() {
    const gone = Effect.fail(new RpcError({ code: -32800, message: "The client closed the connection" }))
    for (const { answer } of [...this.outstanding.values()].flat()) Deferred.doneUnsafe(answer, gone)
  }

  /** What is already written still reaches the client; nothing else does. */
  exit(code: number, stderr = ""): Effect.Effect<void> {
    return Effect.suspend(() =>
      Deferred.isDoneUnsafe(this.exitCode)
        ? Effect.void
        : Effect.map(stderr === "" ? Effect.void : this.stderr(stderr), () => {
            this.world.journal.note("agent", `(exits with code ${code})`)
            Queue.endUnsafe(this.writes)
            Deferred.doneUnsafe(this.exitCode, Effect.succeed(code))
          }),
    )
  }

  /** The bytes for the client, cut and joined as the faults and the seed say. */
  output(): Stream.Stream<Uint8Array> {
    const { pick, script } = this.world
    const gather = Effect.andThen(Queue.peek(this.writes), Effect.repeat(Effect.yieldNow, { times: 4 }))
    const batch = Effect.suspend(() =>
      script.faults?.mergedWrites || pick("bytes", 3) === 1
        ? Effect.map(Effect.andThen(gather, Queue.takeAll(this.writes)), join)
        : Queue.takeAll(this.writes),
    )
    return Stream.fromIterableEffectRepeat(batch).pipe(
      Stream.flatMap((write) => {
        if (!(write instanceof Uint8Array)) return Stream.drain(Stream.fromEffect(write))
        if (!script.faults?.splitWrites && pick("bytes", 3) !== 1) return Stream.succeed(write)
        const size = script.faults?.splitWrites ? Math.ceil(write.length / 512) : 1 + pick("bytes", write.length)
        const step = Math.max(size, 1)
        return Stream.range(0, Math.floor(write.length / step)).pipe(
          Stream.mapEffect((n) => Effect.as(Effect.yieldNow, write.subarray(n * step, (n + 1) * step))),
        )
      }),
    )
  }
}
