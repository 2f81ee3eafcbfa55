/** Fitting text to a terminal's columns, and colouring it. The text must be harmless already. */
import * as Record from "effect/Record"
import type { Output } from "../Stdio.ts"
import { fitting, widthOf } from "./width.ts"

export const expandTabs = (text: string): string => text.replaceAll("\t", "    ")

export const clip = (text: string, columns: number): string =>
  fitting(text, columns) === text.length ? text : `${text.slice(0, fitting(text, columns - 1))}…`

/** Cuts a line into rows, keeping every character. */
export const split = (line: string, columns: number): Array<string> => {
  const rows: Array<string> = []
  for (let rest = line; rest !== "" || rows.length === 0;) {
    const end = fitting(rest, columns)
    rows.push(rest.slice(0, end))
    rest = rest.slice(end)
  }
  return rows
}

/** Breaks a line between words. The rows after the first are indented by `hang`. */
export const wrap = (line: string, columns: number, hang = 0): Array<string> => {
  const rows: Array<string> = []
  const indent = " ".repeat(hang < columns / 2 ? hang : 0)
  for (let rest = line; ;) {
    const lead = rows.length > 0 ? indent : ""
    const end = fitting(rest, columns - lead.length)
    if (end === rest.length) return [...rows, lead + rest]
    const space = rest.slice(0, end + 1).lastIndexOf(" ")
    const breaks = space > (rows.length > 0 ? 0 : hang)
    rows.push(lead + rest.slice(0, breaks ? space : end))
    rest = rest.slice(breaks ? space + 1 : end)
  }
}

/** A table whose last column wraps, under the others where there is no room beside them. */
export const columns = (
  rows: ReadonlyArray<ReadonlyArray<string>>,
  { indent = 0, width }: { readonly indent?: number; readonly width?: number | undefined } = {},
): string => {
  const widths = (rows[0] ?? []).map((_, at) => rows.reduce((most, row) => Math.max(most, widthOf(row[at] ?? "")), 0))
  const limit = width || Infinity
  const line = (row: ReadonlyArray<string>) => {
    const cells = row.slice(0, -1).map((cell, at) => cell + " ".repeat((widths[at] ?? 0) - widthOf(cell) + 2))
    const head = " ".repeat(indent) + cells.join("")
    const beside = limit - widthOf(head) >= 30
    const margin = " ".repeat(beside ? widthOf(head) : indent + 8)
    const last = wrap(row.at(-1) ?? "", limit - margin.length).join(`\n${margin}`)
    return `${(beside ? head + last : `${head.trimEnd()}\n${margin}${last}`).trimEnd()}\n`
  }
  return rows.map(line).join("")
}

const codes = {
  bold: [1, 22],
  dim: [2, 22],
  italic: [3, 23],
  underline: [4, 24],
  inverse: [7, 27],
  red: [31, 39],
  green: [32, 39],
  yellow: [33, 39],
  magenta: [35, 39],
  cyan: [36, 39],
} as const

export type Paint = (text: string) => string

export type Style = Readonly<Record<keyof typeof codes, Paint>>

export const styleFor = (output: Output): Style => {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env
  const wanted = FORCE_COLOR ? FORCE_COLOR !== "0" && FORCE_COLOR !== "false" : output.isTerminal && TERM !== "dumb"
  const paint = ([on, off]: readonly [number, number]): Paint =>
    wanted && !NO_COLOR ? (text) => (text === "" ? "" : `\x1b[${on}m${text}\x1b[${off}m`) : (text) => text
  return Record.map(codes, paint)
}
