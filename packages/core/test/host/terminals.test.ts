import { Policy, type Terminals } from "@acp-effect/core"
import { expect, it } from "@effect/vitest"
import { Effect, Exit, Fiber, Scope } from "effect"
import { existsSync } from "node:fs"
import { isRunning } from "../fixtures/processes.ts"
import { onNode, workspace } from "../permission/harness.ts"
import { host } from "./harness.ts"

type Served = Effect.Success<ReturnType<typeof host>>

const firstLine = ({ call }: Served, id: object) =>
  call<Terminals.Output>("terminal/output", id).pipe(
    Effect.delay("5 millis"),
    Effect.repeat({ until: ({ output }) => output.includes("\n") }),
    Effect.map(({ output }) => output.trim()),
  )

it.live("runs a shell line or a program with arguments, in the session's folder", () =>
  Effect.gen(function* () {
    const cwd = yield* workspace({ "sub/a": "" })
    const { run } = yield* host(cwd)
    expect(yield* run("pwd && cat && exit 3")).toEqual({
      output: `${cwd}\n`,
      truncated: false,
      exitStatus: { exitCode: 3, signal: null },
    })
    expect((yield* run("echo", { args: ["$HOME; a"] })).output).toBe("$HOME; a\n")
    expect((yield* run('echo "$A" $(ls) >&2', { cwd: `${cwd}/sub`, env: [{ name: "A", value: "set" }] })).output).toBe(
      "set a\n",
    )
  }).pipe(onNode),
)

it.live("client rule 31: truncation keeps the newest whole characters", () =>
  Effect.gen(function* () {
    const { run } = yield* host(yield* workspace())
    const kept = yield* Effect.forEach([0, 1, 4, 5, 7, 8, 10, 11], (outputByteLimit) =>
      run("printf 'aé€🦊z'", { outputByteLimit }),
    )
    expect(kept.map(({ output }) => output)).toEqual(["", "z", "z", "🦊z", "🦊z", "€🦊z", "é€🦊z", "aé€🦊z"])
    expect(kept.map(({ truncated }) => truncated).lastIndexOf(true)).toBe(6)
  }).pipe(onNode),
)

it.live("output is bounded whatever the agent asks for", () =>
  Effect.gen(function* () {
    const { run } = yield* host(yield* workspace(), undefined, { maxOutputBytes: 14 })
    expect(yield* run("seq 500000", { outputByteLimit: 2 ** 40 })).toMatchObject({
      output: "499999\n500000\n",
      truncated: true,
    })
  }).pipe(onNode),
)

it.live("client rule 31: a killed terminal stays readable and a released one does not", () =>
  Effect.gen(function* () {
    const served = yield* host(yield* workspace())
    const { create, call, done } = served
    const id = yield* create("echo ready; exec sleep 60")
    const waiting = yield* Effect.forkChild(call("terminal/wait_for_exit", id))
    yield* firstLine(served, id)
    yield* call("terminal/kill", id)
    const exitStatus = { exitCode: null, signal: "SIGTERM" }
    expect(yield* Fiber.join(waiting)).toEqual(exitStatus)
    expect(yield* call("terminal/output", id)).toEqual({ output: "ready\n", truncated: false, exitStatus })
    yield* call("terminal/release", id)
    for (const method of ["output", "wait_for_exit", "kill", "release"])
      expect((yield* Effect.flip(call(`terminal/${method}`, id))).code).toBe(-32002)
    expect(done).toMatchObject([
      { _tag: "TerminalStarted", ...id },
      { _tag: "TerminalEnded", ...id, output: "ready\n", exitStatus },
    ])
  }).pipe(onNode),
)

it.live.skipIf(process.platform !== "linux")("a kill reaches what `timeout` has put in a group of its own", () =>
  Effect.gen(function* () {
    const served = yield* host(yield* workspace())
    const id = yield* served.create("true && timeout 60 sh -c 'echo $$; exec sleep 60'; true")
    const inner = yield* firstLine(served, id)
    yield* served.call("terminal/kill", id)
    expect(isRunning(inner)).toBe(false)
  }).pipe(onNode),
)

it.live("terminals die with their session, background children and those that ignore TERM included", () =>
  Effect.gen(function* () {
    const scope = yield* Scope.fork(yield* Effect.scope)
    const served = yield* Scope.provide(host(yield* workspace()), scope)
    const stubborn = yield* firstLine(served, yield* served.create("trap '' TERM; echo $$; exec sleep 60"))
    const orphan = (yield* served.run("sleep 60 & echo $!")).output.trim()
    expect([stubborn, orphan].map(isRunning)).toEqual([true, true])
    yield* Scope.close(scope, Exit.void)
    expect([stubborn, orphan].map(isRunning)).toEqual([false, false])
    expect(yield* Effect.isSuccess(served.create("true"))).toBe(false)
  }).pipe(onNode),
)

it.live("the number of terminals is bounded, and a failed start holds no place", () =>
  Effect.gen(function* () {
    const { create, call } = yield* host(yield* workspace(), undefined, { maxPerSession: 1 })
    expect((yield* Effect.flip(create("./no-such-program", { args: ["a"] }))).message).toContain("Cannot start")
    const id = yield* create("sleep 60")
    expect((yield* Effect.flip(create("true"))).message).toContain("release one")
    yield* call("terminal/release", id)
    expect(yield* Effect.isSuccess(create("true"))).toBe(true)
  }).pipe(onNode),
)

it.live("the command, its folder and its variables are all judged", () =>
  Effect.gen(function* () {
    const cwd = yield* workspace()
    const { create, run } = yield* host(cwd, {
      policy: Policy.make({ rules: [Policy.allow({ commands: ["touch *"] })] }),
    })
    const refused = [
      create("touch a; mkdir b"),
      create("sh", { args: ["-c", "touch a\nmkdir b"] }),
      create("touch work/a", { cwd: `${cwd}/..` }),
      create("touch a", { env: [{ name: "PATH", value: cwd }] }),
    ]
    for (const call of refused) expect((yield* Effect.flip(call)).message).toContain("Permission denied")
    expect(existsSync(`${cwd}/a`)).toBe(false)
    yield* run("touch", { args: ["a"] })
    expect(existsSync(`${cwd}/a`)).toBe(true)
  }).pipe(onNode),
)
