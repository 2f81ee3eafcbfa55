/** How many of a terminal's columns a text takes. */
import { stripVTControlCharacters } from "node:util"
import stringWidth from "string-width"

const isAscii = (text: string) => !/[^ -~]/.test(text)

/** What can form one character on the screen together with its neighbour. */
const joining =
  /[\p{M}\p{Cf}\p{Grapheme_Extend}\p{Emoji_Modifier}\p{RI}\u0d4e\u0e33\u0eb3\u1100-\u11ff\ua960-\ua97f\ud7b0-\ud7ff]/u

const maxKnown = 20_000
const known = new Map<string, number>()

let segmenter: Intl.Segmenter | undefined

function* graphemesOf(text: string) {
  for (const { segment } of (segmenter ??= new Intl.Segmenter()).segment(text)) yield segment
}

/** Segmenting and measuring are both slow, and a text has few distinct characters, most of them one code point. */
const charactersOf = (text: string): Iterable<string> => (joining.test(text) ? graphemesOf(text) : text)

const measure = (character: string) => {
  let width = known.get(character)
  if (width !== undefined) return width
  if (known.size >= maxKnown) known.clear()
  known.set(character, (width = stringWidth(character)))
  return width
}

/** Colours take none. */
export const widthOf = (text: string): number => {
  if (isAscii(text)) return text.length
  let width = 0
  for (const character of charactersOf(stripVTControlCharacters(text))) width += measure(character)
  return width
}

/** How many code units fill at most this many columns; always one character or more, so that wrapping ends. */
export const fitting = (text: string, columns: number): number => {
  if (isAscii(text.slice(0, columns + 1))) return Math.min(text.length, Math.max(columns, 1))
  let [used, length] = [0, 0]
  for (const character of charactersOf(text.slice(0, columns * 16 + 16))) {
    if ((used += measure(character)) > columns && length > 0) break
    length += character.length
  }
  return length
}
