import { Protocol } from "@acp-effect/core"
import * as Predicate from "effect/Predicate"
import { RpcError } from "../errors.ts"
import { at, type Fields, objectsAt, stringAt } from "../json.ts"
import { missingCapability } from "./capabilities.ts"
import type { Link } from "./link.ts"
import type { Call } from "./stage.ts"

/** Why a line is no JSON-RPC message, if it is none. */
export const envelopeProblem = (frame: Fields | undefined): string | undefined => {
  if (!frame) return "it is not one JSON object"
  if (frame.jsonrpc !== "2.0") return 'it lacks "jsonrpc": "2.0"'
  const isCall = "method" in frame
  const allowed = ["jsonrpc", "id", ...(isCall ? ["method", "params"] : ["error" in frame ? "error" : "result"])]
  const extra = Object.keys(frame).find((key) => !allowed.includes(key))
  if (extra !== undefined) return `it has the extra field ${JSON.stringify(extra)}`
  const { id, method, params, error } = frame
  if (id !== undefined && id !== null && typeof id !== "string" && typeof id !== "number") return "its id is no id"
  if (isCall) {
    if (typeof method !== "string") return "its method is not a string"
    return params === undefined || Predicate.isObjectOrArray(params) ? undefined : "its params are not structured"
  }
  if (id === undefined || !("result" in frame || "error" in frame)) return "it is neither a call nor a response"
  const soundError = Number.isInteger(at(error, "code")) && stringAt(error, "message") !== undefined
  return "error" in frame && !soundError ? "its error lacks a code or a message" : undefined
}

/** An offer of v2 may carry v1's fields too, for the agents that know only those. */
const offerProblem = (params: Fields) => {
  if (Number(params.protocolVersion) < 2) return Protocol.codec(1).checkParams("agentRequest", "initialize", params)
  const { clientInfo, clientCapabilities, ...v2 } = params
  const v1 = { protocolVersion: 1, clientInfo, clientCapabilities }
  return (
    Protocol.codec(2).checkParams("agentRequest", "initialize", v2) ??
    Protocol.codec(1).checkParams("agentRequest", "initialize", v1)
  )
}

const isAbsolute = (path: unknown) => typeof path !== "string" || /^(?:[a-z]:)?[\\/]/i.test(path)

/** Why the client should not have made this call. A script that handles a method has made it a fair one to call. */
export const callProblem = (link: Link, { id, method, params }: Call, scripted: boolean): RpcError | undefined => {
  const refuse = (code: number, why: string | undefined) =>
    why === undefined ? undefined : new RpcError({ code, message: `${method}: ${why}` })
  if (method === "initialize")
    return link.busy ? refuse(-32600, "repeated after other requests") : refuse(-32602, offerProblem(params))
  if (method === "$/cancel_request" && link.offered === undefined) return undefined
  if (link.offered === undefined && !link.wroteRaw) return refuse(-32600, "sent before initialize had succeeded")
  link.busy = true
  if (method.startsWith("_")) return undefined

  const codec = Protocol.codec(link.version)
  const kind = id === undefined ? "agentNotification" : "agentRequest"
  if (!codec.has(kind, method))
    return scripted
      ? undefined
      : refuse(-32601, `no such ${id === undefined ? "notification" : "request"} in v${link.version}`)
  const invalid = codec.checkParams(kind, method, params)
  if (invalid !== undefined) return refuse(-32602, invalid)
  const relative = [params.cwd, params.additionalDirectories].flat().find((path) => !isAbsolute(path))
  if (relative !== undefined) return refuse(-32602, `${JSON.stringify(relative)} is not an absolute path`)
  const missing =
    scripted || link.offered === undefined ? undefined : missingCapability(link.offered, link.version, method, params)
  return missing && refuse(missing.isMethod ? -32601 : -32602, `the agent did not advertise ${missing.capability}`)
}

/** What is wrong with the client's result for one of our requests. */
export const resultProblem = (link: Link, method: string, params: Fields, result: unknown): string | undefined => {
  const codec = Protocol.codec(link.version)
  if (!codec.has("clientRequest", method)) return undefined
  const optionId = method === "session/request_permission" ? at(result, "outcome.optionId") : undefined
  const offered = optionId === undefined || objectsAt(params, "options").some((option) => option.optionId === optionId)
  return codec.checkResult(method, result) ?? (offered ? undefined : `${JSON.stringify(optionId)} was not offered`)
}
