import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { setTimeout as sleep } from "node:timers/promises"
import { inspect } from "node:util"
import { Agent, Client, SessionState, Transport } from "@acp-effect/core"
import { createNodeHttpHandler, createNodeWebSocketUpgradeHandler } from "@agentclientprotocol/sdk/experimental/node"
import { AcpServer } from "@agentclientprotocol/sdk/experimental/server"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Redacted, Schedule, Stream } from "effect"
import { WebSocket, WebSocketServer } from "ws"
import { agentV1, agentV2 } from "../fixtures/sdkAgent.ts"
import { counted, cwd, eventsUntil, versions } from "./harness.ts"

const token = "Bearer let-me-in"
const headers = { Authorization: Redacted.make(token) }
const agents = { 1: agentV1, 2: agentV2 }

/** The official SDK's server on loopback, which wants the token. */
const serve = (version: 1 | 2) =>
  Effect.acquireRelease(
    Effect.promise(async () => {
      const acp = new AcpServer({ createAgent: () => agents[version](1000) })
      const sockets = new WebSocketServer({ noServer: true })
      const [handle, upgrade] = [createNodeHttpHandler(acp), createNodeWebSocketUpgradeHandler(acp, sockets)]
      const http = createServer((request, response) =>
        request.headers.authorization === token
          ? handle(request, response)
          : response.writeHead(401).end(request.headers.authorization),
      ).on("upgrade", (request, socket, head) =>
        request.headers.authorization === token
          ? upgrade(request, socket, head)
          : socket.end("HTTP/1.1 401 Unauthorized\r\n\r\n"),
      )
      await new Promise<void>((listening) => http.listen(0, "127.0.0.1", listening))
      return { acp, http, sockets, address: `127.0.0.1:${(http.address() as AddressInfo).port}/acp` }
    }),
    ({ acp, http }) => Effect.promise(() => acp.close().then(() => http.close().closeAllConnections())),
  )

const connect = (target: Transport.Remote, options?: Client.Options) =>
  Effect.provideService(Client.make(options), Agent.Agent, Agent.remote({ headers, ...target }))

const converse = Effect.fnUntraced(function* (client: Client.Service) {
  const session = yield* client.newSession({ cwd })
  expect(yield* Stream.mkString(session.streamText("hello"))).toBe("echo hello")
  expect((yield* session.ask("ask")).text).toBe("cancelled")
  const old = yield* client.loadSession("old", { cwd })
  expect(SessionState.textSince(yield* old.state, 0).text).toBe(counted(1000))
})

describe.each(versions)("v%i", (version) => {
  it.live.each([
    { name: "WebSocket", scheme: "ws" },
    { name: "WebSocket from the ws package", scheme: "ws", WebSocket },
    { name: "HTTP", scheme: "http" },
  ])("a conversation over $name", ({ scheme, WebSocket }) =>
    Effect.flatMap(serve(version), ({ address }) =>
      Effect.flatMap(connect({ url: `${scheme}://${address}`, WebSocket }), converse),
    ),
  )

  it.live("a conversation with an SDK agent in this process", () =>
    Client.make().pipe(
      Effect.provideService(Agent.Agent, {
        name: "local",
        connect: () => Transport.inProcess((stream) => agents[version](1000).connect(stream as never)),
      }),
      Effect.flatMap(converse),
    ),
  )

  it.live("a dropped socket is reconnected", () =>
    Effect.gen(function* () {
      const { address, sockets } = yield* serve(version)
      const session = yield* (yield* connect({ url: `ws://${address}` }, { reconnect: Schedule.recurs(2) })).newSession(
        { cwd },
      )
      for (const socket of sockets.clients) socket.terminate()
      yield* eventsUntil(session, "Reconnected")
      expect((yield* session.ask("again")).text).toBe("echo again")
    }),
  )
})

it.live("over HTTP a v1 load waits for a replay that its response has overtaken", () =>
  Effect.gen(function* () {
    const { address } = yield* serve(1)
    const lagging: typeof fetch = async (input, init) => {
      const response = await fetch(input, init)
      if (init?.method !== "GET" || !new Headers(init.headers).has("Acp-Session-Id")) return response
      return new Response(response.body?.pipeThrough(new TransformStream({ start: () => sleep(900) })), response)
    }
    const session = yield* (yield* connect({ url: `http://${address}`, fetch: lagging })).loadSession("old", { cwd })
    expect(SessionState.textSince(yield* session.state, 0).text).toBe(counted(1000))
  }),
)

it.live.each(["ws", "http"])("a refusal over %s names the cause and no secret", (scheme) =>
  Effect.gen(function* () {
    const { address } = yield* serve(1)
    const wrong = { Authorization: Redacted.make("Bearer hunter2") }
    const error = yield* Effect.flip(connect({ url: `${scheme}://${address}?key=hunter2`, headers: wrong, WebSocket }))
    expect(error.message).toMatch(new RegExp(`^The connection to ${scheme}://${address} failed: .*401`))
    expect(inspect(error, { depth: 20 })).not.toContain("hunter2")
    const injected = yield* Effect.flip(
      connect({ url: `${scheme}://${address}`, headers: { A: Redacted.make("x\r\nB: hunter2") } }),
    )
    expect(injected.message).toBe('The header "A" has a character that HTTP forbids')
  }),
)

it.live("over HTTP a subagent's question arrives", () =>
  Effect.gen(function* () {
    const { address } = yield* serve(2)
    const session = yield* (yield* connect({ url: `http://${address}` })).newSession({ cwd })
    expect((yield* session.ask("delegate")).refused).toMatchObject([{ title: "May I?" }])
  }),
)

it.live("a socket whose upgrade is never answered can be given up", () =>
  Effect.gen(function* () {
    const mute = createServer().on("upgrade", (_, socket) => socket.resume().on("end", () => socket.destroy()))
    yield* Effect.addFinalizer(() => Effect.sync(() => mute.close()))
    yield* Effect.callback<void>((resume) => void mute.listen(0, "127.0.0.1", () => resume(Effect.void)))
    const url = `ws://127.0.0.1:${(mute.address() as AddressInfo).port}`
    const connecting = Effect.scoped(connect({ url, WebSocket }, { deadlines: { handshake: 100 } }))
    expect((yield* Effect.flip(connecting))._tag).toBe("TimedOut")
  }),
)
