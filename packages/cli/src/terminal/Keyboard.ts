import { createInterface, emitKeypressEvents, type Key as NodeKey } from "node:readline"
import { PassThrough } from "node:stream"

export interface Key extends NodeKey {
  readonly text: string | undefined
  /** Part of a paste, which is text and never a command. */
  readonly pasted: boolean
}

const hangUp = () => void process.emit("SIGHUP", "SIGHUP")

/** stdin, key by key, for as long as somebody holds it. */
export class Keyboard {
  private holders = 0
  private pasting = false
  private readonly write: (codes: string) => void
  private readonly onKey: (key: Key) => void

  constructor(write: (codes: string) => void, onKey: (key: Key) => void) {
    this.write = write
    this.onKey = onKey
    // Only an interface can say how long a lone Escape waits to become a sequence, by default half a second.
    emitKeypressEvents(process.stdin, createInterface({ input: new PassThrough(), escapeCodeTimeout: 100 }))
    process.stdin.on("error", hangUp).on("end", hangUp)
  }

  get held(): boolean {
    return this.holders > 0
  }

  hold(): void {
    if (this.holders++ === 0) this.setRaw(true)
  }

  release(): void {
    if (--this.holders === 0) this.setRaw(false)
  }

  setRaw(raw: boolean): void {
    process.stdin.setRawMode(raw).off("keypress", this.pressed)
    if (raw) process.stdin.on("keypress", this.pressed).resume()
    else process.stdin.pause()
    // Bracketed paste.
    this.write(raw ? "\x1b[?2004h" : "\x1b[?2004l")
  }

  private readonly pressed = (text: string | undefined, key: NodeKey) => {
    if (key.name === "paste-start" || key.name === "paste-end") this.pasting = key.name === "paste-start"
    else this.onKey({ ...key, text, pasted: this.pasting })
  }
}
