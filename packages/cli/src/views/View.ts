import type { Client, Policy, Session, SessionState } from "@acp-effect/core"
import * as Context from "effect/Context"
import type { Summary } from "../conversation/Outcome.ts"
import type { Beat, Running } from "./Narrator.ts"

export type Changed = Extract<Session.Event, { _tag: "Update" | "Changed" }>

export interface Opened {
  readonly id: string
  /** Our id for the conversation, if it is saved. */
  readonly savedAs: string | undefined
  readonly name: string | undefined
  readonly resumed: boolean
  /** The title of the one that `--continue` has found. */
  readonly latest: string | undefined
  readonly cwd: string
  readonly mode: Policy.Mode
  readonly client: Client.Service
  readonly state: SessionState.SessionState
}

/** An output format. */
export interface Format {
  /** What is being waited for. */
  busy(label: string): void
  opened(session: Opened): void
  /** `running` is what is under way after these. */
  show(beats: ReadonlyArray<Beat>, running: ReadonlyArray<Running>): void
  /** Something that belongs to no session. */
  aside(event: Client.Event): void
  warn(message: string): void
  agentStderr(text: string): void
  /** Finishes a line that is being streamed, to make way for a question. */
  endLine(): void
  /** `more` are the fields that a stage or a comparison adds to the result. */
  finish(summary: Summary, more?: object): void
}

export class View extends Context.Service<View, Format>()("acpe/View") {}
