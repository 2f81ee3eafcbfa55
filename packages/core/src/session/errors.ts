import * as Schema from "effect/Schema"

/** The agent did not advertise what was asked for. Nothing was sent. */
export class Unsupported extends Schema.TaggedError<Unsupported>()("Unsupported", {
  feature: Schema.String,
  /** What the agent has instead, where there is a choice. */
  offered: Schema.optional(Schema.Array(Schema.String)),
}) {
  override get message(): string {
    const { feature, offered } = this
    const instead = offered === undefined ? "" : `; it offers ${offered.length > 0 ? offered.join(", ") : "none"}`
    return `The agent does not support ${feature}${instead}`
  }
}
