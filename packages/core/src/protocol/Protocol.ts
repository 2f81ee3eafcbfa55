/** The methods of ACP v1 and v2 as types, and a codec for each version. */
import type * as V1 from "./generated/V1.ts"
import * as v1 from "./generated/v1Methods.ts"
import type * as V2 from "./generated/V2.ts"
import * as v2 from "./generated/v2Methods.ts"
import type { Kind, MethodTable } from "./methodTable.ts"
import { check, read } from "./walk.ts"
import type { Decoded } from "./walk.ts"

export { ErrorCode } from "./generated/errorCodes.ts"
export type { Decoded, Kind }

/** A protocol version. */
export type Version = 1 | 2

interface Methods {
  readonly 1: v1.Methods
  readonly 2: v2.Methods
}

/** The method names of one kind. By default, those of either version. */
export type Method<K extends Kind = Kind, V extends Version = Version> = V extends Version
  ? K extends Kind
    ? keyof Methods[V][K] & string
    : never
  : never

/** A request that the agent answers. */
export type AgentRequest<V extends Version = Version> = Method<"agentRequest", V>

/** A notification to the agent. */
export type AgentNotification<V extends Version = Version> = Method<"agentNotification", V>

/** A request that the client answers. */
export type ClientRequest<V extends Version = Version> = Method<"clientRequest", V>

/** A notification to the client. */
export type ClientNotification<V extends Version = Version> = Method<"clientNotification", V>

type Lookup<Table, M, Part> = M extends keyof Table ? Table[M][Part & keyof Table[M]] : never

type Carried<M, V extends Version, K extends Kind, Part> = V extends Version
  ? K extends Kind
    ? Lookup<Methods[V][K], M, Part>
    : never
  : never

/** A method's params, over the versions that have it. `K` matters for `mcp/message`, which has two kinds. */
export type Params<M extends string, V extends Version = Version, K extends Kind = Kind> = Carried<M, V, K, "params">

/** A request's result, over the versions that have it. */
export type Result<M extends string, V extends Version = Version> = Carried<
  M,
  V,
  "agentRequest" | "clientRequest",
  "result"
>

/** A session update of either version. */
export type SessionUpdate = V1.SessionUpdate | V2.SessionUpdate

/** The id of a JSON-RPC request. */
export type RequestId = string | number

/** The error of a JSON-RPC response. */
export interface RpcError {
  readonly code: number
  readonly message: string
  readonly data?: unknown
}

type OrUnknown<A> = [A] extends [never] ? unknown : A

/**
 * Reads leniently and checks strictly, for one version. Every function is synchronous and none throws. A decoded value
 * keeps its unknown fields, and is the input itself unless something had to change.
 */
export interface Codec<out V extends Version = Version> {
  readonly version: V
  /** Whether this version defines the method. Extension methods are not defined. */
  readonly has: (kind: Kind, method: string) => boolean
  /** Whether the method is defined, but only in the unstable schema. */
  readonly isUnstable: (kind: Kind, method: string) => boolean
  /** Reads params. Absent or `null` ones read as `{}` where no field is required. */
  readonly decodeParams: <K extends Kind, M extends string>(
    kind: K,
    method: M,
    raw: unknown,
  ) => Decoded<OrUnknown<Params<M, V, K>>>
  /** Reads a result. `null` reads as `{}` where no field is required. */
  readonly decodeResult: <M extends string>(method: M, raw: unknown) => Decoded<OrUnknown<Result<M, V>>>
  /** Reads the params of `session/update`, with the same outcome as `decodeParams` but faster. */
  readonly decodeUpdate: (raw: unknown) => Decoded<Params<"session/update", V>>
  /**
   * Says why params may not be written, if so. Nothing is repaired, unknown fields are refused outside `_meta` and
   * free-form values, and an unknown variant must start with an underscore. An `undefined` property counts as omitted.
   */
  readonly checkParams: (kind: Kind, method: string, value: unknown) => string | undefined
  /** Says why a result may not be written, if so, by the rules of `checkParams`. */
  readonly checkResult: (method: string, value: unknown) => string | undefined
}

const makeCodec = (version: Version, methods: MethodTable, isCleanUpdate: (raw: unknown) => boolean) => {
  const problem = `no such method in protocol version ${version}`
  const resultOf = (method: string) => (methods.agentRequest.get(method) ?? methods.clientRequest.get(method))?.result
  const decodeParams = (kind: Kind, method: string, raw: unknown): Decoded<unknown> => {
    const shape = methods[kind].get(method)?.params
    return shape ? read(shape, raw ?? {}, "params") : { ok: false, problem }
  }
  return {
    version,
    has: (kind: Kind, method: string) => methods[kind].has(method),
    isUnstable: (kind: Kind, method: string) => methods[kind].get(method)?.unstable === true,
    decodeParams,
    decodeResult: (method: string, raw: unknown): Decoded<unknown> => {
      const shape = resultOf(method)
      return shape ? read(shape, raw ?? {}, "result") : { ok: false, problem }
    },
    decodeUpdate: (raw: unknown): Decoded<unknown> =>
      isCleanUpdate(raw) ? { ok: true, value: raw } : decodeParams("clientNotification", "session/update", raw),
    checkParams: (kind: Kind, method: string, value: unknown) => {
      const shape = methods[kind].get(method)?.params
      return shape ? check(shape, value === undefined ? {} : value, "params") : problem
    },
    checkResult: (method: string, value: unknown) => {
      const shape = resultOf(method)
      return shape ? check(shape, value, "result") : problem
    },
  }
}

const codecs = { 1: makeCodec(1, v1.methods, v1.isCleanUpdate), 2: makeCodec(2, v2.methods, v2.isCleanUpdate) }

/** The codec of a protocol version. */
export const codec = <V extends Version>(version: V): Codec<V> =>
  // The generator prints each method's types and shapes from the same definitions.
  codecs[version] as Codec<V>
