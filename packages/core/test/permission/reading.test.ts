/** What a request does comes from all that it says. */
import { Policy } from "@acp-effect/core"
import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { at, type Call, change, expectAll, shell, supervise } from "./harness.ts"

const editing = (rawInput: unknown): Call => ({ ...at("edit", "/work/src/a.txt"), rawInput })
const envelope = (...lines: Array<string>) => ["*** Begin Patch", ...lines, "*** End Patch"].join("\n")
const hunk = "@@ -1 +1 @@\n-a\n+b\n"
const under = (mode: Policy.Mode, ...rules: Array<Policy.Rule>) => supervise({ policy: Policy.make({ mode, rules }) })

it.effect.each([
  [{ patchText: envelope("*** Update File: src/a.txt", "*** Move to: b.txt") }, "move", ["src/a.txt", "b.txt"]],
  [{ input: envelope("*** Delete File: old.txt") }, "delete", ["src/a.txt", "old.txt"]],
  [envelope("*** Add File: new.txt", "+*** Delete File: quoted.txt"), undefined, ["src/a.txt", "new.txt"]],
  [{ files: [{ filePath: "src/a.txt", type: "delete" }] }, "delete", ["src/a.txt"]],
  [{ files: [{ filePath: "src/a.txt", movePath: "b.txt" }] }, "move", ["src/a.txt", "b.txt"]],
  [{ command: "rename", from: "src/a.txt", to: "b.txt" }, "move", ["src/a.txt", "b.txt"]],
  [{ diff: `--- a/src/a.txt\n+++ /dev/null\n${hunk}` }, "delete", ["src/a.txt"]],
  [
    { diff: 'diff --git a/src/a.txt b/x\nrename from src/a.txt\nrename to "caf\\303\\251"' },
    "move",
    ["src/a.txt", "café"],
  ],
  [
    { diff: `--- a/src/a.txt\n+++ b/src/a.txt\n${hunk}--- a/a.txt\n+++ b/a.txt\n${hunk}` },
    undefined,
    ["src/a.txt", "a.txt"],
  ],
  // These name the one file again.
  [{ diff: `--- a.txt\tOriginal\n+++ a.txt\tWritten\n${hunk}` }, undefined, ["src/a.txt"]],
  [{ diff: `--- a/work/src/a.txt\n+++ b/work/src/a.txt\n${hunk}` }, undefined, ["src/a.txt"]],
] as const)("an edit with the input %j", ([rawInput, removal, paths]) =>
  Effect.gen(function* () {
    const { request } = yield* (yield* supervise()).ask(editing(rawInput))
    expect(request.kinds).toEqual(removal ? ["edit", removal] : ["edit"])
    expect(request.paths.map(({ relative }) => relative)).toEqual(paths)
  }),
)

it.effect("a diff that another kind of tool quotes is no edit", () =>
  Effect.gen(function* () {
    const { request } = yield* (yield* supervise()).ask({ rawInput: { diff: `--- a/x\n+++ /dev/null\n${hunk}` } })
    expect(request).toMatchObject({ kinds: ["other"], paths: [] })
  }),
)

it.effect("a file URL is the file, unless it can be read in two ways", () =>
  Effect.gen(function* () {
    const { verdict } = yield* under("allow-edits", Policy.deny({ paths: ["my secrets/**"] }))
    const all = (url: string) => [
      at("edit", url),
      change(url, "a", "b"),
      { kind: "edit", rawInput: { path: url } } as const,
    ]
    yield* expectAll(verdict, "allow", ["file:///work/a.txt", "file://localhost/work/a%20b"].flatMap(all))
    yield* expectAll(verdict, "reject", all("file:///work/my%20secrets/key"))
    const doubtful = [
      "file://host/work/a",
      "file:///work/a/%2e%2e/b",
      "file:///work/a%2Fb",
      "file:///work/%",
      "file:///etc/a",
    ]
    yield* expectAll(verdict, "ask", doubtful.flatMap(all))
  }),
)

it.effect("a request does not take back what its call has said", () =>
  Effect.gen(function* () {
    const { update, ask } = yield* supervise()
    update({ toolCallId: "a", ...shell("npm test"), locations: [{ path: "/work/x" }] })
    const empty = yield* ask({ toolCallId: "a", rawInput: {}, locations: [] })
    expect(empty.request).toMatchObject({ command: "npm test", paths: [{ relative: "x" }] })
    update({ toolCallId: "b", ...shell("npm test", { workdir: "/etc" }) })
    expect((yield* ask({ toolCallId: "b", ...shell("npm test") })).request.cwd).toBe("/etc")
    update({ toolCallId: "c", ...change("/work/a", "a", "b") })
    expect((yield* ask({ toolCallId: "c", content: [] })).request.diffs).toHaveLength(1)
  }),
)

it.effect("an id that comes again has neither the kind nor the permission of the call that has ended", () =>
  Effect.gen(function* () {
    const { verdict, complete } = yield* under("read-only")
    expect(yield* verdict({ toolCallId: "t", ...at("read", "a") })).toBe("allow")
    yield* complete({ toolCallId: "t" })
    expect(yield* verdict({ toolCallId: "t", rawInput: { table: "orders" } })).toBe("reject")
  }),
)

it.effect("each of several commands is judged, and none can hide another", () =>
  Effect.gen(function* () {
    const { verdict } = yield* under(
      "review",
      Policy.allow({ commands: ["make", "echo *"] }),
      Policy.deny({ commands: ["rm"] }),
    )
    const run = (rawInput: object): Call => ({ kind: "execute", rawInput })
    yield* expectAll(verdict, "allow", [run({ commands: ["make", { command: "echo", args: ["a"] }] })])
    yield* expectAll(verdict, "ask", [run({ commands: ["make", "curl x"] }), run({ command: "make", cmd: "curl x" })])
    yield* expectAll(verdict, "reject", [
      run({ commands: ["echo '", "rm x\necho '"] }),
      run({ command: "make", commands: ["rm x"] }),
    ])
  }),
)

it.effect("the name of an operation is no command, but a line under another kind is", () =>
  Effect.gen(function* () {
    const { complete } = yield* under("review", Policy.deny({ kind: "execute" }))
    expect(yield* complete({ rawInput: { command: "complete", ids: ["1"] } })).toBeUndefined()
    expect(yield* complete({ rawInput: { command: "reboot" } })).toMatchObject({ command: "reboot" })
  }),
)

it.effect("a refused call that closes as completed is no violation, unless it shows that it ran", () =>
  Effect.gen(function* () {
    const { ask, complete } = yield* under(
      "review",
      Policy.deny({ commands: ["git push"] }),
      Policy.deny({ paths: ["key"] }),
    )
    const closed = (toolCallId: string, call: Call, end: Call = {}) =>
      Effect.andThen(ask({ toolCallId, ...call }), () => complete({ toolCallId, ...end }))
    expect(yield* closed("a", shell("git push"))).toBeUndefined()
    expect(yield* closed("b", at("read", "key"))).toBeUndefined()
    expect(yield* closed("c", shell("git push"), { rawOutput: { exit_code: 0 } })).toMatchObject({
      command: "git push",
    })
  }),
)
