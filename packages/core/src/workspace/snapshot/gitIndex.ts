/** Git's index format (`gitformat-index`), for SHA-1. Reading it here saves two processes for each snapshot. */

import { stamp } from "./model.ts"
import { compareBytes, concat, decodeName } from "./names.ts"

/** One file. Its fixed fields stay where they were read, at `at` in `view`. */
export interface Entry {
  readonly view: DataView
  readonly at: number
  readonly name: Uint8Array
}

type Pair = readonly [before: Entry | undefined, after: Entry | undefined]

const signature = 0x44495243
const headerLength = 12
const idLength = 20
const field = { changed: 0, seconds: 8, nanos: 12, inode: 20, mode: 24, size: 36, id: 40, flags: 60, name: 62 }
const extendedFlag = 0x4000
const nameLengthBits = 0xfff
const submoduleMode = 0o160000

const read = ({ view, at }: Entry, offset: number) => view.getUint32(at + offset)
const bytesAt = ({ view, at }: Entry, offset: number, length: number) =>
  new Uint8Array(view.buffer, view.byteOffset + at + offset, length)
const padded = (length: number) => (length + 8) & ~7

export const sizeOf = (entry: Entry): number => read(entry, field.size)

export const modeOf = (entry: Entry): number => read(entry, field.mode)

/** Its lowest 32 bits. */
export const inodeOf = (entry: Entry): number => read(entry, field.inode)

/** The second in which the file or its rights last changed. */
export const changedAt = (entry: Entry): number => read(entry, field.changed)

const hexDigits = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"))

export const idOf = ({ view, at }: Entry): string => {
  let id = ""
  for (let offset = 0; offset < idLength; offset++) id += hexDigits[view.getUint8(at + field.id + offset)]
  return id
}

export const stampOf = (entry: Entry): string =>
  stamp(sizeOf(entry), read(entry, field.seconds) * 1e3 + Math.floor(read(entry, field.nanos) / 1e6))

/** Not a submodule, a conflict, or a file that git was told to overlook or to add later. */
export const isPlain = (entry: Entry): boolean =>
  entry.view.getUint16(entry.at + field.flags) <= nameLengthBits && read(entry, field.mode) !== submoduleMode

/** The entries of an index of version 2, 3 or 4. Throws on anything else. */
export const parse = (index: Uint8Array): Array<Entry> => {
  const view = new DataView(index.buffer, index.byteOffset, index.length)
  const bytes = new Uint8Array(index.buffer, index.byteOffset, index.length)
  const version = view.getUint32(4)
  if (view.getUint32(0) !== signature || version < 2 || version > 4) throw new Error("Not a git index")
  const entries: Array<Entry> = []
  let name: Uint8Array = new Uint8Array()
  for (let at = headerLength, left = view.getUint32(8); left > 0; left--) {
    const flags = view.getUint16(at + field.flags)
    let start = at + field.name + (flags & extendedFlag ? 2 : 0)
    // Version 4 says how much of the previous name to drop, and then gives only the rest.
    let dropped = -1
    if (version === 4)
      do dropped = (dropped + 1) * 128 + (view.getUint8(start) & 127)
      while (view.getUint8(start++) > 127)
    const end = bytes.indexOf(0, start)
    const rest = bytes.subarray(start, end)
    name = version === 4 ? concat([name.subarray(0, name.length - dropped), rest]) : rest
    if (end === -1 || Math.min(name.length, nameLengthBits) !== (flags & nameLengthBits))
      throw new Error("A damaged git index")
    entries.push({ view, at, name })
    at = version === 4 ? end + 1 : at + padded(end - at)
  }
  return entries
}

/** An index of plain entries that are in order. Git takes a checksum of zeros as one that was not computed. */
export const serialize = (entries: ReadonlyArray<Entry>): Uint8Array => {
  const length = entries.reduce((sum, { name }) => sum + padded(field.name + name.length), headerLength + idLength)
  const index = new Uint8Array(length)
  const view = new DataView(index.buffer)
  for (const [place, value] of [signature, 2, entries.length].entries()) view.setUint32(place * 4, value)
  let at = headerLength
  for (const entry of entries) {
    index.set(bytesAt(entry, 0, field.flags), at)
    view.setUint16(at + field.flags, Math.min(entry.name.length, nameLengthBits))
    index.set(entry.name, at + field.name)
    at += padded(field.name + entry.name.length)
  }
  return index
}

/** Whether git left an index as it was, going by its length and checksum. */
export const isUntouched = (before: Uint8Array, after: Uint8Array): boolean =>
  before.length === after.length && compareBytes(before.subarray(-idLength), after.subarray(-idLength)) === 0

const isSameFile = (a: Entry, b: Entry) => {
  for (let offset = field.id; offset < field.flags; offset += 4) if (read(a, offset) !== read(b, offset)) return false
  return read(a, field.mode) === read(b, field.mode)
}

/** The files that differ in content or mode, by name, with their entry on each side that has one. */
export const differences = (before: Uint8Array, after: Uint8Array): Map<string, Pair> => {
  const found = new Map<string, Pair>()
  if (before === after) return found
  const [olds, news] = [parse(before), parse(after)]
  for (let left = 0, right = 0; left < olds.length || right < news.length;) {
    const [a, b] = [olds[left]!, news[right]!]
    const order = left === olds.length ? 1 : right === news.length ? -1 : compareBytes(a.name, b.name)
    if (order < 0) found.set(decodeName(a.name), [a, undefined])
    else if (order > 0) found.set(decodeName(b.name), [undefined, b])
    else if (!isSameFile(a, b)) found.set(decodeName(a.name), [a, b])
    if (order <= 0) left++
    if (order >= 0) right++
  }
  return found
}
