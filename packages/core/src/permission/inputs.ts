import * as Arr from "effect/Array"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import type { Reading } from "../agents/model.ts"
import type * as V1 from "../protocol/generated/V1.ts"
import type * as V2 from "../protocol/generated/V2.ts"
import type { Version } from "../protocol/Protocol.ts"
import { changesIn, namedIn } from "../session/state/callFacts.ts"
import { pathOfUrl } from "../session/state/fileUrl.ts"
import type { Diff, ToolCall } from "../session/state/model.ts"
import { isOmitted, keys, plainKey } from "../session/state/rawInput.ts"
import { textOf } from "../session/state/SessionState.ts"
import { parse } from "./commands/parse.ts"
import { type Edit, type Input, isChanging, type Kind, type Option } from "./model.ts"
import { inEnvelope, inUnified, isEnvelope } from "./patches.ts"
import { toLine } from "./shell.ts"

/** A call to one of the host services. */
export type HostCall =
  | { readonly _tag: "Tool"; readonly tool: string; readonly input: unknown; readonly needsApproval?: boolean }
  | { readonly _tag: "Read"; readonly path: string }
  | {
      readonly _tag: "Write"
      readonly path: string
      /** What the file holds now, if it exists and is text. */
      readonly oldText: string | undefined
      readonly newText: string
      readonly description?: string | undefined
    }
  | {
      readonly _tag: "Run"
      readonly command: string
      readonly env: Readonly<Record<string, string>>
      readonly cwd: string
    }

const oldTextKey = /^old(string|str|text)$/
const patchKey = /^(diff|patch|patchtext)$/
// Editors, task lists and the like use `command` for the name of an operation.
const operation =
  /^(view|create|str_?replace|insert|append|undo_edit|add|update|complete|list|get|search|remove|delete|rename|move)$/i

const strings = (value: unknown) => Arr.ensure(value).filter((it): it is string => Predicate.isString(it) && it !== "")

type Fields = ReadonlyArray<readonly [key: string, value: unknown]>

/** A call's input is searched a dozen times for each report of it. */
const knownFields = new WeakMap<object, Fields>()

const fieldsOf = (value: unknown): Fields => {
  if (!Predicate.isObject(value)) return []
  const fields = knownFields.get(value) ?? Object.entries(value).map(([key, field]) => [plainKey(key), field] as const)
  knownFields.set(value, fields)
  return fields
}

const valuesAt = (value: unknown, key: RegExp) => {
  const values: Array<unknown> = []
  for (const field of fieldsOf(value)) if (key.test(field[0])) values.push(field[1])
  return values
}

const linesIn = (input: unknown, kind: Kind): ReadonlyArray<string> => {
  const args = valuesAt(input, keys.args).flat().map(String)
  return fieldsOf(input).flatMap(([key, command]) => {
    if (!keys.command.test(key)) return []
    if (key === "commands" && kind !== "execute") return []
    if (key === "commands") return [command].flat().flatMap((it) => (Predicate.isString(it) ? it : linesIn(it, kind)))
    if (Array.isArray(command)) return toLine([...command.map(String), ...args])
    if (!Predicate.isString(command) || (kind !== "execute" && operation.test(command))) return []
    return args.length === 0 ? command : `${command} ${toLine(args)}`
  })
}

/** Several commands as one line. One that we cannot read gets a shell of its own, so that it cannot swallow the next. */
const commandIn = (rawInput: unknown, kind: Kind) => {
  const lines = [...new Set(linesIn(rawInput, kind))]
  if (lines.length < 2) return lines[0]
  return lines.map((line) => (parse(line) ? line : toLine(["sh", "-c", line]))).join("\n")
}

const envIn = (rawInput: unknown) => {
  const [env] = valuesAt(rawInput, keys.env)
  if (!Predicate.isObjectOrArray(env)) return undefined
  const pairs = Object.entries(env).map(([key, value]: [string, unknown]) =>
    Predicate.hasProperty(value, "name") && Predicate.hasProperty(value, "value")
      ? [value.name, value.value]
      : [key, value],
  )
  return Record.fromEntries(
    pairs.map(([name, value]) => [String(name), Predicate.isString(value) ? value : JSON.stringify(value)]),
  )
}

/** The input itself, and each edit in a list or a record of them. */
const entriesOf = (rawInput: unknown): ReadonlyArray<unknown> => [
  rawInput,
  ...valuesAt(rawInput, keys.batch).flatMap((batch) => (Predicate.isObjectOrArray(batch) ? Object.values(batch) : [])),
]

const pathsIn = (rawInput: unknown, kinds: ReadonlyArray<Kind>) =>
  [
    ...entriesOf(rawInput).flatMap((entry) => valuesAt(entry, keys.path)),
    ...(kinds.includes("move") ? valuesAt(rawInput, keys.move) : []),
    ...(kinds.some(isChanging) ? valuesAt(rawInput, keys.batch).filter(Predicate.isObject).flatMap(Object.keys) : []),
  ]
    .flatMap(strings)
    .map(pathOfUrl)

/** The deletions and renames that are sent as an edit. */
const removalsIn = (rawInput: unknown): ReadonlyArray<Kind> =>
  entriesOf(rawInput).flatMap((entry) => {
    const verbs = valuesAt(entry, /^(type|operation|command)$/).flatMap(strings)
    if (verbs.some((verb) => /^(delete|remove)$/i.test(verb))) return "delete"
    const moves = verbs.some((verb) => /^(move|rename)$/i.test(verb)) || valuesAt(entry, /^movepath$/).some(Boolean)
    return moves ? "move" : []
  })

/** The patches in a tool's input. Only an edit's diff is applied; another tool may merely quote one. */
const patchesIn = (rawInput: unknown, kind: Kind) => [
  ...(isChanging(kind) ? valuesAt(rawInput, patchKey).flatMap(strings) : []),
  ...[rawInput, ...valuesAt(rawInput, isChanging(kind) ? /^input$/ : /^(input|patch|patchtext)$/)]
    .flatMap(strings)
    .filter(isEnvelope),
]

const kindsOf = ({ changes, meta }: Diff): ReadonlyArray<Kind> =>
  changes.map(({ operation, path }) => {
    if (operation === "delete" || meta?.kind === "delete") return "delete"
    if (operation === "move") return "move"
    return path !== undefined && ["add", "modify", "copy"].includes(operation) ? "edit" : "other"
  })

type Shown = Pick<Input, "diffs" | "edits" | "omitted">

/** The changes that a tool call shows as content, if it shows any. */
const changeOf = (diffs: ReadonlyArray<Diff>): Shown | undefined => {
  if (diffs.length === 0) return undefined
  const changes = changesIn(diffs)
  const edits = changes.flatMap(({ path, oldText, newText }) =>
    path === undefined || newText === undefined ? [] : [{ path, oldText: oldText || undefined, newText }],
  )
  const patches = diffs.flatMap((diff) =>
    diff.patch ? [{ paths: namedIn(diff.changes), text: diff.patch.text, fragment: false }] : [],
  )
  const omitted = [
    ...changes.flatMap(({ path, omitted }) => (omitted ? strings(path) : [])),
    ...diffs.flatMap((diff) => (diff.omitted ? namedIn(diff.changes) : [])),
  ]
  return edits.length + patches.length + omitted.length > 0 ? { edits, diffs: patches, omitted } : undefined
}

/** The diff of an agent that sent none as content, but whose tool's input holds one or a replacement. */
const changeIn = (rawInput: unknown, [patch]: ReadonlyArray<string>, paths: ReadonlyArray<string>): Shown => {
  const text = (key: RegExp) => valuesAt(rawInput, key).find(Predicate.isString)
  if (isOmitted(patch)) return { omitted: paths }
  if (patch !== undefined) return { diffs: [{ paths, text: patch, fragment: false }] }
  const [path] = pathsIn(rawInput, ["edit"])
  const oldText = text(oldTextKey)
  const newText = text(oldText === undefined ? /^(content|filetext)$/ : /^new(string|str|text)$/)
  if (path === undefined || newText === undefined) return {}
  return isOmitted(oldText) || isOmitted(newText)
    ? { omitted: [path] }
    : { edits: [{ path, oldText: oldText || undefined, newText }] }
}

/** A diff shows one replacement even where the tool's input says to make it throughout the file. */
const withReach = (rawInput: unknown) => {
  const throughout = new Set(
    [rawInput, ...valuesAt(rawInput, /^edits$/).flat()]
      .filter((entry) => valuesAt(entry, /^(replaceall|allowmultiple)$/).includes(true))
      .flatMap((entry) => valuesAt(entry, oldTextKey)),
  )
  return (edit: Edit): Edit => ({ ...edit, everywhere: throughout.has(edit.oldText) })
}

const read = (given: ToolCall, reading: Reading | undefined, withChange: boolean): Input => {
  const { tool, purpose, incomplete, ...fields } = reading ?? {}
  const call = reading ? { ...given, ...fields } : given
  const { kind, rawInput } = call
  const diffs = call.content.filter((part) => part.type === "diff")
  const command = commandIn(rawInput, kind)
  const stated = [kind, ...diffs.flatMap(kindsOf), ...(isChanging(kind) ? removalsIn(rawInput) : [])]
  const named = [...call.locations.map(({ path }) => path), ...namedIn(changesIn(diffs)), ...pathsIn(rawInput, stated)]
  const patches = tool === undefined ? patchesIn(rawInput, kind) : []
  const effects = [...patches, ...diffs.flatMap(({ patch }) => patch?.text ?? [])].map((text) =>
    isEnvelope(text) && patches.includes(text) ? inEnvelope(text) : inUnified(text, [...new Set(named)]),
  )
  const paths = [...new Set([...named, ...effects.flatMap((it) => it.paths)])]
  const others = [
    ...stated,
    ...effects.flatMap((it) => it.kinds),
    ...(command === undefined ? [] : ["execute" as const]),
  ]
  const shown = () =>
    changeOf(diffs) ?? (kind === "edit" || patches.length > 0 ? changeIn(rawInput, patches, paths) : {})
  const change = withChange ? shown() : {}
  return {
    source: "agent",
    toolCallId: call.id,
    callKey: `${call.position} ${call.id}`,
    title: call.title ?? call.name ?? kind,
    kinds: [kind, ...new Set(others.filter((it) => it !== kind))],
    paths,
    cwd: command === undefined && kind !== "execute" ? undefined : valuesAt(rawInput, keys.cwd).flatMap(strings)[0],
    command,
    tool,
    purpose,
    env: envIn(rawInput),
    edits: change.edits?.map(withReach(rawInput)),
    diffs: change.diffs,
    omitted: change.omitted,
    rawInput,
    content: call.content.flatMap((part) => (part.type === "content" ? textOf([part.content]) : [])).join("\n"),
    incomplete: call.truncated || incomplete,
    factsLost: call.factsLost,
    options: [],
  }
}

/** What a tool call does, from all that it says and from what the agent's profile reads in it. */
export const fromToolCall = (call: ToolCall, reading?: Reading): Input => read(call, reading, true)

/** The same without the change that it shows, which only a person needs. */
export const factsOf = (call: ToolCall, reading: Reading | undefined): Input => read(call, reading, false)

const optionsOf = ({ options }: { readonly options: ReadonlyArray<Option> }) =>
  options.map(({ optionId, name, kind }) => ({ optionId, name, kind }))

/** What a v1 request asks for. `toolCall` is the session's, with the request's own update folded in. */
export const fromV1 = (
  params: V1.RequestPermissionRequest,
  toolCall: ToolCall | undefined,
  reading?: Reading,
): Input => {
  const { toolCallId, title } = params.toolCall
  const asked: Input = toolCall
    ? fromToolCall(toolCall, reading)
    : {
        source: "agent",
        toolCallId,
        title: title ?? "other",
        kinds: ["other"],
        paths: [],
        incomplete: true,
        options: [],
      }
  return { ...asked, options: optionsOf(params) }
}

/** What a v2 request asks for. `toolCall` is the session's, with a `tool_call` subject folded in. */
export const fromV2 = (
  params: V2.RequestPermissionRequest,
  toolCall: ToolCall | undefined,
  reading?: Reading,
): Input => {
  const { subject, title } = params
  const asked = {
    source: "agent",
    title,
    description: params.description ?? undefined,
    options: optionsOf(params),
  } as const
  if (subject?.type === "tool_call" && toolCall !== undefined) return { ...fromToolCall(toolCall, reading), ...asked }
  if (subject?.type !== "command") return { ...asked, kinds: ["other"], paths: [], incomplete: true }
  const { command, cwd } = subject
  return { ...asked, toolCallId: subject.toolCallId ?? undefined, kinds: ["execute"], paths: [], command, cwd }
}

/** Reads a permission request. Methods, so that each version's may take the params that its connection decoded. */
interface PermissionReader {
  toolCall(
    params: V1.RequestPermissionRequest | V2.RequestPermissionRequest,
  ): { readonly toolCallId: string } | undefined
  input(
    params: V1.RequestPermissionRequest | V2.RequestPermissionRequest,
    merged: ToolCall | undefined,
    reading: Reading | undefined,
  ): Input
}

export const permissionReaders: Record<Version, PermissionReader> = {
  1: { toolCall: (params: V1.RequestPermissionRequest) => params.toolCall, input: fromV1 },
  2: {
    toolCall: ({ subject }: V2.RequestPermissionRequest) =>
      subject?.type === "tool_call" ? subject.toolCall : undefined,
    input: fromV2,
  },
}

const options: ReadonlyArray<Option> = [
  { optionId: "allow", name: "Allow", kind: "allow_once" },
  { optionId: "reject", name: "Reject", kind: "reject_once" },
]

export const fromHostCall = (call: HostCall): Input => {
  switch (call._tag) {
    case "Tool":
      return {
        source: "tool",
        title: call.tool,
        kinds: ["other"],
        paths: [],
        tool: call.tool,
        rawInput: call.input,
        needsApproval: call.needsApproval,
        options,
      }
    case "Read":
      return { source: "file-read", title: `Read ${call.path}`, kinds: ["read"], paths: [call.path], options }
    case "Write": {
      const { path, oldText, newText, description } = call
      const edits = [{ path, oldText, newText }]
      return {
        source: "file-write",
        title: `Write ${path}`,
        description,
        kinds: ["edit"],
        paths: [path],
        edits,
        options,
      }
    }
    case "Run": {
      const { command, env, cwd } = call
      return { source: "terminal", title: command, kinds: ["execute"], paths: [], command, env, cwd, options }
    }
  }
}
