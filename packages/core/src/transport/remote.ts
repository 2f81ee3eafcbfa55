import * as Effect from "effect/Effect"
import { constVoid } from "effect/Function"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import * as Redacted from "effect/Redacted"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import { ConnectFailed, ConnectionClosed } from "./errors.ts"
import { type OnWanted, overMessages } from "./messages.ts"
import type { Transport } from "./contract.ts"

export interface Socket {
  send(data: string): void
  close(): void
  pause?(): void
  resume?(): void
  on?(event: "error", listener: () => void): unknown
}

/** A WebSocket class that takes headers as its third argument, as that of the `ws` package does. */
export type WebSocketClass = new (
  url: string,
  protocols?: string | Array<string>,
  options?: { headers?: Record<string, string> },
) => Socket

/** An agent behind a `ws(s)://` or `http(s)://` URL. */
export interface Remote {
  readonly url: string
  /** Their values never appear in errors, logs or spans. */
  readonly headers?: Readonly<Record<string, Redacted.Redacted>> | undefined
  /** Default: the global one, which cannot be paused and which sends headers only outside browsers. */
  readonly WebSocket?: WebSocketClass | undefined
  readonly fetch?: typeof globalThis.fetch | undefined
}

/** The URL without the parts that can hold a secret. */
export const displayUrl = (url: string): string => {
  const parsed = URL.parse(url)
  return parsed ? `${parsed.protocol}//${parsed.host}${parsed.pathname}` : "the agent's URL"
}

const sdk = <A>(load: () => Promise<A>) =>
  Effect.tryPromise({
    try: load,
    catch: (cause) => new ConnectFailed({ message: "Remote agents need the package @agentclientprotocol/sdk", cause }),
  })

const webSocket = Effect.fnUntraced(function* (remote: Remote, headers: Record<string, string>) {
  const { createWebSocketStream } = yield* sdk(() => import("@agentclientprotocol/sdk/experimental/ws-client"))
  let socket: Socket | undefined
  // A function, since the SDK calls it with `new` and we need to keep what it returns.
  function Opener(url: string) {
    const plain = Record.isEmptyRecord(headers)
    socket = remote.WebSocket
      ? new remote.WebSocket(url, [], { headers })
      : // Node takes headers here, which the types of a browser do not allow.
        new WebSocket(url, plain ? [] : ({ headers } as never))
    // Closing one that is still connecting is an error, which Node throws if nobody listens.
    socket.on?.("error", constVoid)
    return socket
  }
  const stream = yield* Effect.try({
    try: () => createWebSocketStream(remote.url, { WebSocket: Opener as unknown as WebSocketClass }),
    catch: () => new ConnectFailed({ message: `Cannot open a WebSocket to ${displayUrl(remote.url)}` }),
  })
  return yield* overMessages(stream, (wanted) => (wanted ? socket?.resume?.() : socket?.pause?.()))
})

const listen = { jsonrpc: "2.0", method: "_acp-effect/listen" } as const
const listening = JSON.stringify(listen).slice(0, -1)

/**
 * The SDK opens a session's event stream only when it has something to send there, which for a child is never. So it is
 * given a notification, which goes no further than our `fetch`.
 */
const listenToChild = (message: unknown) => {
  const params = Predicate.isObject(message) ? message.params : undefined
  const update = Predicate.isObject(params) ? params.update : undefined
  return Predicate.isObject(update) &&
    update.sessionUpdate === "subagent_update" &&
    Predicate.isString(update.sessionId)
    ? { ...listen, params: { sessionId: update.sessionId } }
    : undefined
}

const http = Effect.fnUntraced(function* (remote: Remote, headers: Record<string, string>) {
  const { createHttpStream } = yield* sdk(() => import("@agentclientprotocol/sdk/experimental/http-client"))
  // The SDK reads its event streams without limit, so they pass a gate that is open only while we wait for more.
  let gate: PromiseWithResolvers<void> | undefined
  const onWanted: OnWanted = (wanted) => {
    if (wanted) gate?.resolve()
    gate = wanted ? undefined : (gate ?? Promise.withResolvers())
  }
  const gated: typeof fetch = async (input, init) => {
    if (Predicate.isString(init?.body) && init.body.startsWith(listening)) return new Response(null, { status: 202 })
    // A redirect would hand custom headers to another host.
    const response = await (remote.fetch ?? fetch)(input, { ...init, redirect: "error" })
    if (init?.method !== "GET" || !response.ok || !response.body) return response
    const transform = async (chunk: unknown, out: TransformStreamDefaultController) => {
      while (gate) await gate.promise
      out.enqueue(chunk)
    }
    return new Response(response.body.pipeThrough(new TransformStream({ transform })), response)
  }
  const stream = createHttpStream(remote.url, { headers, fetch: gated, maxMessageBytes: 64 << 20 })
  return { ...(yield* overMessages(stream, onWanted, listenToChild)), reorders: true }
})

const innermost = (cause: unknown): string | undefined => {
  if (typeof cause !== "object" || cause === null) return undefined
  const own =
    "message" in cause && typeof cause.message === "string" && cause.message !== "" ? cause.message : undefined
  return ("cause" in cause ? innermost(cause.cause) : undefined) ?? own
}

const headerName = /^[\w!#$%&'*+.^`|~-]+$/
const headerValue = /^[\t\x20-\x7e\x80-\xff]*$/

/** Connects over WebSocket or HTTP, by the URL's scheme. Needs the optional package `@agentclientprotocol/sdk`. */
export const remote = Effect.fnUntraced(function* (
  target: Remote,
): Effect.fn.Return<Transport, ConnectFailed, Scope.Scope> {
  const url = URL.parse(target.url)
  if (!url || !/^(ws|http)s?:$/.test(url.protocol))
    return yield* new ConnectFailed({ message: "An agent's URL starts with ws://, wss://, http:// or https://" })
  if (url.username !== "" || url.password !== "")
    return yield* new ConnectFailed({ message: "Give credentials in a header, not in the agent's URL" })
  const headers = Record.map(target.headers ?? {}, Redacted.value)
  for (const [name, value] of Object.entries(headers))
    if (!headerName.test(name) || !headerValue.test(value))
      return yield* new ConnectFailed({
        message: `The header ${JSON.stringify(name)} has a character that HTTP forbids`,
      })

  const transport = yield* (url.protocol.startsWith("ws") ? webSocket : http)(target, headers)
  // The SDK's errors can hold the socket and its request, headers and all, so only their text is kept.
  const secrets = [...Object.values(headers), url.search].filter((secret) => secret.length > 3)
  const describe = (error: ConnectionClosed) => {
    if (error.reason !== "TransportFailed") return error
    const why = secrets.reduce(
      (text, secret) => text.replaceAll(secret, "<redacted>"),
      innermost(error.cause) ?? "no reason given",
    )
    return new ConnectionClosed({
      reason: error.reason,
      message: `The connection to ${displayUrl(target.url)} failed: ${why}`,
    })
  }
  return {
    incoming: (limits) => Stream.mapError(transport.incoming(limits), describe),
    send: (frames) => Effect.mapError(transport.send(frames), describe),
    reorders: transport.reorders,
    impatient: true,
  }
})
