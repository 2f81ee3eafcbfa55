import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"

/** The end of a text that keeps growing. It is cut only now and then, so that each character is copied about once. */
export class Tail {
  private kept = ""
  private total = 0
  private readonly length: number
  constructor(length: number) {
    this.length = length
  }

  get text(): string {
    return this.kept.slice(Math.max(0, this.kept.length - this.length))
  }

  get truncated(): boolean {
    return this.total > this.length
  }

  append(more: string): void {
    this.total += more.length
    this.kept += more
    if (this.kept.length > 2 * this.length) this.kept = this.text
  }

  /** Appends a process's output as it comes. */
  follow<E>(bytes: Stream.Stream<Uint8Array, E>): Effect.Effect<void, E> {
    return Stream.runForEach(Stream.decodeText(bytes), (text) => Effect.sync(() => this.append(text)))
  }
}
