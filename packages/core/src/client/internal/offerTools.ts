import type * as Toolkit from "effect/ai/Toolkit"
import * as Effect from "effect/Effect"
import { serverName, type Tools, wireName } from "../../host/tools/model.ts"
import { Unsupported } from "../../session/errors.ts"
import { type McpServer, need } from "../../session/workspace.ts"
import { waitAtMost } from "../../transport/realTime.ts"
import type { Environment } from "./environment.ts"
import type { Link } from "./Link.ts"
import { ToolGate } from "./ToolGate.ts"

/** The application's tools, as one session is offered them. */
export interface Offered {
  readonly server: McpServer
  readonly gate: ToolGate
  /** The name that rules know a tool by, given the agent's `server/tool`, if it is one of these. */
  readonly nameOf: (tool: string | undefined) => string | undefined
  /** Completes once the agent has the tools. One that asks for them only when it is prompted is not waited for long. */
  readonly ready: Effect.Effect<void>
}

const feature = "the application's tools"

/** Serves them until the Scope closes. The server's code is loaded only here. */
export const offerTools = Effect.fnUntraced(function* ({ agent }: Environment, link: Link, toolkit: Toolkit.Any) {
  yield* need(!agent.remote, `${feature}, since it does not run on this machine`)
  yield* need(link.adapter.info.capabilities.mcpHttp, `${feature}, since it takes no MCP server over HTTP`)
  const gate = new ToolGate()
  const { server, listed } = yield* Effect.tryPromise({
    try: () => import("../../host/tools/serve.ts"),
    catch: (cause) => ({ message: `They need Node and the package @effect/platform-node (${String(cause)})` }),
  }).pipe(
    // Any toolkit has its tools, and the rest of its type is about their handlers.
    Effect.flatMap(({ serve }) => serve({ toolkit: toolkit as Toolkit.Toolkit<Tools>, gate: gate.pass })),
    Effect.mapError(({ message }) => new Unsupported({ feature, reason: message })),
  )
  let isReady = false
  const wait = Effect.map(waitAtMost(listed, "10 seconds"), () => void (isReady = true))
  const names = new Map<unknown, string>(
    Object.keys(toolkit.tools).map((it) => [`${wireName}/${it}`, `${serverName}/${it}`]),
  )
  const offered: Offered = {
    server,
    gate,
    nameOf: (tool) => names.get(tool),
    ready: Effect.suspend(() => (isReady ? Effect.void : wait)),
  }
  return offered
})
