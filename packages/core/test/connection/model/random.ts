/** A small seeded generator, so that a failing schedule can be played again. */
export const seeded = (seed: number) => {
  let state = Math.imul(seed + 1, 0x9e3779b1)
  const next = () => {
    state = (state + 0x6d2b79f5) | 0
    const mixed = Math.imul(state ^ (state >>> 15), state | 1)
    return (Math.imul(mixed ^ (mixed >>> 13), 0x85ebca6b) >>> 0) / 2 ** 32
  }
  return {
    chance: (probability: number) => next() < probability,
    /** From 0 up to, but not including, `limit`. */
    below: (limit: number) => Math.floor(next() * limit),
    pick: <A>(choices: ReadonlyArray<A>) => choices[Math.floor(next() * choices.length)]!,
  }
}

export type Random = ReturnType<typeof seeded>
