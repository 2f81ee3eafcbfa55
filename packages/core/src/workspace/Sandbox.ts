/** Has the operating system refuse what a policy could never allow. The client does this for you; see its `sandbox` option. */
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { bubblewrap } from "./sandbox/bubblewrap.ts"
import {
  type Backend,
  type Launch,
  type Mode,
  type Options,
  SandboxUnavailable,
  type Services,
} from "./sandbox/model.ts"
import { type Access, canChange, isOpen, type Plan, regionAt } from "./sandbox/plan.ts"
import { survey } from "./sandbox/survey.ts"

export { modes, SandboxUnavailable } from "./sandbox/model.ts"
export type { Launch, Mode, Options, Settings } from "./sandbox/model.ts"
export type { Access }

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

const backend: Backend = bubblewrap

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

/** Succeeds with the backend's name if this machine can confine an agent and hide files from it. */
export const probe: Effect.Effect<string, SandboxUnavailable, Services> = Effect.as(
  Effect.suspend(() => backend.prepare({ strict: false, regions: [{ path: "/", access: "write" }] })),
  backend.name,
)

const pathsWith = ({ regions }: Plan, ...kinds: ReadonlyArray<Access>) =>
  regions.filter(({ access }) => kinds.includes(access)).map(({ path }) => path)

/**
 * Finds what is to be closed, and tries the sandbox out.
 *
 * ```ts
 * const sandbox = yield* Sandbox.make({ mode: "strict", roots: [cwd], outline: Policy.outlineOf(policy) })
 * const { command, args } = sandbox.confine({ command: "npm", args: ["test"] })
 * ```
 */
export const make = Effect.fn("Sandbox.make")(function* (
  options: Options,
): Effect.fn.Return<Sandbox, SandboxUnavailable, Services> {
  const { mode = "auto" } = options
  if (mode === "off") return yield* without(options, "The sandbox is off.")
  const { plan, roots, problem: unfinished } = yield* survey(options)
  const problem = unfinished && `${unfinished}.`
  if (problem !== undefined && mode === "strict") return yield* new SandboxUnavailable({ message: problem })
  if (isOpen(plan)) return none(mode, problem)
  const confine = yield* Effect.result(backend.prepare(plan))
  if (Result.isFailure(confine)) return yield* without(options, confine.failure.message)
  return {
    status: {
      mode,
      backend: backend.name,
      writable: pathsWith(plan, "write"),
      readOnly: pathsWith(plan, "read"),
      hidden: pathsWith(plan, "none", "private"),
      problem: problem ?? null,
    },
    confine: confine.success,
    displaces: options.standIn !== undefined,
    access: (path) => (plan.strict && /^\/(proc|dev)\//.test(path) ? "private" : regionAt(plan, path).access),
    canChange: (path) => canChange(plan, roots, path),
  }
})
