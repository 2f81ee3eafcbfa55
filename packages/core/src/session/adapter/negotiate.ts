import * as Effect from "effect/Effect"
import type * as Connection from "../../connection/Connection.ts"
import type { RequestError } from "../../connection/errors.ts"
import type * as V1 from "../../protocol/generated/V1.ts"
import type * as V2 from "../../protocol/generated/V2.ts"
import { ErrorCode, type Version } from "../../protocol/Protocol.ts"
import { ConnectionClosed } from "../../transport/errors.ts"
import { Unsupported } from "../errors.ts"
import type { Adapter, Offer } from "./adapter.ts"
import * as v1 from "./v1.ts"
import * as v2 from "./v2.ts"

/** Sends `initialize` and picks the adapter. `auto` offers both versions' fields, which spares a v1 agent a restart. */
export const negotiate = Effect.fnUntraced(function* (
  connection: Connection.Service,
  ours: Offer,
  wanted: Version | "auto",
): Effect.fn.Return<Adapter, RequestError | Unsupported> {
  const params = { ...(wanted !== 2 && v1.offer(ours)), ...(wanted === 1 ? { protocolVersion: 1 } : v2.offer(ours)) }
  const result = yield* Effect.mapError(connection.initialize(params), (error) =>
    error._tag === "AgentError" && error.code === ErrorCode.methodNotFound
      ? new ConnectionClosed({
          reason: "NotAnAgent",
          message: "The program does not speak ACP: it does not know `initialize`",
        })
      : error,
  )
  const { protocolVersion } = result
  if (wanted !== "auto" && wanted !== protocolVersion)
    return yield* new Unsupported({ feature: `protocol version ${wanted}`, offered: [`version ${protocolVersion}`] })
  // The connection decoded the result by the version that it names.
  return protocolVersion === 1
    ? v1.adapter(result as V1.InitializeResponse)
    : v2.adapter(result as V2.InitializeResponse)
})

/** Whether the failure may be an old agent's way of refusing an offer of version 2. */
export const mayNeedVersion1 = (error: RequestError | Unsupported): boolean => {
  switch (error._tag) {
    case "AgentError":
      return error.code !== ErrorCode.unsupportedProtocolVersion
    case "InvalidResponse":
      return true
    case "ConnectionClosed":
      return error.reason === "Exited" || error.reason === "Ended" || error.exitCode !== undefined
    default:
      return false
  }
}
