import { Policy, type PermissionRequest } from "@acp-effect/core"
import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { at, type Call, offer, open, shell, supervise } from "./harness.ts"

/** A person who gives these answers, and then rejects. */
const answering = (...answers: Array<PermissionRequest.Answer>) => ({
  reviewer: () => Effect.sync(() => answers.shift() ?? "reject"),
})

const tool = (rawInput: object): Call => ({ kind: "other", title: "lookup", rawInput })

it.effect.each([
  [at("edit", "a", "b"), at("edit", "b"), [at("edit", "a", "c"), at("delete", "a"), shell("touch a")]],
  [shell("make all"), shell("make all"), [shell("make all x"), shell("make all", { cwd: "/" }), shell("make")]],
  [tool({ id: 1 }), tool({ id: 1 }), [tool({ id: 2 })]],
] as const)("always covers what was shown and no more, and the agent is told once (%#)", ([shown, same, others]) =>
  Effect.gen(function* () {
    const { ask } = yield* supervise(answering({ optionId: "allow_always-0" }))
    const once = { verdict: "allow", option: { kind: "allow_once" } }
    expect(yield* ask(shown)).toMatchObject({ ...once, by: { _tag: "Person" } })
    expect(yield* ask(same)).toMatchObject({ ...once, by: { _tag: "Always" } })
    for (const other of others) expect(yield* ask(other)).toMatchObject({ verdict: "reject", by: { _tag: "Person" } })
  }),
)

it.effect("always needs no such option of the agent's, and holds for one session", () =>
  Effect.gen(function* () {
    const { ask, supervisor } = yield* supervise(answering("always"))
    const options = offer("allow_once", "reject_once")
    yield* ask(shell("make"), options)
    expect((yield* ask(shell("make"), options)).by._tag).toBe("Always")
    expect((yield* (yield* open(supervisor)).ask(shell("make"), options)).verdict).toBe("reject")
  }),
)

it.effect("a rejection for good is ours to keep too", () =>
  Effect.gen(function* () {
    const { ask } = yield* supervise(answering({ optionId: "reject_always-2" }, "allow"))
    const options = offer("allow_once", "reject_once", "reject_always")
    const once = { verdict: "reject", option: { kind: "reject_once" } }
    expect(yield* ask(at("edit", "a"), options)).toMatchObject(once)
    expect(yield* ask(at("edit", "a", "b"), options)).toMatchObject({ ...once, by: { _tag: "Always" } })
  }),
)

it.effect("always excuses no unasked edit, and gives way to a rule that denies later", () =>
  Effect.gen(function* () {
    let frozen = false
    const policy = Policy.make({ rules: [Policy.rule("freeze", () => Effect.succeed(frozen ? "deny" : undefined))] })
    const { ask, complete } = yield* supervise({ policy, ...answering("always") })
    yield* ask(at("edit", "a"))
    expect((yield* complete(at("edit", "b")))?.paths).toEqual(["/work/b"])
    frozen = true
    expect(yield* ask(at("edit", "a"))).toMatchObject({ verdict: "reject", by: { _tag: "Rule" } })
  }),
)
