import * as Schema from "effect/Schema"

/** A second consumer started while the first was still reading. */
export class ConsumerConflict extends Schema.TaggedError<ConsumerConflict>()("ConsumerConflict", {}) {
  override readonly message = "These events already have a consumer"
}
