import type { Key } from "./Keyboard.ts"

/** A window on rows that are too many for the screen. */
export class Pager {
  private first = 0
  private height = 1
  private length = 0

  /** The rows to show, and where they stand. */
  window(rows: ReadonlyArray<string>, height: number) {
    ;[this.height, this.length] = [height, rows.length]
    this.move(0)
    const { first } = this
    return { rows: rows.slice(first, first + height), below: rows.length - first - height }
  }

  /** False if the key is none of a pager's. */
  press({ name = "", shift }: Key): boolean {
    const page = Math.max(this.height - 1, 1)
    const steps: Readonly<Record<string, number>> = {
      space: page,
      pagedown: page,
      b: -page,
      pageup: -page,
      j: 1,
      k: -1,
      g: shift ? Infinity : -Infinity,
      end: Infinity,
      home: -Infinity,
    }
    if (Object.hasOwn(steps, name)) this.move(steps[name]!)
    return Object.hasOwn(steps, name)
  }

  private move(by: number): void {
    this.first = Math.max(Math.min(this.first + by, this.length - this.height), 0)
  }
}
