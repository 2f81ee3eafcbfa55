/** Makes text from agents and files fit to show. Each character is judged alone, so a stream may be cut anywhere. */
import { stripVTControlCharacters } from "node:util"

const picture = (character: string) => {
  const code = character.codePointAt(0) ?? 0
  return code < 0x20 ? String.fromCharCode(0x2400 + code) : `<U+${code.toString(16).toUpperCase().padStart(4, "0")}>`
}

/** Control characters, and those that reorder text, become visible. Tabs and newlines stay. */
export const harmless = (text: string): string =>
  text.replace(/[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu, (character) =>
    character === "\r" ? "" : picture(character),
  )

/** For one line that a person is to approve: everything invisible becomes visible, except spaces and tabs. */
export const exact = (line: string): string =>
  line.replace(/(?![ \t])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu, picture)

export const shorten = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length - 1).toWellFormed()}…` : text

/** Harmless, short, and on one line. */
export const oneLine = (text: string, length = 500): string =>
  harmless(shorten(text, length).replace(/\s+/g, " ").trim())

/** A program's output, without its colours, its blank lines and the progress that it wrote over. */
export const linesOf = (output: string): ReadonlyArray<string> =>
  stripVTControlCharacters(output)
    .split("\n")
    .map((line) => harmless(line.slice(line.trimEnd().lastIndexOf("\r") + 1).trimEnd()))
    .filter((line) => line !== "")

export const lastLines = (output: string, count: number): ReadonlyArray<string> =>
  linesOf(output.slice(-8192))
    .slice(-count)
    .map((line) => shorten(line, 500))

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`

/** JSON escapes the controls of ASCII, but terminals obey some others. */
export const terminalSafeJson = (json: string): string =>
  json.replace(
    /[\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  )
