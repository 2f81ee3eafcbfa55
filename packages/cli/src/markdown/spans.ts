/** Text in pieces that are painted differently, so that it can be measured and wrapped before it has colours. */
import { type Paint, split, wrap } from "../terminal/layout.ts"

export interface Span {
  readonly text: string
  readonly paint: Paint
}

export const unpainted: Paint = (text) => text

export const plainOf = (spans: ReadonlyArray<Span>): string => spans.map(({ text }) => text).join("")

export const painted = (spans: ReadonlyArray<Span>): string => spans.map(({ text, paint }) => paint(text)).join("")

const slice = (spans: ReadonlyArray<Span>, from: number, to: number) => {
  let at = 0
  return spans.flatMap(({ text, paint }) => {
    const part = text.slice(Math.max(from - at, 0), Math.max(to - at, 0))
    at += text.length
    return part === "" ? [] : [{ text: part, paint }]
  })
}

/** Rows that fit the columns. They break between words, unless every character is to be kept in its place. */
export const rowsOf = (spans: ReadonlyArray<Span>, columns: number, exactly = false): Array<ReadonlyArray<Span>> => {
  const plain = plainOf(spans)
  let at = 0
  return (exactly ? split : wrap)(plain, Math.max(columns, 1)).map((row) => {
    const from = plain.indexOf(row, at)
    return slice(spans, from, (at = from + row.length))
  })
}
