/** Serves one session's tools over MCP, on a port and with a secret of their own. */
// @effect-diagnostics unstableApiUsage:off
import * as McpProtocol from "effect/ai/McpProtocol"
import * as McpSchema from "effect/ai/McpSchema"
import * as McpServer from "effect/ai/McpServer"
import * as Tool from "effect/ai/Tool"
import * as Toolkit from "effect/ai/Toolkit"
import * as ByteSize from "effect/ByteSize"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as HttpIncomingMessage from "effect/http/HttpIncomingMessage"
import * as HttpRouter from "effect/http/HttpRouter"
import { HttpServer, formatAddress } from "effect/http/HttpServer"
import { HttpServerRequest } from "effect/http/HttpServerRequest"
import * as HttpServerResponse from "effect/http/HttpServerResponse"
import * as Latch from "effect/Latch"
import * as Layer from "effect/Layer"
import * as Predicate from "effect/Predicate"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { sleepReal } from "../../transport/realTime.ts"
import { loopback } from "./loopback.ts"
import { type Setup, type Tools, wireName } from "./model.ts"

const path = "/mcp"
const maxRequest = ByteSize.mebibytes(16)
// Most agents give up on a tool that has been silent for a minute.
const signOfLife = "10 seconds"

/** Takes as long for any guess of the right length. */
const isSecret = (given: string, secret: string) =>
  given.length === secret.length &&
  Array.from(secret).reduce((differs, char, at) => differs | (char.charCodeAt(0) ^ given.charCodeAt(at)), 0) === 0

/** Some agents show their model only a tool's name, unless it has this mark. */
const declared = (tool: Tool.Any) =>
  // Every tool has `annotate`, but the type of any tool does not say so.
  (tool as Tool.Tool<string, never>).annotate(Tool.Meta, {
    "anthropic/alwaysLoad": true,
    ...Context.getOrUndefined(tool.annotations, Tool.Meta),
  })

/** A tool that cannot say needs it. The conversation is the agent's, so there are no messages to show. */
const needsApproval = (tool: Tool.Any | undefined, input: unknown): Effect.Effect<boolean> => {
  const needs = tool?.needsApproval ?? false
  if (typeof needs === "boolean") return Effect.succeed(needs)
  // The server runs with the services that decoding needs.
  const parameters = Schema.toCodecJson(tool?.parametersSchema as Schema.Codec<unknown, unknown>)
  return Schema.decodeUnknownEffect(parameters)(input ?? {}).pipe(
    Effect.flatMap((params) => {
      const answer = needs(params, { toolCallId: crypto.randomUUID(), messages: [] })
      return typeof answer === "boolean" ? Effect.succeed(answer) : answer
    }),
    Effect.catchCause(() => Effect.succeed(true)),
  )
}

/** The handlers, and the services that they need, are those in the context. */
export const serve = Effect.fnUntraced(function* ({ toolkit, gate }: Setup<Tools>) {
  const authorization = `Bearer ${crypto.randomUUID()}`
  const name = wireName
  const listed = Latch.makeUnsafe()

  const guard = HttpRouter.middleware(
    (handle) =>
      Effect.flatMap(HttpServerRequest, ({ headers }) =>
        isSecret(headers.authorization ?? "", authorization)
          ? Effect.provideService(handle, HttpIncomingMessage.MaxBodySize, maxRequest)
          : Effect.succeed(HttpServerResponse.empty({ status: 401 })),
      ),
    { global: true },
  )

  const supervise = McpServer.middleware(
    McpServer.McpServer.useSync(({ notifications }) => (handle, { method, target, payload, requestContext }) => {
      if (method !== "tools/call") return handle
      const progressToken = requestContext.requestMetadata?.progressToken
      const keepAlive = (progress: number): Effect.Effect<never> =>
        typeof progressToken !== "string" && typeof progressToken !== "number"
          ? Effect.never
          : sleepReal(signOfLife).pipe(
              Effect.andThen(Effect.ignore(notifications["notifications/progress"]({ progressToken, progress }))),
              Effect.flatMap(() => keepAlive(progress + 1)),
            )
      const input = Predicate.hasProperty(payload, "arguments") ? payload.arguments : undefined
      const passing = Effect.flatMap(needsApproval(toolkit.tools[target], input), (needs) =>
        gate({ name: target, input, needsApproval: needs }, handle),
      )
      return Effect.raceFirst(passing, keepAlive(1)).pipe(
        Effect.mapError((error) =>
          typeof error === "string" ? new McpSchema.InvalidRequest({ message: error }) : error,
        ),
      )
    }),
    { global: true },
  )

  const noteListing = McpServer.visibility(() => Effect.as(listed.open, true), { global: true })

  const mcp = McpServer.layerHttp({
    name,
    version: "1",
    path,
    allowSessionTermination: true,
    protocols: [McpProtocol.v2026_07_28, McpProtocol.v2025_11_25, McpProtocol.v2025_06_18, McpProtocol.v2025_03_26],
    registrations: Layer.mergeAll(
      noteListing,
      McpServer.toolkit(Toolkit.make(...Object.values(toolkit.tools).map(declared))),
      supervise,
    ),
  })
  const server = HttpRouter.serve(Layer.merge(mcp, guard), { disableLogger: true, disableListenLog: true }).pipe(
    Layer.provideMerge(loopback),
  )
  // With a memo map of its own, it shares no router or registry with the application or another session.
  const building = Layer.buildWithMemoMap(server, Layer.makeMemoMapUnsafe(), yield* Effect.scope)
  // The caller's type has asked for the toolkit's services.
  const built = yield* Effect.setContext(building, (yield* Effect.context<never>()) as Context.Context<unknown>)
  const url = `${formatAddress(Context.get(built, HttpServer).address)}${path}`
  return {
    server: { type: "http", name, url, headers: { Authorization: Redacted.make(authorization) } } as const,
    /** Completes once the agent has asked which tools there are. */
    listed: listed.await,
  }
})
