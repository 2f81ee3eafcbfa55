/** An immutable sparse array. Neighbouring indexes share a leaf, which makes it several times quicker than a `HashMap`. */
export interface Slots<A> {
  readonly root: Node<A> | undefined
  /** How many indexes each child of the root covers. Children that cover one are the values. */
  readonly span: number
}

type Node<A> = ReadonlyArray<Node<A> | A | undefined>

const WIDTH = 16
const blank: Node<never> = Array.from({ length: WIDTH }, () => undefined)

export const empty: Slots<never> = { root: undefined, span: 1 }

// In the casts below, the span says whether a child is a node or a value.

export const get = <A>(self: Slots<A>, index: number): A | undefined => {
  let node = index < self.span * WIDTH ? self.root : undefined
  for (let { span } = self; node && span > 1; span /= WIDTH)
    node = node[Math.floor(index / span) % WIDTH] as Node<A> | undefined
  return node?.[index % WIDTH] as A | undefined
}

const setIn = <A>(
  node: Node<A> | undefined,
  span: number,
  index: number,
  value: A | undefined,
): Node<A> | undefined => {
  const slot = Math.floor(index / span) % WIDTH
  const copy: Array<Node<A>[number]> = (node ?? blank).slice()
  copy[slot] = span === 1 ? value : setIn(copy[slot] as Node<A> | undefined, span / WIDTH, index, value)
  return copy[slot] === undefined && copy.every((child) => child === undefined) ? undefined : copy
}

/** `undefined` clears the slot. */
export const set = <A>(self: Slots<A>, index: number, value: A | undefined): Slots<A> => {
  let { root, span } = self
  for (; index >= span * WIDTH; span *= WIDTH) root &&= [root, ...blank.slice(1)]
  return { root: setIn(root, span, index, value), span }
}

/** The first `count` values from an index on, in order. */
export const values = <A>(self: Slots<A>, from: number, count = Infinity): Array<A> => {
  const found: Array<A> = []
  const visit = (node: Node<A>, span: number, start: number) => {
    for (let slot = Math.max(0, Math.floor((from - start) / span)); slot < WIDTH && found.length < count; slot++) {
      const child = node[slot]
      if (child === undefined) continue
      if (span === 1) found.push(child as A)
      else visit(child as Node<A>, span / WIDTH, start + slot * span)
    }
  }
  if (self.root) visit(self.root, self.span, 0)
  return found
}
