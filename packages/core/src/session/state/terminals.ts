import * as Base64 from "effect/encoding/Base64"
import * as Result from "effect/Result"
import type * as Change from "./changes.ts"
import type { Terminal } from "./model.ts"
import { type SessionState, type TerminalRecord, withStore } from "./state.ts"
import * as Table from "./table.ts"
import * as Text from "./text.ts"
import { defined, patched, patchedMeta, weigh } from "./values.ts"

const decoder = new TextDecoder("utf-8", { ignoreBOM: true })

/** Where a last, incomplete character starts. A streaming `TextDecoder` would hold that as mutable state. */
const completeLength = (bytes: Uint8Array): number => {
  for (let back = 1; back <= 3; back++) {
    const byte = bytes[bytes.length - back] ?? 0
    if (byte < 0x80) break
    if (byte >= 0xc0) return back < (byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : 2) ? bytes.length - back : bytes.length
  }
  return bytes.length
}

/** Decodes base64 output that follows the bytes `partial`. Invalid base64 gives nothing. */
export const decode = (partial: ReadonlyArray<number>, data: string): Change.Output | undefined => {
  const decoded = Base64.decode(data)
  if (Result.isFailure(decoded)) return undefined
  const bytes = new Uint8Array(partial.length + decoded.success.length)
  bytes.set(partial)
  bytes.set(decoded.success, partial.length)
  const end = completeLength(bytes)
  return { text: decoder.decode(bytes.subarray(0, end)), partial: [...bytes.subarray(end)] }
}

export const record = (state: SessionState, id: string): TerminalRecord =>
  Table.find(state.store.terminals, id)?.value ?? {
    terminal: { id, output: "", truncated: false, cancellable: false },
    text: Text.empty,
    partial: [],
  }

const put = (state: SessionState, old: Terminal, before: Text.Text, output: Change.Output): SessionState => {
  const text = Text.seal(Text.append(before, output.text, state.limits.terminalSize))
  const terminal = { ...old, output: Text.read(text), truncated: text.truncated }
  const value = { terminal, text, partial: output.partial }
  return withStore(state, { terminals: Table.set(state.store.terminals, terminal.id, value, weigh(terminal)) })
}

export const change = (state: SessionState, patch: Change.TerminalChanged): SessionState => {
  const { terminal, text, partial } = record(state, patch.terminalId)
  const next = defined({
    ...terminal,
    command: patched(terminal.command, patch.command),
    cwd: patched(terminal.cwd, patch.cwd),
    size: patched(terminal.size, patch.size),
    exit: patched(terminal.exit, patch.exit),
    cancellable: patched(terminal.cancellable, patch.cancellable, false),
    meta: patchedMeta(terminal.meta, patch),
  })
  return patch.output === undefined
    ? put(state, next, text, { text: "", partial })
    : put(state, next, Text.empty, patch.output ?? { text: "", partial: [] })
}

export const chunk = (state: SessionState, output: Change.TerminalChunk): SessionState => {
  const { terminal, text } = record(state, output.terminalId)
  return put(state, terminal, text, output)
}
