import type * as Path from "effect/Path"

const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true })
const encoder = new TextEncoder()
const escapeBase = 0xdc00

/** A file's name as text. In one that is not UTF-8, each byte above 127 becomes a lone surrogate, so none is lost. */
export const decodeName = (bytes: Uint8Array): string => {
  try {
    return decoder.decode(bytes)
  } catch {
    return Array.from(bytes, (byte) => String.fromCharCode(byte < 128 ? byte : escapeBase + byte)).join("")
  }
}

export const encodeName = (name: string): Uint8Array =>
  name.isWellFormed() ? encoder.encode(name) : Uint8Array.from(name, (char) => char.charCodeAt(0) % 256)

/** The way from one folder to a path, with `/` between the parts. */
export const nameFrom = (path: Path.Path, folder: string, file: string): string =>
  path.relative(folder, file).split(path.sep).join("/")

/** The same for a path that is inside the folder; `""` for the folder itself. */
export const nameInside = (path: Path.Path, folder: string, file: string): string | undefined => {
  const name = nameFrom(path, folder, file)
  return name === ".." || name.startsWith("../") || path.isAbsolute(name) ? undefined : name
}

export const concat = (parts: ReadonlyArray<Uint8Array>): Uint8Array => {
  const whole = new Uint8Array(parts.reduce((sum, { length }) => sum + length, 0))
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0)
  return whole
}

/** Orders by bytes, as git orders names. */
export const compareBytes = (a: Uint8Array, b: Uint8Array): number => {
  for (let at = 0; at < a.length && at < b.length; at++) if (a[at] !== b[at]) return a[at]! - b[at]!
  return a.length - b.length
}
