import type * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import type * as Path from "effect/Path"
import type { ChildProcessSpawner } from "effect/process/ChildProcessSpawner"
import * as Schema from "effect/Schema"
import type { Home } from "../../agents/model.ts"
import type { Outline } from "../../permission/outline.ts"
import type { Plan, StandIn } from "./plan.ts"

/** From the loosest to the tightest. */
export const modes = ["off", "auto", "strict"] as const

/** `auto` blocks only what the policy could never allow. `strict` also keeps writes within the roots. */
export type Mode = (typeof modes)[number]

/** What the user chooses about a sandbox. Paths are absolute, and those that do not exist are passed over. */
export interface Settings {
  /** `auto` by default. */
  readonly mode?: Mode | undefined
  /** Files and folders that the agent must not read. If they cannot be hidden, it is not started. */
  readonly hide?: ReadonlyArray<string> | undefined
  /** Read-only wherever there is a sandbox, as `acpe`'s own config and state always are. */
  readonly protect?: ReadonlyArray<string> | undefined
  /** Hidden wherever there is a sandbox, as the snapshots always are, but no reason for one. */
  readonly conceal?: ReadonlyArray<string> | undefined
  /** Under `strict`, more that may be written, such as a package cache. */
  readonly writable?: ReadonlyArray<string> | undefined
  /** Under `strict`, what stays visible though it lies in a temporary folder, such as a program. */
  readonly readable?: ReadonlyArray<string> | undefined
}

/** What a sandbox is made from. */
export interface Options extends Settings {
  /** The workspace's folders. */
  readonly roots: ReadonlyArray<string>
  /** From `Policy.outlineOf`. */
  readonly outline: Outline
  /** From `Profile.homeOf`. */
  readonly home?: Home | undefined
  /** A store of snapshots and stages besides the default one. Both hold copies of files, so they are hidden. */
  readonly store?: string | undefined
  /** @internal A stage's copy. */
  readonly standIn?: StandIn | undefined
}

/** The sandbox that was asked for cannot be had. The message says why, and what to do about it. */
export class SandboxUnavailable extends Schema.TaggedError<SandboxUnavailable>()("SandboxUnavailable", {
  message: Schema.String,
}) {}

/** A program to start. */
export interface Launch {
  readonly command: string
  readonly args: ReadonlyArray<string>
  /** Variables that must take effect only within the sandbox. */
  readonly env?: Readonly<Record<string, string>> | undefined
}

export type Services = FileSystem.FileSystem | Path.Path | ChildProcessSpawner

/** One system's way to keep a process to a plan. */
export interface Backend {
  readonly name: string
  /** Tries the plan out, and gives what turns a launch into one that is confined. */
  readonly prepare: (plan: Plan) => Effect.Effect<(launch: Launch) => Launch, SandboxUnavailable, Services>
}
