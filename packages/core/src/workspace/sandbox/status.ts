import * as Effect from "effect/Effect"
import { type Launch, type Mode, type Options, SandboxUnavailable } from "./model.ts"
import type { Access } from "./plan.ts"

/** What is in force. Plain JSON; the paths are real and absolute, and the innermost that holds a file decides. */
export interface Status {
  /** What was asked for. */
  readonly mode: Mode
  /** What confines the agent. `null` when nothing does: it is off, it has nothing to enforce, or see `problem`. */
  readonly backend: string | null
  readonly writable: ReadonlyArray<string>
  readonly readOnly: ReadonlyArray<string>
  /** Closed to the agent, or replaced by an empty folder of its own. */
  readonly hidden: ReadonlyArray<string>
  /** Why `auto` enforces less than it would, with the remedy. */
  readonly problem: string | null
}

/** A sandbox for the disk as it was when this was made. Make another for a later launch. */
export interface Sandbox {
  readonly status: Status
  /** The command that runs this one in the sandbox. */
  readonly confine: (launch: Launch) => Launch
  /** Set if a path leads to another file in it than outside, as in a stage. */
  readonly displaces?: boolean | undefined
  /** What a confined process may do with a real absolute path. */
  readonly access: (path: string) => Access
  /** False only if no confined process can have changed what is at this real absolute path. */
  readonly canChange: (path: string) => boolean
}

/** No sandbox, which `problem` may explain. */
export const none = (mode: Mode, problem?: string): Sandbox => ({
  status: { mode, backend: null, writable: [], readOnly: [], hidden: [], problem: problem ?? null },
  confine: (launch) => launch,
  access: () => "write",
  canChange: () => true,
})

/** What becomes of these settings where a sandbox cannot be had: `auto` goes without, unless it has something to hide. */
export const without = (
  { mode = "auto", hide = [] }: Pick<Options, "mode" | "hide">,
  problem: string,
): Effect.Effect<Sandbox, SandboxUnavailable> =>
  mode === "strict" || hide.length > 0
    ? Effect.fail(
        new SandboxUnavailable({ message: mode === "strict" ? problem : `Cannot hide ${hide.join(", ")}. ${problem}` }),
      )
    : Effect.succeed(none(mode, mode === "off" ? undefined : problem))
