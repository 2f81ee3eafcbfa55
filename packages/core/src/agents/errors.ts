import * as Schema from "effect/Schema"

/** The agent cannot be made to ask before it acts, or be kept from the settings of a checkout that is not trusted. */
export class ProfileFailed extends Schema.TaggedError<ProfileFailed>()("ProfileFailed", {
  message: Schema.String,
  /** The settings of a checkout that are the reason, if any. Trusting them is a way on. */
  untrusted: Schema.optional(Schema.Array(Schema.String)),
  cause: Schema.optional(Schema.Defect()),
}) {}
