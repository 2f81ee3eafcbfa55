/** One conversation with an agent. The client opens it, and its Scope closes it. */
import type * as Toolkit from "effect/ai/Toolkit"
import type * as Arr from "effect/Array"
import type * as Effect from "effect/Effect"
import type * as Result from "effect/Result"
import type * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import type * as Stream from "effect/Stream"
import type * as Connection from "../connection/Connection.ts"
import type { InvalidRequest } from "../connection/errors.ts"
import type * as Host from "../host/Host.ts"
import type { ServicesOf, Tools } from "../host/tools/model.ts"
import type { Violation } from "../permission/audit.ts"
import type { Decision, PermissionEvent, PermissionRequest } from "../permission/model.ts"
import type * as Supervisor from "../permission/Supervisor.ts"
import type * as Protocol from "../protocol/Protocol.ts"
import type { ConsumerConflict } from "../queue/errors.ts"
import type { Budget } from "../session/budget.ts"
import type { CallError, PromptCancelled, TurnError, Unsupported } from "../session/errors.ts"
import type * as Prompt from "../session/Prompt.ts"
import type { Change } from "../session/state/Change.ts"
import type { Family } from "../session/state/Family.ts"
import type * as SessionState from "../session/state/SessionState.ts"
import type { WorkspaceOptions } from "../session/workspace.ts"
import type { ConnectionClosed } from "../transport/errors.ts"
import type { Account } from "../workspace/account.ts"
import type { OpenError } from "./errors.ts"

export type { McpServer } from "../session/workspace.ts"
export type { Budget, ServicesOf, Tools }

/** Settings of a session. */
export interface Options<T extends Tools = {}> extends WorkspaceOptions {
  /** The application's own, which the agent can call for as long as the session lasts. */
  readonly tools?: Toolkit.Toolkit<T> | undefined
  /** For all its turns together, from when it is opened. */
  readonly budget?: Budget | undefined
  /** A policy and a reviewer for this session alone. The client's, if it has one, must allow a request too. */
  readonly supervisor?: Supervisor.Options | Supervisor.Service | undefined
  /** The agent's own mode. Naming one overrides the mode in which its profile would make it ask. */
  readonly mode?: string | undefined
  readonly model?: string | undefined
  /** Any other config options, by id. */
  readonly config?: Readonly<Record<string, string | boolean>> | undefined
  /** Replaces the client's `queue` for this session. */
  readonly queue?: Connection.QueueOptions | undefined
  /** Replaces the client's `keepUnread` for this session. */
  readonly keepUnread?: number | "all" | undefined
  /** How much the state retains. */
  readonly retain?: SessionState.Options | undefined
}

/** A `session/update` of this session or of one of its children. */
export interface Update {
  readonly _tag: "Update"
  readonly sessionId: string
  /** As the agent sent it. */
  readonly update: Protocol.SessionUpdate
  /** What it means, the same for both versions. */
  readonly change: Change
  /** It is history, sent again for a load or a resume. */
  readonly replayed: boolean
}

/** A request that was not allowed. */
export type Refusal = Pick<PermissionRequest, "title" | "kind" | "command" | "tool"> &
  Pick<Decision, "by" | "reason"> & { readonly paths: ReadonlyArray<string> }

/** What a turn produced. In v2, prompts that were inserted into one piece of work share it. */
export interface Output extends Account {
  /** The agent's messages since the prompt, with a blank line between them. */
  readonly text: string
  /** The last of those messages, which is usually the answer. */
  readonly finalText: string
  /** The first hundred. An agent may well say that it has done what it was refused. */
  readonly refused: ReadonlyArray<Refusal>
  /** Some of that text was past what the state retains. */
  readonly truncated: boolean
  readonly usage: SessionState.TokenUsage | undefined
  /** The turn's own, where that is known. The state has the session's. */
  readonly cost: SessionState.Usage["cost"]
  /** A request was refused, and the agent ended its turn without another word or tool call. */
  readonly cutShort: boolean
  /** Work that goes on. `undefined` means not reported, which is not the same as none. */
  readonly background: ReadonlyArray<SessionState.BackgroundWork> | undefined
}

/** The result of a turn that did not fail. */
export interface Settled extends Output {
  /** `cancelled` if we cancelled, whatever the agent says; `unknown` if the agent confirmed no outcome. */
  readonly stopReason: SessionState.StopReason | "unknown"
  /** The decoded answer, if the prompt had an `output`. */
  readonly output?: unknown
}

/** The result of a turn that was to end with a value. */
export interface Answered<A> extends Settled {
  readonly output: A
}

/** What a turn did, whether it succeeded, failed or was interrupted. */
export interface Report extends Output {
  /** How its permission requests were settled. */
  readonly permissions: {
    readonly allowed: number
    readonly rejected: number
    readonly cancelled: number
    /** Those of the refused that needed a person and had none. */
    readonly unanswered: number
  }
  readonly firstUnanswered: PermissionRequest | undefined
}

/** All that happens in a session, in order. */
export type Event =
  | Update
  /**
   * A change to the state that was not an update, such as a response or our own cancel. One that marks where the agent's
   * work on a prompt starts or ends has its `turnId`.
   */
  | { readonly _tag: "Changed"; readonly sessionId: string; readonly change: Change; readonly turnId?: number }
  /** `position` is where it starts in the timeline. */
  | { readonly _tag: "TurnStarted"; readonly turnId: number; readonly position: number }
  | {
      readonly _tag: "TurnEnded"
      readonly turnId: number
      readonly result: Result.Result<Settled, TurnError>
      readonly report: Report
    }
  | PermissionEvent
  | Host.Event
  | ({ readonly _tag: "ChangedWithoutPermission" } & Violation)
  | Connection.Notification
  /** The connection is lost, and the client is trying to get it back. */
  | { readonly _tag: "Disconnected"; readonly error: ConnectionClosed }
  | { readonly _tag: "Reconnected" }
  | Connection.Gap
  | Connection.Closed

/** A prompt on its way. */
export interface Turn<A extends Settled = Settled> {
  /** The `turnId` of its events. */
  readonly id: number
  /** In v2, the agent has put the prompt in the conversation under this id. In v1, the prompt has been sent. */
  readonly accepted: Effect.Effect<{ readonly messageId: string | undefined }, TurnError | PromptCancelled>
  /** The session has come to rest since. It does not wait for a consumer of `events`; `TurnEnded` does. */
  readonly settled: Effect.Effect<A, TurnError>
  /** Comes at the same moment as `settled`, and also when that fails. */
  readonly report: Effect.Effect<Report>
  /** Withdraws the prompt if it has not been sent, and otherwise cancels the session's current work. */
  readonly cancel: Effect.Effect<void>
}

/** Settings of one prompt. */
export interface PromptOptions {
  /** Sent as `_meta`. */
  readonly meta?: Readonly<Record<string, unknown>> | undefined
  readonly budget?: Budget | undefined
}

/** Settings of a prompt whose answer is to be a value. */
export interface OutputOptions<S extends Schema.Constraint> {
  /** The agent is told to end with JSON that fits it. */
  readonly output: S
  /** How often it is told what is wrong and asked again. Default: 2. */
  readonly repairs?: number | undefined
}

/** Settings of `ask`. */
export interface AskOptions extends PromptOptions {
  /** Runs once the turn has ended, also if it failed or `ask` was interrupted. */
  readonly onReport?: ((report: Report) => Effect.Effect<unknown>) | undefined
}

/** Settings of one watcher. */
export interface WatchOptions extends Omit<Connection.QueueOptions, "policy"> {
  /** The `number` of the last item that it has seen. Without one, or if that is too old, it starts from a snapshot. */
  readonly after?: number | undefined
  /** What its queue does when it is full. The default, `coalesce`, spills what it cannot merge, up to 64 MiB. */
  readonly policy?: Exclude<Connection.QueueOptions["policy"], "suspend">
}

/** What a watcher gets. Events are numbered in order, except for a `Gap` and the `Closed`. */
export type Sighting =
  /** The session and its subagents, after the event with this number. */
  | { readonly _tag: "Snapshot"; readonly number: number; readonly family: Family }
  | (Event & { readonly number?: number })

/** Why a prompt is refused before anything is sent. */
export type PromptError = Unsupported | InvalidRequest | ConnectionClosed

/** What a session and a child session have in common. */
export interface View {
  readonly id: string
  /** Everything received so far, folded. It can be ahead of a consumer of `events`. */
  readonly state: Effect.Effect<SessionState.SessionState>
  /** The current state and then each newer one, until the session closes. A slow reader skips to the latest. */
  readonly changes: Stream.Stream<SessionState.SessionState>
  /** Cancels the current work and the prompts that wait. A child must have advertised this. */
  readonly cancel: Effect.Effect<void, Unsupported>
  /** Version 2, while the tool call advertises it. The result comes as an update. */
  readonly cancelToolCall: (toolCallId: string) => Effect.Effect<void, CallError | Unsupported>
  /** Version 2, while the terminal advertises it. */
  readonly cancelTerminal: (terminalId: string) => Effect.Effect<void, CallError | Unsupported>
}

/**
 * A session. Any fiber may use it at any time.
 *
 * ```ts
 * const { finalText, changes } = yield* session.ask("Fix the failing test")
 * yield* Stream.runForEach(session.streamText("Explain the fix"), Effect.log)
 * ```
 */
export interface Session extends View {
  readonly cwd: string
  /** Everything since the session began, its children's traffic included, ending with `Closed`. One consumer at a time. */
  readonly events: Stream.Stream<Event, ConsumerConflict>
  /** The same events, in groups of all that are waiting. */
  readonly batches: Stream.Stream<Arr.NonEmptyReadonlyArray<Event>, ConsumerConflict>

  /** Follows the session beside its consumer, without ever slowing it. Any number of watchers may. */
  readonly watch: (options?: WatchOptions) => Stream.Stream<Sighting>

  /** Submits a prompt and returns at once. During a turn it waits its turn in v1, and is inserted in v2. */
  readonly prompt: {
    <S extends Schema.Constraint>(
      input: Prompt.Input,
      options: PromptOptions & OutputOptions<S>,
    ): Effect.Effect<Turn<Answered<S["Type"]>>, PromptError, S["DecodingServices"]>
    (input: Prompt.Input, options?: PromptOptions): Effect.Effect<Turn, PromptError>
  }
  /**
   * Waits until the session is free, prompts, and waits for the end of the turn. Interrupting it cancels that turn and
   * no other. If nobody is consuming `events`, the session keeps only its newest events until somebody does.
   */
  readonly ask: {
    <S extends Schema.Constraint>(
      input: Prompt.Input,
      options: AskOptions & OutputOptions<S>,
    ): Effect.Effect<Answered<S["Type"]>, TurnError, S["DecodingServices"]>
    (input: Prompt.Input, options?: AskOptions): Effect.Effect<Settled, TurnError>
  }
  /** As `ask`, but consumes `events` from that turn's start to its end. Stopping early cancels the turn. */
  readonly stream: (input: Prompt.Input, options?: PromptOptions) => Stream.Stream<Event, TurnError | ConsumerConflict>
  /** The same, as the text of the agent's messages with a blank line between them. */
  readonly streamText: (
    input: Prompt.Input,
    options?: PromptOptions,
  ) => Stream.Stream<string, TurnError | ConsumerConflict>
  readonly cancel: Effect.Effect<void>

  /** Sets a config option, mode or model, named by its id or its category, to a value named by its id or its name. */
  readonly set: (
    option: "mode" | "model" | (string & {}),
    value: string | boolean,
  ) => Effect.Effect<void, CallError | Unsupported>
  readonly setTitle: (title: string) => Effect.Effect<void, CallError | Unsupported>
  /** A new session that starts from this one's history, with the same options except those given. Unstable in ACP. */
  readonly fork: (options?: Options) => Effect.Effect<Session, OpenError, Scope.Scope>
  /** The child sessions that the agent has announced, at any depth. */
  readonly children: Effect.Effect<ReadonlyArray<View>>
  /** Cancels its work and frees it, as closing its Scope does. Its history stays with the agent. */
  readonly close: Effect.Effect<void, CallError>
}
