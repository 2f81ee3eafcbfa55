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
    expect(yield* Effect.isSuccess(write("a", "$&z y $&z"))).toBe(true)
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
    yield* ask(shell("echo a && echo b"))
    const others = [
      create("echo a"),
      create("echo a && echo b", { cwd: "sub" }),
      create("echo a && echo b", { env: [{ name: "ENV", value: "x" }] }),
    ]
    for (const other of others) expect(yield* Effect.isSuccess(other)).toBe(false)
    expect((yield* run("sh", { args: ["-c", "echo a && echo b"] })).output).toBe("a\nb\n")
    expect(yield* Effect.isSuccess(create("echo a && echo b"))).toBe(false)
    yield* ask(shell('echo "a  b"'))
    expect((yield* run("echo", { args: ["a  b"] })).output).toBe("a  b\n")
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
      const calls = [write("a", "1"), write("a", "2"), create("echo a")].map((call) => Effect.flip(call))
      const calling = yield* Effect.forkChild(Effect.all(calls, { concurrency: "unbounded" }))
      yield* waitFor(supervisor, 3)
      yield* session.cancel
      expect((yield* Fiber.join(calling)).map(({ code }) => code)).toEqual([-32800, -32800, -32800])
      expect(yield* supervisor.pending).toMatchObject([{ source: "agent" }])
    }).pipe(onNode),
)
