import { Policy } from "@acp-effect/core"
import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { at, type Call, shell, supervise } from "./harness.ts"

const huge = "x".repeat(9 << 20)
const diff = (path: string, newText: string) => ({ type: "diff" as const, path, oldText: "old\n", newText })

/** A person who allows whatever they are asked. */
const guarded = (mode: Policy.Mode) =>
  supervise({
    policy: Policy.make({ mode, rules: [Policy.deny({ paths: [".env"] }), Policy.deny({ commands: ["curl"] })] }),
    reviewer: () => Effect.succeed("allow"),
  })

const denied: Record<string, Call> = {
  "a diff beside a large one": { ...at("edit", "a"), content: [diff(".env", "new\n"), diff("a", huge)] },
  "a large diff": { kind: "edit", content: [diff(".env", huge)] },
  "a large input": { kind: "edit", rawInput: { file_path: ".env", content: huge } },
  "a batch": { kind: "edit", rawInput: { edits: [{ path: "a", newText: huge }, { path: ".env" }] } },
  "changes by path": { kind: "edit", rawInput: { changes: { ".env": { content: huge } } } },
  "a large title": { ...at("edit", ".env"), title: huge },
  "a large output": { ...at("delete", ".env"), rawOutput: huge, _meta: { huge } },
  "a command": shell("curl", { stdin: huge }),
}

it.effect.each(Object.keys(denied))("a rule denies, and the audit finds, what is named by %s", (name) =>
  Effect.gen(function* () {
    expect(yield* (yield* guarded("review")).ask(denied[name]!)).toMatchObject({
      verdict: "reject",
      by: { _tag: "Rule" },
    })
    expect(yield* (yield* guarded("allow-edits")).complete(denied[name]!)).toMatchObject(
      name === "a command" ? { command: "curl" } : { paths: ["/work/.env"] },
    )
  }),
)

it.effect("a person decides on a change that is too large to show, and is told which it is", () =>
  Effect.gen(function* () {
    const { ask, askV2, complete } = yield* guarded("allow-edits")
    const omitted = { paths: ["/work/a"], omitted: true, text: expect.stringContaining("too large to show") }
    expect(yield* ask({ kind: "edit", content: [diff("a", huge), diff("b", "new\n")] })).toMatchObject({
      by: { _tag: "Person" },
      request: { diffs: [{ paths: ["/work/b"], text: expect.stringContaining("+new") }, omitted] },
    })
    for (const rawInput of [{ content: huge }, { patch: huge }, { old_string: huge, new_string: "" }])
      expect((yield* ask({ kind: "edit", rawInput: { path: "a", ...rawInput } })).request.diffs).toMatchObject([
        omitted,
      ])
    const changes = [{ operation: "delete" as const, path: "/work/a" }]
    const content = [{ type: "diff" as const, changes, patch: { format: "git_patch", text: huge } }]
    const { request } = yield* askV2({ type: "tool_call", toolCall: { toolCallId: "t", kind: "edit", content } })
    expect(request).toMatchObject({ kinds: ["edit", "delete"], diffs: [omitted] })

    expect(yield* complete({ kind: "edit", content: [diff("c", huge)] })).toBeUndefined()
    expect(yield* complete({ kind: "other", rawInput: { args: { text: huge } } })).toBeUndefined()
  }),
)

it.effect("a call whose paths or command cannot be kept is refused, and is a violation if it runs", () =>
  Effect.gen(function* () {
    const { ask, complete } = yield* guarded("allow-edits")
    for (const call of [{ ...at("edit", "a"), rawInput: { paths: [".env", huge] } }, shell(`curl ${huge}`)]) {
      expect(yield* ask(call)).toMatchObject({ verdict: "reject", by: { _tag: "Invalid" } })
      expect(yield* complete(call)).toBeDefined()
    }
    expect(yield* complete(at("search", huge))).toBeUndefined()
  }),
)

it.effect("a pending edit is still audited after thousands of other calls", () =>
  Effect.gen(function* () {
    const { update, complete } = yield* guarded("allow-edits")
    update({ toolCallId: "first", kind: "edit", content: [diff(".env", "x".repeat(5000))] })
    for (let count = 0; count < 10_001; count++) update(at("read", "a"))
    expect((yield* complete({ toolCallId: "first" }))?.paths).toEqual(["/work/.env"])
  }),
)
