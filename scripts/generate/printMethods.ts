import type { Kind } from "../../packages/core/src/protocol/methodTable.ts"
import type { Flat } from "./flatten.ts"
import { unsupported } from "./jsonSchema.ts"
import type { Definitions } from "./jsonSchema.ts"
import { printGuard } from "./printGuard.ts"

interface Method {
  readonly kind: Kind
  readonly name: string
  readonly params: string
  readonly result: string | undefined
}

const kinds: ReadonlyArray<Kind> = ["agentRequest", "agentNotification", "clientRequest", "clientNotification"]

/** Who handles a method, by its `x-side`. Proxy methods pass between a conductor and its proxies only. */
const handlers: Readonly<Record<string, ReadonlyArray<"agent" | "client">>> = {
  agent: ["agent"],
  client: ["client"],
  protocol: ["agent", "client"],
  proxy: [],
}

const methodsOf = (definitions: Definitions): ReadonlyArray<Method> =>
  Object.entries(definitions).flatMap(([params, { "x-method": name, "x-side": side = "" }]) => {
    if (name === undefined || params.endsWith("Response")) return []
    const role = params.endsWith("Request") ? "Request" : "Notification"
    if (!params.endsWith(role)) unsupported(params, "a method that is neither a request nor a notification")
    const result = role === "Request" ? params.replace(/Request$/, "Response") : undefined
    if (result && definitions[result]?.["x-method"] !== name) unsupported(params, `a request without ${result}`)
    const sides = handlers[side] ?? unsupported(params, `the side "${side}"`)
    return sides.map((handler): Method => ({ kind: `${handler}${role}`, name, params, result }))
  })

/** Prints a version's method table, as types and as values, and the fast path for `session/update`. */
export const printMethods = (
  version: number,
  definitions: Definitions,
  stable: Definitions,
  shapes: ReadonlyMap<string, Flat>,
): string => {
  const methods = methodsOf(definitions)
  const rows = (kind: Kind, row: (method: Method, isUnstable: boolean) => string) =>
    methods
      .filter((method) => method.kind === kind)
      .map((method) => `    ${row(method, !(method.params in stable))}\n`)
      .join("")
  const typeRow = ({ name, params, result }: Method, isUnstable: boolean) =>
    `${isUnstable ? "/** @unstable */ " : ""}"${name}": { params: types.${params}${result ? `; result: types.${result}` : ""} }`
  const valueRow = ({ name, params, result }: Method, isUnstable: boolean) =>
    `["${name}", { params: shape("${params}")${result ? `, result: shape("${result}")` : ""}${isUnstable ? ", unstable: true" : ""} }],`
  const update = methods.find(({ name }) => name === "session/update") ?? unsupported("session/update", "its absence")
  const guard = printGuard(update.params, shapes)
  return `import type { Method, MethodTable } from "../methodTable.ts"
import { ${guard.code.includes("formats[") ? "formats, " : ""}isObject } from "../shape.ts"
import type * as types from "./V${version}.ts"
import { shape } from "./v${version}Shapes.ts"

export interface Methods {
${kinds.map((kind) => `  ${kind}: {\n${rows(kind, typeRow)}  }\n`).join("")}}

export const methods: MethodTable = {
${kinds.map((kind) => `  ${kind}: new Map<string, Method>([\n${rows(kind, valueRow)}  ]),\n`).join("")}}

${guard.code}
/** True only for \`session/update\` params that the lenient reader would accept as they are. */
export const isCleanUpdate = ${guard.name}
`
}

/** Prints the error codes of all versions, named after their titles. */
export const printErrorCodes = (versions: ReadonlyArray<Definitions>): string => {
  const lines = versions
    .flatMap(({ ErrorCode }) => ErrorCode?.anyOf ?? unsupported("ErrorCode", "a form other than a union"))
    .filter((member) => member.const !== undefined)
    .map(({ title = "", const: code }) => {
      const name = title.toLowerCase().replaceAll(/\W+(\w)/g, (_, initial: string) => initial.toUpperCase())
      return `  ${name}: ${code},\n`
    })
  return `/** The error codes that JSON-RPC and ACP define. */
export const ErrorCode = {
${[...new Set(lines)].join("")}} as const
`
}
