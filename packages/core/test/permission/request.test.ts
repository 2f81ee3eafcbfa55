import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { at, change, onNode, shell, supervise, workspace } from "./harness.ts"

it.effect("a request that holds only an id is judged with the earlier update, diff included", () =>
  Effect.gen(function* () {
    const cwd = yield* workspace({ "a.txt": "one\ntwo\n" })
    const { update, ask } = yield* supervise({}, { cwd })
    const path = `${cwd}/a.txt`
    update({ toolCallId: "t", title: "Edit", ...change(path, "one\ntwo\n", "one\n2\n") })
    const decided = yield* ask({ toolCallId: "t" })
    expect(decided.request).toMatchObject({
      sessionId: "s",
      agent: "tester",
      source: "agent",
      toolCallId: "t",
      title: "Edit",
      kind: "edit",
      paths: [{ path, relative: "a.txt", protected: false }],
      diffs: [{ paths: [path], fragment: false, text: `--- ${path}\n+++ ${path}\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n` }],
    })
    expect(JSON.parse(JSON.stringify(decided))).toStrictEqual(decided)
  }).pipe(onNode),
)

it.effect("a fragment is marked, whether it came as a diff or in the tool's input", () =>
  Effect.gen(function* () {
    const { ask } = yield* supervise({}, { cwd: yield* workspace({ a: "one\ntwo\n" }) })
    for (const call of [
      change("a", "two", "2"),
      { kind: "edit" as const, rawInput: { filePath: "a", oldString: "two", newString: "2" } },
    ])
      expect((yield* ask(call)).request.diffs).toMatchObject([
        { fragment: true, text: expect.stringContaining("-two") },
      ])
  }).pipe(onNode),
)

it.effect("overwriting shows a person what would be lost, and keeps it out of the record of a refusal", () =>
  Effect.gen(function* () {
    const cwd = yield* workspace({ "../key": "hunter2\n" })
    const { ask, events } = yield* supervise({ reviewer: () => Effect.succeed("reject") }, { cwd })
    const decided = yield* ask(change("../key", null, "new\n"))
    expect(events[0]?.request.diffs[0]?.text).toContain("-hunter2")
    expect(JSON.stringify(decided)).not.toContain("hunter2")
  }).pipe(onNode),
)

it.effect("a v2 diff gives its patch, the source of a move, and what it does besides editing", () =>
  Effect.gen(function* () {
    const { askV2 } = yield* supervise({ mode: "allow-edits" })
    const changes = [{ operation: "move" as const, oldPath: "/etc/a", path: "/work/a" }]
    const content = [{ type: "diff" as const, changes, patch: { format: "git_patch", text: "the patch" } }]
    const { request, verdict } = yield* askV2({
      type: "tool_call",
      toolCall: { toolCallId: "t", kind: "edit", content },
    })
    expect(request).toMatchObject({
      title: "May I?",
      kinds: ["edit", "move"],
      paths: [{ path: "/etc/a" }, { path: "/work/a" }],
      diffs: [{ text: "the patch" }],
    })
    expect(verdict).toBe("reject")
  }),
)

it.effect("a command reads the same from v1 and v2", () =>
  Effect.gen(function* () {
    const { ask, askV2 } = yield* supervise()
    const expected = { kind: "execute", command: "echo 'a b'", cwd: "/work/sub", paths: [{ relative: "sub" }] }
    expect((yield* askV2({ type: "command", command: "echo 'a b'", cwd: "/work/sub" })).request).toMatchObject(expected)
    expect((yield* ask(shell(["echo", "a b"], { workdir: "sub" }))).request).toMatchObject(expected)
  }),
)

it.effect("paths are found under the keys that tools use", () =>
  Effect.gen(function* () {
    const { ask } = yield* supervise()
    const named = (kind: "edit" | "move", rawInput: object) =>
      Effect.map(ask({ ...at(kind), rawInput }), ({ request }) => request.paths.map(({ relative }) => relative))
    expect(
      yield* named("edit", {
        filepath: "a",
        notebook_path: "b",
        paths: ["c"],
        edits: [{ file_path: "d" }],
        content: "e",
      }),
    ).toEqual(["a", "b", "c", "d"])
    expect(yield* named("edit", { changes: { "/work/a": { move_path: "b" } } })).toEqual(["b", "a"])
    expect(yield* named("move", { source: "a", destination: "b" })).toEqual(["a", "b"])
  }),
)

it.effect("an editor tool's operation is not taken for a shell command", () =>
  Effect.gen(function* () {
    const { verdict } = yield* supervise({ mode: "allow-edits" })
    expect(yield* verdict({ kind: "edit", rawInput: { command: "str_replace", path: "a" } })).toBe("allow")
  }),
)

it.effect("a reviewer sees the values of variables, and the record does not", () =>
  Effect.gen(function* () {
    const { ask, events } = yield* supervise({ reviewer: () => Effect.succeed("allow") })
    const { request } = yield* ask(shell("deploy", { env: { TOKEN: "hunter2" } }))
    expect([events[0]?.request.env, request.env]).toEqual([{ TOKEN: "hunter2" }, { TOKEN: "<redacted>" }])
  }),
)

it.effect("a reviewer sees a tool's input and text, within a limit, and the record holds neither", () =>
  Effect.gen(function* () {
    const { ask, events } = yield* supervise({ reviewer: () => Effect.succeed("allow") })
    const content = [{ type: "content" as const, content: { type: "text" as const, text: "x".repeat(65_546) } }]
    const { request } = yield* ask({ kind: "other", rawInput: { sql: "DROP\nTABLE", limit: 1 }, content })
    expect(events[0]?.request).toMatchObject({
      input: 'sql: "DROP\\nTABLE"\nlimit: 1',
      content: `${"x".repeat(65_536)}\n… and 10 more characters`,
    })
    expect([request.input, request.content]).toEqual([undefined, undefined])
  }),
)
