import { Policy } from "@acp-effect/core"
import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { rmSync } from "node:fs"
import { at, onNode, shell, supervise, workspace } from "./harness.ts"

const approving = { reviewer: () => Effect.succeed("allow" as const) }

it.effect("a change made without asking names the files that the policy would not have allowed", () =>
  Effect.gen(function* () {
    const { complete } = yield* supervise({ mode: "allow-edits" })
    expect(yield* complete(at("edit", "a"))).toBeUndefined()
    expect(yield* complete(at("read", "/etc/hosts"))).toBeUndefined()
    expect(
      yield* complete({ toolCallId: "t", title: "Patch", ...at("edit", "a", "/etc/hosts", ".acpe.json") }),
    ).toEqual({ toolCallId: "t", title: "Patch", paths: ["/etc/hosts", "/work/.acpe.json"] })
    expect((yield* complete(at("delete", "a")))?.paths).toEqual(["/work/a"])
  }),
)

it.effect("a change that names no file is a violation where edits are not allowed", () =>
  Effect.gen(function* () {
    expect((yield* (yield* supervise()).complete(at("edit")))?.paths).toEqual([])
    expect(yield* (yield* supervise({ mode: "allow-edits" })).complete(at("edit"))).toBeUndefined()
  }),
)

it.effect("a grant covers its own tool call and the files that it named", () =>
  Effect.gen(function* () {
    const { ask, complete } = yield* supervise(approving)
    yield* ask({ toolCallId: "t", ...at("edit", "a") })
    expect(yield* complete({ toolCallId: "t" })).toBeUndefined()
    expect((yield* complete({ toolCallId: "t", ...at("edit", "a", "b") }))?.paths).toEqual(["/work/b"])
    expect((yield* complete(at("edit", "a")))?.paths).toEqual(["/work/a"])
  }),
)

it.effect("a grant given under another id covers one change, and a granted read none", () =>
  Effect.gen(function* () {
    const { ask, complete } = yield* supervise(approving)
    yield* ask(at("edit", "a"))
    expect(yield* complete(at("edit", "a"))).toBeUndefined()
    expect(yield* complete(at("edit", "a"))).toBeDefined()
    yield* ask({ toolCallId: "t", ...at("read", "b") })
    expect(yield* complete({ toolCallId: "t", kind: "edit" })).toBeDefined()
  }),
)

it.effect("a change made after a rejection is a violation, even where the policy alone would allow it", () =>
  Effect.gen(function* () {
    const { ask, complete } = yield* supervise({ mode: "allow-edits", reviewer: () => Effect.succeed("reject") })
    yield* ask({ toolCallId: "t", ...at("edit", "a", "/etc/hosts") })
    expect((yield* complete({ toolCallId: "t" }))?.paths).toEqual(["/work/a", "/etc/hosts"])
  }),
)

it.effect("deleting a link that was granted is no violation", () =>
  Effect.gen(function* () {
    const cwd = yield* workspace({ a: "" }, { link: "a" })
    const { ask, complete } = yield* supervise(approving, { cwd })
    yield* ask({ toolCallId: "t", ...at("delete", "link") })
    rmSync(`${cwd}/link`)
    expect(yield* complete({ toolCallId: "t" })).toBeUndefined()
  }).pipe(onNode),
)

it.effect("a command run without asking is a violation where a rule denies it, and not where only the mode would", () =>
  Effect.gen(function* () {
    const rules = Policy.make({ mode: "allow-all", rules: [Policy.deny({ commands: ["git push"] })] })
    const { complete } = yield* supervise({ policy: Policy.stricter(Policy.make({ mode: "read-only" }), rules) })
    expect(yield* complete(shell("make && git push"))).toMatchObject({ command: "make && git push", paths: [] })
    for (const call of [shell("ls"), shell("$TOOL push"), at("execute")]) expect(yield* complete(call)).toBeUndefined()
  }),
)

it.effect("a command that was allowed is no violation, even if a rule has changed its mind since", () =>
  Effect.gen(function* () {
    let frozen = false
    const freeze = Policy.rule("freeze", () => Effect.succeed(frozen ? "deny" : "allow"))
    const { ask, complete } = yield* supervise({ policy: Policy.make({ rules: [freeze] }) })
    yield* ask({ toolCallId: "t", ...shell("make") })
    frozen = true
    expect(yield* complete({ toolCallId: "t" })).toBeUndefined()
    expect(yield* complete(shell("make"))).toBeDefined()
  }),
)
