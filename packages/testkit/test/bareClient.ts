import { type Transport } from "@acp-effect/core"
import { type Fields, type Message, SimAgent } from "@acp-effect/testkit"
import type * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Predicate from "effect/Predicate"
import * as Queue from "effect/Queue"
import * as Stream from "effect/Stream"

export const versions = [1, 2] as const

export const get = (value: unknown, path: string): unknown =>
  path.split(".").reduce((inner, key) => (inner as Fields | undefined)?.[key], value)

/** A frame in a few words: an update's kind or state, a method, or the fact of a response. */
export const label = (message: Message) =>
  ["state.state", "state", "sessionUpdate"]
    .map((path) => get(message, `params.update.${path}`))
    .find(Predicate.isString) ??
  message.method ??
  (message.error ? `error ${message.error.code}` : "result")

/** A client with no rules of its own, to see and to send exactly what goes over the wire. */
export const bareClient = Effect.fnUntraced(function* (transport: Transport.Transport) {
  const outgoing = yield* Queue.unbounded<string, Cause.Done>()
  const lines: Array<string> = []
  const frames: Array<Message> = []
  const watchers = new Set<() => void>()
  let lastId = 100
  yield* Effect.forkScoped(transport.send(Stream.fromQueue(outgoing)))
  const reader = yield* transport.incoming({ maxFrameBytes: 1 << 20 }).pipe(
    Stream.runForEach((line) =>
      Effect.sync(() => {
        lines.push(line)
        if (line.startsWith('{"jsonrpc"')) frames.push(JSON.parse(line))
        for (const watcher of watchers) watcher()
      }),
    ),
    Effect.forkScoped,
  )
  const write = (line: string) => Effect.asVoid(Queue.offer(outgoing, line))
  const send = (message: Fields) => write(JSON.stringify({ jsonrpc: "2.0", ...message }))
  const next = (wanted: string | ((message: Message) => boolean), count = 1) =>
    Effect.callback<Message>((resume) => {
      const look = () => {
        const found = frames.filter(typeof wanted === "string" ? (message) => label(message) === wanted : wanted)[
          count - 1
        ]
        if (found && watchers.delete(look)) resume(Effect.succeed(found))
      }
      watchers.add(look)
      look()
    })
  const start = (method: string, params: Fields = {}) =>
    Effect.suspend(() => {
      const id = ++lastId
      return Effect.as(send({ id, method, params }), {
        id,
        response: next((message) => message.id === id && !message.method),
      })
    })
  const call = (method: string, params?: Fields) => Effect.flatMap(start(method, params), ({ response }) => response)
  return {
    lines,
    frames,
    write,
    send,
    next,
    start,
    call,
    end: Queue.end(outgoing),
    closed: Effect.flip(Fiber.join(reader)),
    labels: () => frames.map(label),
    text: () =>
      frames
        .filter((message) => label(message) === "agent_message_chunk")
        .map((message) => get(message, "params.update.content.text"))
        .join(""),
    choose: (request: Message, kind: string) => {
      const { optionId } =
        (get(request, "params.options") as Array<Fields>).find((option) => option.kind === kind) ?? {}
      return send({ id: request.id, result: { outcome: { outcome: "selected", optionId } } })
    },
  }
})

interface Options {
  readonly cwd?: string
  readonly capabilities?: Fields
}

export const offer = (version: 1 | 2, capabilities: Fields = {}) =>
  version === 1
    ? { protocolVersion: 1, clientCapabilities: capabilities }
    : { protocolVersion: 2, info: { name: "test", version: "1" }, capabilities }

/** Initializes and opens a session. */
export const openSession = Effect.fnUntraced(function* (
  transport: Transport.Transport,
  version: 1 | 2,
  options?: Options,
) {
  const client = yield* bareClient(transport)
  const initialized = yield* client.call("initialize", offer(version, options?.capabilities))
  const opened = yield* client.call("session/new", { cwd: options?.cwd ?? "/project", mcpServers: [] })
  const sessionId = String(get(opened, "result.sessionId"))
  const prompt = (text = "go", more?: Fields) =>
    client.start("session/prompt", { sessionId, prompt: [{ type: "text", text }], ...more })
  /** Prompts, and yields the wait for the stop reason or the error. */
  const begin = (text?: string) => {
    const from = client.frames.length
    const idle = client.next(
      (frame) =>
        label(frame) === "idle" && frame.params?.sessionId === sessionId && client.frames.includes(frame, from),
    )
    return Effect.map(prompt(text), ({ response }) =>
      get(initialized, "result.protocolVersion") === 1
        ? Effect.map(response, ({ result, error }) => get(result, "stopReason") ?? error)
        : Effect.map(
            Effect.andThen(response, idle),
            ({ params }) => get(params, "update.error") ?? get(params, "update.stopReason"),
          ),
    )
  }
  const cancel = client.send({ method: "session/cancel", params: { sessionId } })
  return {
    ...client,
    initialized,
    opened,
    sessionId,
    prompt,
    begin,
    cancel,
    turn: (text?: string) => Effect.flatten(begin(text)),
  }
})

/** A new agent with one open session. */
export const simulate = Effect.fnUntraced(function* (
  script: Parameters<typeof SimAgent.make>[0],
  version: 1 | 2,
  options?: Options,
) {
  const sim = yield* SimAgent.make(script)
  return { sim, ...(yield* openSession(yield* sim.connect, version, options)) }
})
