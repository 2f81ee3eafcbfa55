import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import type * as V1 from "../protocol/generated/V1.ts"
import type * as V2 from "../protocol/generated/V2.ts"
import type { Diff, ToolCall } from "../session/state/model.ts"
import { isOmitted, keys, plainKey } from "../session/state/rawInput.ts"
import { textOf } from "../session/state/SessionState.ts"
import { type Edit, type Input, isChanging, type Kind, type Option } from "./model.ts"
import { toLine } from "./shell.ts"

/** A call to one of the host services. */
export type HostCall =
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
// Editor tools use `command` for the name of an operation.
const editorOperation = /^(view|create|str_?replace|insert|append|undo_edit)$/i

const strings = (value: unknown) => [value].flat().filter((it): it is string => Predicate.isString(it) && it !== "")

const fieldsOf = (value: unknown) =>
  Object.entries(Predicate.isObject(value) ? value : {}).map(([key, field]) => [plainKey(key), field] as const)

const valuesAt = (value: unknown, key: RegExp) =>
  fieldsOf(value).flatMap(([name, field]) => (key.test(name) ? [field] : []))

const commandIn = (rawInput: unknown, kind: Kind) => {
  const [command] = valuesAt(rawInput, keys.command)
  const args = valuesAt(rawInput, keys.args).flat()
  if (Array.isArray(command)) return toLine([...command, ...args].map(String))
  if (!Predicate.isString(command) || (kind !== "execute" && editorOperation.test(command))) return undefined
  return args.length === 0 ? command : `${command} ${toLine(args.map(String))}`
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

const pathsIn = (rawInput: unknown, kind: Kind) => {
  const [batch] = valuesAt(rawInput, keys.batch)
  const entries = Predicate.isObjectOrArray(batch) ? Object.values(batch) : []
  return [
    ...[rawInput, ...entries].flatMap((entry) => valuesAt(entry, keys.path)),
    ...(kind === "move" ? valuesAt(rawInput, keys.move) : []),
    ...(isChanging(kind) && Predicate.isObject(batch) ? Object.keys(batch) : []),
  ].flatMap(strings)
}

const pathsOf = ({ changes }: Diff) => changes.flatMap(({ oldPath, path }) => strings([oldPath, path]))

const kindsOf = ({ changes, meta }: Diff): ReadonlyArray<Kind> =>
  changes.map(({ operation, path }) => {
    if (operation === "delete" || meta?.kind === "delete") return "delete"
    if (operation === "move") return "move"
    return path !== undefined && ["add", "modify", "copy"].includes(operation) ? "edit" : "other"
  })

type Shown = Pick<Input, "diffs" | "edits" | "omitted">

/** The changes that a tool call shows as content, if it shows any. */
const changeOf = (diffs: ReadonlyArray<Diff>): Shown | undefined => {
  const changes = diffs.flatMap(({ changes }) => changes)
  const edits = changes.flatMap(({ path, oldText, newText }) =>
    path === undefined || newText === undefined ? [] : [{ path, oldText: oldText || undefined, newText }],
  )
  const patches = diffs.flatMap((diff) =>
    diff.patch ? [{ paths: pathsOf(diff), text: diff.patch.text, fragment: false }] : [],
  )
  const omitted = [
    ...changes.flatMap(({ path, omitted }) => (omitted ? strings(path) : [])),
    ...diffs.flatMap((diff) => (diff.omitted ? pathsOf(diff) : [])),
  ]
  return edits.length + patches.length + omitted.length > 0 ? { edits, diffs: patches, omitted } : undefined
}

/** The diff of an agent that sent none as content, but whose tool's input holds one or a replacement. */
const changeIn = (rawInput: unknown, paths: ReadonlyArray<string>): Shown => {
  const text = (key: RegExp) => valuesAt(rawInput, key).find(Predicate.isString)
  const patch = text(/^(diff|patch)$/)
  if (isOmitted(patch)) return { omitted: paths }
  if (patch !== undefined) return { diffs: [{ paths, text: patch, fragment: false }] }
  const [path] = pathsIn(rawInput, "edit")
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

export const fromToolCall = (call: ToolCall): Input => {
  const { kind, rawInput } = call
  const diffs = call.content.filter((part) => part.type === "diff")
  const command = commandIn(rawInput, kind)
  const paths = [
    ...new Set([...call.locations.map(({ path }) => path), ...diffs.flatMap(pathsOf), ...pathsIn(rawInput, kind)]),
  ]
  const change = changeOf(diffs) ?? (kind === "edit" ? changeIn(rawInput, paths) : {})
  return {
    source: "agent",
    toolCallId: call.id,
    callKey: `${call.position} ${call.id}`,
    title: call.title ?? call.name ?? kind,
    kinds: [kind, ...diffs.flatMap(kindsOf), ...(command === undefined ? [] : (["execute"] as const))],
    paths,
    cwd: command === undefined && kind !== "execute" ? undefined : valuesAt(rawInput, keys.cwd).flatMap(strings)[0],
    command,
    env: envIn(rawInput),
    edits: change.edits?.map(withReach(rawInput)),
    diffs: change.diffs,
    omitted: change.omitted,
    rawInput,
    content: call.content.flatMap((part) => (part.type === "content" ? textOf([part.content]) : [])).join("\n"),
    incomplete: call.truncated,
    factsLost: call.factsLost,
    options: [],
  }
}

const optionsOf = ({ options }: { readonly options: ReadonlyArray<Option> }) =>
  options.map(({ optionId, name, kind }) => ({ optionId, name, kind }))

/** What a v1 request asks for. `toolCall` is the session's, with the request's own update folded in. */
export const fromV1 = (params: V1.RequestPermissionRequest, toolCall: ToolCall | undefined): Input => {
  const { toolCallId, title } = params.toolCall
  const asked: Input = toolCall
    ? fromToolCall(toolCall)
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
export const fromV2 = (params: V2.RequestPermissionRequest, toolCall: ToolCall | undefined): Input => {
  const { subject, title } = params
  const asked = {
    source: "agent",
    title,
    description: params.description ?? undefined,
    options: optionsOf(params),
  } as const
  if (subject?.type === "tool_call" && toolCall !== undefined) return { ...fromToolCall(toolCall), ...asked }
  if (subject?.type !== "command") return { ...asked, kinds: ["other"], paths: [], incomplete: true }
  const { command, cwd } = subject
  return { ...asked, toolCallId: subject.toolCallId ?? undefined, kinds: ["execute"], paths: [], command, cwd }
}

const options: ReadonlyArray<Option> = [
  { optionId: "allow", name: "Allow", kind: "allow_once" },
  { optionId: "reject", name: "Reject", kind: "reject_once" },
]

export const fromHostCall = (call: HostCall): Input => {
  switch (call._tag) {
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
