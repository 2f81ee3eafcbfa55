/** An immutable sparse array. Neighbouring indexes share a leaf, which makes it several times quicker than a `HashMap`. */
export interface Slots<A> {
  readonly root: Node<A> | undefined
  /** How many indexes each child of the root covers. */
  readonly span: number
  /** The last leaf is kept out of the tree, since most writes are to it. */
  readonly last: Leaf<A>
  readonly lastStart: number
}

type Leaf<A> = ReadonlyArray<A | undefined>
type Node<A> = ReadonlyArray<Node<A> | A | undefined>

const WIDTH = 16
const blank: Leaf<never> = Array.from({ length: WIDTH }, () => undefined)

export const empty: Slots<never> = { root: undefined, span: 1, last: blank, lastStart: 0 }

// In the casts below, the span says whether a child is a node or, where it is 1, a value.

const leafAt = <A>(self: Slots<A>, index: number): Leaf<A> | undefined => {
  if (index >= self.lastStart) return index < self.lastStart + WIDTH ? self.last : undefined
  let node = index < self.span * WIDTH ? self.root : undefined
  for (let { span } = self; node && span > 1; span /= WIDTH)
    node = node[Math.floor(index / span) % WIDTH] as Node<A> | undefined
  return node as Leaf<A> | undefined
}

export const get = <A>(self: Slots<A>, index: number): A | undefined => leafAt(self, index)?.[index % WIDTH]

const withSlot = <B>(node: ReadonlyArray<B | undefined>, slot: number, child: B | undefined) => {
  const copy = node.slice()
  copy[slot] = child
  return copy
}

const unlessBlank = <A>(node: Node<A>) => (node.findLast((child) => child !== undefined) ? node : undefined)

const withLeaf = <A>(node: Node<A> | undefined, span: number, index: number, leaf: Leaf<A>): Node<A> | undefined => {
  if (span === 1) return unlessBlank(leaf)
  const slot = Math.floor(index / span) % WIDTH
  const child = withLeaf(node?.[slot] as Node<A> | undefined, span / WIDTH, index, leaf)
  const copy = withSlot(node ?? blank, slot, child)
  return child ? copy : unlessBlank(copy)
}

/** `undefined` clears the slot. */
export const set = <A extends object>(self: Slots<A>, index: number, value: A | undefined): Slots<A> => {
  let { root, span, last, lastStart } = self
  const leaf = withSlot(leafAt(self, index) ?? blank, index % WIDTH, value)
  const start = index - (index % WIDTH)
  if (start === lastStart) return { root, span, last: leaf, lastStart }
  const isNewLast = start > lastStart
  const at = isNewLast ? lastStart : start
  for (; at >= span * WIDTH; span *= WIDTH) root &&= withSlot<Node<A>>(blank, 0, root)
  root = withLeaf(root, span, at, isNewLast ? last : leaf)
  return isNewLast ? { root, span, last: leaf, lastStart: start } : { root, span, last, lastStart }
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
  visit(self.last, 1, self.lastStart)
  return found
}
