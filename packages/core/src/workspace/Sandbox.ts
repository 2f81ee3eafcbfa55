/** Has the operating system refuse what a policy could never allow. The client does this for you; see its `sandbox` option. */
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { bubblewrap } from "./sandbox/bubblewrap.ts"
import { type Backend, type Options, SandboxUnavailable, type Services } from "./sandbox/model.ts"
import { type Access, canChange, isOpen, type Plan, regionAt } from "./sandbox/plan.ts"
import { none, type Sandbox, type Status, without } from "./sandbox/status.ts"
import { survey } from "./sandbox/survey.ts"

export { modes, SandboxUnavailable } from "./sandbox/model.ts"
export type { Launch, Mode, Options, Settings } from "./sandbox/model.ts"
export type { Access, Sandbox, Status }

const backend: Backend = bubblewrap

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
