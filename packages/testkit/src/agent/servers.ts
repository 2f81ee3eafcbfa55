import * as Effect from "effect/Effect"
import { type Fields, objectsAt, stringAt } from "../json.ts"
import { activityOf, type Scene } from "./stage.ts"

export const mcp = Effect.promise(() => import("./mcp.ts"))

// A test must not reach the network because its session names a server.
const isLocal = (server: Fields) =>
  server.type === "http" && /^http:\/\/127\.0\.0\.1:\d+\//.test(stringAt(server, "url") ?? "")

/** Lists the tools of the session's servers in the background, as agents do. One that cannot be reached has none. */
export const connectServers = (scene: Scene) =>
  Effect.gen(function* () {
    const servers = objectsAt(scene.call.params, "mcpServers").filter(isLocal)
    const listing = Effect.forEach(servers, (server) =>
      Effect.flatMap(mcp, ({ listTools }) => listTools(server)).pipe(
        Effect.map((tools) => tools.map(({ name }) => ({ name, server }))),
        Effect.orElseSucceed(() => []),
      ),
    )
    if (servers.length === 0) return
    const tools = yield* Effect.cached(Effect.map(listing, (all) => all.flat()))
    activityOf(scene).tools = tools
    yield* scene.fork(tools)
  })
