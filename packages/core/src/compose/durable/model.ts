/** What runs, questions and answers look like. Each is a Schema, since they are stored and sent on. */
import * as Schema from "effect/Schema"
import { ProfileFailed } from "../../agents/errors.ts"
import { ResumeFailed } from "../../client/errors.ts"
import { TurnError } from "../../client/Schemas.ts"
import { ConnectFailed } from "../../transport/errors.ts"
import { Conflict, WorkspaceError } from "../../workspace/errors.ts"
import { SandboxUnavailable } from "../../workspace/Sandbox.ts"

const { Array: List, Boolean: Flag, Finite, Int, Literals, optional, String: Text, Struct, TaggedStruct } = Schema

/** A run, a step or an answer was refused. The message says why. */
export class RunError extends Schema.TaggedError<RunError>()("RunError", {
  reason: Schema.TaggedUnion({
    NotFound: {},
    Invalid: {},
    Ended: {},
    DuplicateName: {},
    OutOfOrder: {},
    TooManyStarts: {},
    Protected: {},
  }),
  message: Text,
}) {}

/** A person's verdict on a change. */
export const Answer = Schema.Union([
  /** With `paths`, only those files are applied and the rest is dropped. A protected file needs `protected`. */
  TaggedStruct("Approve", { paths: optional(List(Text)), protected: optional(Flag) }),
  TaggedStruct("Reject", { reason: optional(Text) }),
  /** The change stays in its stage, for the workflow to go on with. */
  TaggedStruct("Revise", { comment: Text }),
])
export type Answer = typeof Answer.Type

/** Another verdict came first, and this one has no effect. */
export class AlreadyAnswered extends Schema.TaggedError<AlreadyAnswered>()("AlreadyAnswered", { answer: Answer }) {
  override get message(): string {
    return `Another verdict came first: ${this.answer._tag}`
  }
}

/** How a step can fail. Make it part of the workflow's `error`. */
export const StepError = Schema.Union([
  ...TurnError.members,
  ConnectFailed,
  ProfileFailed,
  ResumeFailed,
  SandboxUnavailable,
  WorkspaceError,
  Conflict,
  RunError,
])
export type StepError = typeof StepError.Type

export const ChangedFile = Struct({
  path: Text,
  status: Literals(["added", "modified", "deleted", "renamed"]),
  from: optional(Text),
  lines: optional(Struct({ added: Int, removed: Int })),
  protected: Flag,
  large: Flag,
})
export type ChangedFile = typeof ChangedFile.Type

export const Checked = Struct({ exitCode: Schema.NullOr(Int), output: Text, durationMs: Finite })

export const Subject = Struct({
  workspace: Text,
  /** Its name, for `acpe diff` and `Stage.open`. */
  stage: Text,
  files: List(ChangedFile),
  omitted: List(Struct({ path: Text, reason: Text })),
  /** What the workflow has to say to the reviewer. */
  note: optional(Text),
})
export type Subject = typeof Subject.Type

/** A change that is held for a verdict. */
export const Question = Struct({
  name: Text,
  ...Subject.fields,
  /** For reading, until the question is closed. Absent if it is over 1 MiB. */
  patch: optional(Text),
  answer: optional(Answer),
})
export type Question = typeof Question.Type

/** What came of a verdict. */
export const Outcome = Schema.Union([
  TaggedStruct("Applied", { files: List(ChangedFile) }),
  TaggedStruct("Rejected", { reason: optional(Text) }),
  TaggedStruct("Revise", { comment: Text }),
  /** There was nothing to judge, so nobody was asked. */
  TaggedStruct("Unchanged", {}),
])
export type Outcome = typeof Outcome.Type

/** `queued` waits for a runner or for a free place on one, and `waiting` for something outside. */
export const State = Literals(["queued", "running", "waiting", "cancelling", "done", "failed", "cancelled"])
export type State = typeof State.Type

/** A verdict, a `DurableDeferred` or clock of the workflow's own, or a `resume` after a failure. */
export const Wait = Struct({ kind: Literals(["verdict", "deferred", "resume"]), name: Text })
export type Wait = typeof Wait.Type

/** One execution of a workflow. */
export const Run = Struct({
  /** The workflow's execution id. */
  id: Text,
  workflow: Text,
  /** The workflow's idempotency key. */
  key: Text,
  state: State,
  /** The latest step to have begun. */
  step: optional(Text),
  waitsFor: List(Wait),
  /** Those that have been asked for, the oldest first. */
  verdicts: List(Struct({ name: Text, answer: optional(Answer) })),
  error: optional(Text),
  /** In milliseconds. */
  startedAt: Finite,
  updatedAt: Finite,
})
export type Run = typeof Run.Type

export const hasEnded = (state: State): boolean => state === "done" || state === "failed" || state === "cancelled"
