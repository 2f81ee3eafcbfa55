/** Insertions, deletions, replacements and swaps of neighbours. */
const distance = (a: string, b: string): number => {
  const rows = [Array.from({ length: b.length + 1 }, (_, at) => at)]
  for (let i = 1; i <= a.length; i++) {
    const [row, above] = [[i], rows[i - 1]!]
    for (let j = 1; j <= b.length; j++) {
      const swapped = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? (rows[i - 2]?.[j - 2] ?? Infinity) : Infinity
      row.push(Math.min(above[j]! + 1, row[j - 1]! + 1, above[j - 1]! + Number(a[i - 1] !== b[j - 1]), swapped + 1))
    }
    rows.push(row)
  }
  return rows[a.length]![b.length]!
}

/** The known word that a mistyped one probably stands for. */
export const nearest = (typed: string, known: ReadonlyArray<string>): string | undefined => {
  const word = typed.slice(0, 64).toLowerCase()
  const [best] = known.map((it) => ({ it, far: distance(word, it) })).sort((a, b) => a.far - b.far)
  if (best && best.far <= (word.length > 5 ? 2 : 1)) return best.it
  return known.find((it) => word.length > 2 && (it.startsWith(word) || word.startsWith(`${it}-`)))
}
