/** The one place where core needs Node: Effect has no service for opening a port. It is loaded only to serve tools. */
// oxlint-disable-next-line no-restricted-imports
import * as NodeHttpServer from "@effect/platform-node/NodeHttpServer"

export const loopback = NodeHttpServer.layer(() => process.getBuiltinModule("node:http").createServer(), {
  host: "127.0.0.1",
  port: 0,
  gracefulShutdownTimeout: 0,
})
