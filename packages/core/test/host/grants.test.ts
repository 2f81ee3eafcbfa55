import { type PermissionRequest, Policy } from "@acp-effect/core"
import { expect, it } from "@effect/vitest"
import { Effect, Fiber } from "effect"
import { TestClock } from "effect/testing"
import { writeFileSync } from "node:fs"
import { at, change, onNode, shell, waitFor, workspace } from "../permission/harness.ts"
import { host } from "./harness.ts"

// Says yes to the agent's own requests and no to the host's, so a call succeeds only if a grant covers it.
const reviewer = ({ source }: PermissionRequest.PermissionRequest) =>
  Effect.succeed(source === "agent" ? ("allow" as const) : ("reject" as const))

it.effect("a granted edit is written once, to that file, as it was shown", () =>
  Effect.gen(function* () {
    const { ask, write, onDisk, decided } = yield* host(yield* workspace({ a: "one\r\ntwo\r\n" }), { reviewer })
    yield* ask(change("a", "one\ntwo\n", "one\n2\n"))
    expect(yield* Effect.isSuccess(write("b", "one\n2\n"))).toBe(false)
    expect(yield* Effect.isSuccess(write("a", "something else"))).toBe(false)
    yield* write("a", "one\r\n2\r\n")
    expect([onDisk("a"), decided().at(-1)?.by]).toEqual(["one\r\n2\r\n", { _tag: "Grant" }])
    expect(yield* Effect.isSuccess(write("a", "one\n2\n"))).toBe(false)
  }).pipe(onNode),
)

it.effect("a granted fragment covers the file with that replacement made", () =>
  Effect.gen(function* () {
    const { ask, write } = yield* host(yield* workspace({ a: "x y x" }), { reviewer })
    yield* ask(change("a", "x", "$&z"))
    expect(yield* Effect.isSuccess(write("a", "$&z"))).toBe(false)
    expect(yield* Effect.isSuccess(write("a", "$&z y $&z"))).toBe(false)
    expect(yield* Effect.isSuccess(write("a", "$&z y x"))).toBe(true)
  }).pipe(onNode),
)

it.effect("a granted edit covers reading the file again, and a write that the agent has already made itself", () =>
  Effect.gen(function* () {
    const cwd = yield* workspace({ "../a": "old" })
    const { ask, read, write, complete } = yield* host(cwd, { reviewer })
    yield* ask({ toolCallId: "t", ...change("../a", "old", "new") })
    expect(yield* read("../a")).toBe("old")
    writeFileSync(`${cwd}/../a`, "new")
    expect(yield* complete({ toolCallId: "t" })).toBeUndefined()
    expect(yield* write("../a", "new")).toEqual({})
  }).pipe(onNode),
)

it.effect("a granted read allows no write, and a granted edit no read that a rule denies", () =>
  Effect.gen(function* () {
    const policy = Policy.make({ rules: [Policy.deny({ kind: "read", paths: [".env"] })] })
    const { ask, read, write } = yield* host(yield* workspace({ "../a": "old", ".env": "" }), { policy, reviewer })
    yield* ask(at("read", "../a"))
    yield* ask(at("edit", ".env"))
    expect(
      yield* Effect.forEach([read("../a"), write("../a", "new"), read(".env")], (call) => Effect.isSuccess(call)),
    ).toEqual([true, false, false])
  }).pipe(onNode),
)

it.effect("a grant lapses with time and with a cancelled turn", () =>
  Effect.gen(function* () {
    const { ask, write, session } = yield* host(yield* workspace(), { reviewer })
    for (const lapse of [TestClock.adjust("10 minutes"), session.cancel]) {
      yield* ask(at("edit", "a"))
      yield* lapse
      expect(yield* Effect.isSuccess(write("a", "new"))).toBe(false)
    }
  }).pipe(onNode),
)

it.effect("a granted command runs once, in that folder, with no variables that were not shown", () =>
  Effect.gen(function* () {
    const { ask, create, run } = yield* host(yield* workspace({ "sub/a": "" }), { reviewer })
    yield* ask(shell("expr a && expr b"))
    const others = [
      create("expr a"),
      create("expr a && expr b", { cwd: "sub" }),
      create("expr a && expr b", { env: [{ name: "ENV", value: "x" }] }),
    ]
    for (const other of others) expect(yield* Effect.isSuccess(other)).toBe(false)
    expect((yield* run("sh", { args: ["-c", "expr a && expr b"] })).output).toBe("a\nb\n")
    expect(yield* Effect.isSuccess(create("expr a && expr b"))).toBe(false)
    yield* ask(shell('expr "a  b"'))
    expect((yield* run("expr", { args: ["a  b"] })).output).toBe("a  b\n")
  }).pipe(onNode),
)

it.effect("a write that a person allowed is not an edit made without asking", () =>
  Effect.gen(function* () {
    const { write, complete } = yield* host(yield* workspace(), { reviewer: () => Effect.succeed("allow") })
    yield* write("a", "new")
    expect(yield* complete(at("edit", "a"))).toBeUndefined()
  }).pipe(onNode),
)

it.effect(
  "cancelling the turn cancels host calls, queued ones too, and leaves the agent's requests to the connection",
  () =>
    Effect.gen(function* () {
      const { supervisor, session, start, write, create } = yield* host(yield* workspace(), { reviewer: "manual" })
      yield* start(at("edit", "a"))
      const calls = [write("a", "1"), write("a", "2"), create("touch a")].map((call) => Effect.flip(call))
      const calling = yield* Effect.forkChild(Effect.all(calls, { concurrency: "unbounded" }))
      yield* waitFor(supervisor, 3)
      yield* session.cancel
      expect((yield* Fiber.join(calling)).map(({ code }) => code)).toEqual([-32800, -32800, -32800])
      expect(yield* supervisor.pending).toMatchObject([{ source: "agent" }])
    }).pipe(onNode),
)

const replaceAll = { file_path: "a", old_string: "x", new_string: "z", replace_all: true }

it.effect.each([
  { kind: "edit" as const, rawInput: replaceAll },
  { ...change("a", "x", "z"), rawInput: replaceAll },
  { ...change("a", "x", "z"), rawInput: { edits: [replaceAll] } },
])("a replacement throughout a file is shown in full, and only that is granted (%#)", (call) =>
  Effect.gen(function* () {
    const { ask, write } = yield* host(yield* workspace({ a: "x\ny\nx\n" }), { reviewer })
    expect((yield* ask(call)).request.diffs).toMatchObject([
      { fragment: false, text: expect.stringContaining("-x\n+z\n y\n-x\n+z\n") },
    ])
    expect(yield* Effect.isSuccess(write("a", "z\ny\nx\n"))).toBe(false)
    expect(yield* Effect.isSuccess(write("a", "z\ny\nz\n"))).toBe(true)
  }).pipe(onNode),
)

const patch = { kind: "edit" as const, rawInput: { path: "a", diff: "--- a\n+++ a\n@@ -1 +1 @@\n-old\n+new\n" } }

it.effect("a granted patch covers no other lines", () =>
  Effect.gen(function* () {
    const { ask, write } = yield* host(yield* workspace({ a: "old\n" }), { reviewer })
    yield* ask(patch)
    expect(yield* Effect.isSuccess(write("a", "new\nmore\n"))).toBe(false)
    expect(yield* Effect.isSuccess(write("a", "new\n"))).toBe(true)
  }).pipe(onNode),
)

it.effect.each([
  { shown: "the whole file", call: change("a", "old\n", "new\n"), files: { a: "old\n" } },
  { shown: "a fragment", call: change("a", "old", "new"), files: { a: "old\n" } },
  { shown: "a patch", call: patch, files: { a: "old\n" } },
  { shown: "a new file", call: change("a", null, "new\n"), files: {} },
  { shown: "nothing", call: at("edit", "a"), files: { a: "old\n" } },
])("a grant that showed $shown does not overwrite what the user saved during the question", ({ call, files }) =>
  Effect.gen(function* () {
    const cwd = yield* workspace(files)
    const saving = () => Effect.sync(() => (writeFileSync(`${cwd}/a`, "old\nmine\n"), "allow" as const))
    const { ask, write, onDisk, done } = yield* host(cwd, { reviewer: saving })
    yield* ask(call)
    expect((yield* Effect.flip(write("a", "new\n"))).message).toContain("changed while")
    expect([onDisk("a"), done]).toMatchObject(["old\nmine\n", [{ _tag: "HostFailed", action: "write" }]])
  }).pipe(onNode),
)

it.effect("a granted fragment may be replaced in a file that has changed around it", () =>
  Effect.gen(function* () {
    const cwd = yield* workspace({ a: "old\n" })
    const { ask, write, onDisk } = yield* host(cwd, { reviewer })
    yield* ask(change("a", "old", "new"))
    writeFileSync(`${cwd}/a`, "old\nmine\n")
    yield* write("a", "new\nmine\n")
    expect(onDisk("a")).toBe("new\nmine\n")
  }).pipe(onNode),
)

it.effect.each([{ stages: ["new\n"] }, { stages: ["\uFEFFnew\r\n"] }, { stages: ["", "", "ne", "new\n"] }])(
  "an agent's own write of the same text, seen as $stages, is neither asked about nor a failure",
  ({ stages }) =>
    Effect.gen(function* () {
      const seen = ["old\n", ...stages]
      const buffers = {
        read: () => Effect.sync(() => (seen.length > 1 ? seen.shift() : seen[0])),
        write: () => Effect.die("The file is written already"),
      }
      const cwd = yield* workspace({ a: "old\n" })
      const { ask, write, done } = yield* host(cwd, { reviewer }, { buffers })
      yield* ask(change("a", "old", "new"))
      yield* write("a", "new\n")
      expect(done).toMatchObject([{ _tag: "FileWritten" }])
    }).pipe(onNode),
)
