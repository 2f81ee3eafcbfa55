import { spawn, spawnSync } from "node:child_process"
import { once } from "node:events"
import * as fs from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { Transport } from "@acp-effect/core"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Deferred, Effect } from "effect"
import { describe, it, type TestContext, vi } from "vitest"
import { fixture, isRunning } from "../fixtures/processes.ts"

const eventually = <A>(check: () => A) => vi.waitFor(check, { timeout: 20_000, interval: 50 })

const start = async ({ onTestFinished }: TestContext, as: string, line: string) => {
  const cwd = fs.mkdtempSync(join(tmpdir(), "orphans-"))
  const { command, args } = fixture("careless.ts", as, line)
  const app = spawn(command, args, { cwd, detached: true })
  onTestFinished(() => {
    app.kill("SIGKILL")
    fs.rmSync(cwd, { recursive: true })
  })
  await once(app.stdout, "data")
  const read = (name: string) => eventually(() => /(.+)\n/.exec(fs.readFileSync(join(cwd, name), "utf8"))![1]!)
  const children = () => spawnSync("pgrep", ["-P", `${app.pid}`], { encoding: "utf8" }).stdout.match(/\d+/g) ?? []
  return { app, read, children }
}

// It notes TERM and stays.
const stubborn = "exec 2>&-; trap 'echo TERM > seen' TERM; sleep 60 & echo $$ $! > pids; while :; do sleep 0.1; done"

it.concurrent.for([
  ["agent", "SIGKILL"],
  ["agent", "SIGINT"],
  ["terminal", "SIGKILL"],
] as const)("our %s gets TERM and then KILL when we die of %s", async ([as, signal], context) => {
  const { app, read, children } = await start(context, as, stubborn)
  const pids = [...(await read("pids")).split(" "), ...children()]
  process.kill(-app.pid!, signal)
  context.expect(await read("seen")).toBe("TERM")
  await eventually(() => context.expect(pids.filter(isRunning)).toEqual([]))
})

it.concurrent("an agent first has time to leave at the end of its input", async (context) => {
  const { app, read } = await start(context, "agent", "cat; sleep 0.5; echo tidy > left")
  app.kill("SIGKILL")
  context.expect(await read("left")).toBe("tidy")
})

it.concurrent("what a finished command left behind ends with us", async (context) => {
  const { app, read } = await start(context, "terminal", "sleep 60 & echo $$ $! > pids")
  const [shell = "", background = ""] = (await read("pids")).split(" ")
  await eventually(() => context.expect([shell, background].map(isRunning)).toEqual([false, true]))
  app.kill("SIGKILL")
  await eventually(() => context.expect(isRunning(background)).toBe(false))
})

it.concurrent("once a group is empty, nothing is left that could signal its number", async (context) => {
  const { children } = await start(context, "terminal", "true")
  await eventually(() => context.expect(children()).toEqual([]))
})

describe.runIf(process.platform === "linux").concurrent("a daemon, which has left the group,", () => {
  it.for(["agent", "terminal"])("of our %s gets TERM and then KILL when we are killed", async (as, context) => {
    const { app, read } = await start(context, as, `setsid sh -c "${stubborn.replaceAll("$", "\\$")}" &`)
    const pids = (await read("pids")).split(" ")
    context.expect(pids.map(isRunning)).toEqual([true, true])
    app.kill("SIGKILL")
    context.expect(await read("seen")).toBe("TERM")
    await eventually(() => context.expect(pids.filter(isRunning)).toEqual([]))
  })

  it.for([false, true])("is left after the agent's Scope only if keepDaemons: %s", async (keepDaemons, context) => {
    const pid = await Effect.gen(function* () {
      const said = yield* Deferred.make<string>()
      const args = ["-c", "setsid sh -c 'echo $$ >&2; exec sleep 60' & cat"]
      const onStderr = (text: string) => Effect.asVoid(Deferred.succeed(said, text.trim()))
      yield* Transport.spawn({ command: "sh", args, keepDaemons, onStderr })
      return yield* Deferred.await(said)
    }).pipe(Effect.scoped, Effect.provide(NodeServices.layer), Effect.runPromise)
    const left = isRunning(pid)
    if (left) process.kill(Number(pid))
    context.expect(left).toBe(keepDaemons)
  })
})
