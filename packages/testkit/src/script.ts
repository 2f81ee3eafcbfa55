import type * as Duration from "effect/Duration"
import type * as Effect from "effect/Effect"
import type { Capability } from "./agent/capabilities.ts"
import type { Stage } from "./agent/stage.ts"
import type { Fields, Id } from "./json.ts"

/** What a scenario or a handler is answering. */
export interface Turn {
  readonly version: 1 | 2
  /** Counts the client's connections, from 1. */
  readonly connection: number
  readonly method: string
  readonly id: Id | undefined
  readonly params: Fields
  /** In `session/new`, the id that the session is about to get. */
  readonly sessionId: string
  readonly cwd: string
  /** The prompt's text blocks, joined. */
  readonly text: string
  /** How many prompts the session has taken, this one included. */
  readonly number: number
  /** The session's config options by id, and its mode as `mode`. */
  readonly config: Readonly<Record<string, string | boolean>>
}

/** Steps from `Sim`, or a function from the turn to them. */
export type Scenario<A = unknown> =
  | Effect.Effect<A, unknown, Stage>
  | ((turn: Turn) => Effect.Effect<A, unknown, Stage>)

/** Misbehaviour by name. Frames are counted from 1 over the agent's life, so a crash or a stall happens once. */
export interface Faults {
  /** Cuts every frame into small writes, through characters too. */
  readonly splitWrites?: boolean
  /** Joins frames that follow one another into one write. */
  readonly mergedWrites?: boolean
  /** Puts a log line before every frame. */
  readonly junkLines?: boolean
  /** Sends an update for a new session before the answer that names it. */
  readonly earlyUpdate?: boolean
  /** Says "late" after each turn has ended. */
  readonly lateUpdate?: boolean
  /** Answers a load or a resume before its replay. */
  readonly lateReplay?: boolean
  readonly duplicateUpdates?: boolean
  readonly duplicateResponses?: boolean
  /** Starts each turn with this many thought chunks. */
  readonly flood?: number
  readonly ignoreCancel?: boolean
  /** Falls silent before this frame, for `stallFor` or for ever. */
  readonly stallAtFrame?: number
  readonly stallFor?: Duration.Input
  /** Exits with code 1 in place of this frame. */
  readonly crashAtFrame?: number
}

/** A config option: a switch, or a choice among `values`. */
export interface ConfigOption {
  readonly id: string
  readonly name?: string
  readonly category?: string
  readonly value: string | boolean
  readonly values?: ReadonlyArray<string>
}

/** A way to log in. One with `terminal` is offered only to clients that can run it. */
export interface AuthMethod {
  readonly id: string
  readonly name?: string
  readonly terminal?: { readonly args?: ReadonlyArray<string>; readonly env?: Readonly<Record<string, string>> }
}

/** A session that exists before the client connects. */
export interface SavedSession {
  readonly sessionId: string
  readonly cwd?: string
  readonly title?: string
  readonly history?: ReadonlyArray<{ readonly user: string } | { readonly agent: string }>
}

/** A simulated agent. With nothing set it is a correct one that speaks v1 and v2 and ends each turn at once. */
export interface Script {
  /** Plays for each prompt. Of a list, a session's first prompt plays the first, and so on; the last one repeats. */
  readonly prompt?: Scenario | ReadonlyArray<Scenario>
  /** The protocol versions that it speaks. */
  readonly versions?: ReadonlyArray<1 | 2>
  /** The name that it reports. */
  readonly name?: string
  /** What it advertises; by default everything. */
  readonly capabilities?: ReadonlyArray<Capability>
  /** What it leaves out of `capabilities`. */
  readonly without?: ReadonlyArray<Capability>
  /** Sessions start in the first. In v2 they are the config option `mode`. */
  readonly modes?: ReadonlyArray<string>
  readonly configOptions?: ReadonlyArray<ConfigOption>
  readonly commands?: ReadonlyArray<{ readonly name: string; readonly description: string }>
  readonly authMethods?: ReadonlyArray<AuthMethod>
  /** Refuses to open sessions until the client has logged in. */
  readonly loginRequired?: boolean
  readonly sessions?: ReadonlyArray<SavedSession>
  /** Takes a session id that it does not know for an empty session. */
  readonly adoptSessions?: boolean
  /** Sessions on each page of `session/list`; 50 by default. */
  readonly pageSize?: number
  /** Keeps sessions in this file, so that they outlive a process. */
  readonly stateFile?: string
  /** What v2 does with a prompt during work: `hold` it unanswered (default), or `insert` it at once. */
  readonly whileBusy?: "hold" | "insert"
  /** Plays on each connection before anything is read. */
  readonly onConnect?: Scenario
  /**
   * By method, or `*` for all others. The built-in behaviour follows the handler, unless that has used
   * `Sim.respond`, `Sim.fail`, `Sim.byDefault` or `Sim.handled`.
   */
  readonly handlers?: Readonly<Record<string, Scenario<void>>>
  /** How long, by the wall clock, work may go on once the client has closed its side: 500 ms on stdio, else 0. */
  readonly linger?: Duration.Input
  readonly faults?: Faults
  /** Picks among the orders, chunkings and ids that the protocol allows. */
  readonly seed?: number
  /** `false` lets the Scope close quietly although there are `problems`. */
  readonly verify?: boolean
}
