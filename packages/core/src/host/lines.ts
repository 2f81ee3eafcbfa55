/** Finds a window of lines, in a text or by landmarks in a file's bytes. */

/** `count` lines after the first `skip`. `count` may be `Infinity`. */
export interface Window {
  readonly skip: number
  readonly count: number
}

/** The index just past `count` more lines. */
const skipLines = (text: string, from: number, count: number) => {
  let at = from
  for (let left = count; left > 0 && at < text.length; left--) at = text.indexOf("\n", at) + 1 || text.length
  return at
}

export const sliceLines = (text: string, { skip, count }: Window): string => {
  const start = skipLines(text, 0, skip)
  return text.slice(start, count === Infinity ? undefined : skipLines(text, start, count))
}

/** The start of a line or the end of the file, and how many newlines come before it. */
export interface Landmark {
  readonly offset: number
  readonly line: number
}

const spacing = 16 * 1024
const origin: Landmark = { offset: 0, line: 0 }

/** One for about every 16 KiB, and one for the end. */
export const landmarksOf = (bytes: Uint8Array): ReadonlyArray<Landmark> => {
  const landmarks: Array<Landmark> = []
  let line = 0
  let next = spacing
  for (let offset = bytes.indexOf(10) + 1; offset > 0; offset = bytes.indexOf(10, offset) + 1) {
    line++
    if (offset < next) continue
    landmarks.push({ offset, line })
    next = offset + spacing
  }
  return [...landmarks, { offset: bytes.length, line }]
}

/** The nearest landmarks before and after a window. */
export const around = (landmarks: ReadonlyArray<Landmark>, { skip, count }: Window): readonly [Landmark, Landmark] => {
  const [starts, end = origin] = [landmarks.slice(0, -1), landmarks.at(-1)]
  return [starts.findLast(({ line }) => line <= skip) ?? origin, starts.find(({ line }) => line >= skip + count) ?? end]
}
