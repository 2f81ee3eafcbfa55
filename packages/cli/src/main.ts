import * as NodeChildProcessSpawner from "@effect/platform-node/NodeChildProcessSpawner"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import * as NodePath from "@effect/platform-node/NodePath"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Logger from "effect/Logger"
import { join } from "node:path"
import { run } from "./commands/run.ts"
import { exitCodeOf, fromCause, report } from "./Failure.ts"
import { Stdio } from "./Stdio.ts"
import { Stop } from "./Stop.ts"
import { type Invocation, parse } from "./usage/parse.ts"
import { recover } from "./verdicts/recover.ts"

const platform = Layer.provideMerge(NodeChildProcessSpawner.layer, Layer.merge(NodeFileSystem.layer, NodePath.layer))
const services = Layer.merge(platform, Layer.provideMerge(Stop.layer, Stdio.layer))

/** npm runs this repository's `start` script in its root, wherever the user stood. */
const returnToCaller = () => {
  const { INIT_CWD, npm_lifecycle_event: script, npm_package_name: name, npm_package_json: manifest } = process.env
  if (!INIT_CWD || script !== "start" || name !== "acp-effect" || manifest !== join(process.cwd(), "package.json"))
    return
  process.chdir(INIT_CWD)
  process.env.PWD = INIT_CWD
  delete process.env.INIT_CWD
}

// Only `run` is loaded at once: it is the one command whose start-up time adds up.
const dispatch = Effect.fnUntraced(function* (invocation: Invocation) {
  const { command, flags, mistake } = invocation
  if (command !== undefined && command !== "sim" && command !== "completions" && !flags.help && !mistake) yield* recover
  if (command === "run" && (mistake || !flags.help)) return yield* run(invocation)
  const { others } = yield* Effect.promise(() => import("./commands/index.ts"))
  return yield* others(invocation)
})

const main = Effect.gen(function* () {
  returnToCaller()
  const { stdout, stderr, drained } = yield* Stdio
  const stop = yield* Stop
  const failure = yield* dispatch(parse(process.argv.slice(2))).pipe(
    Effect.catchCause((cause) => {
      const failure = fromCause(cause)
      stderr.write(report(failure))
      return Effect.succeed(failure)
    }),
  )
  yield* stop.briefly(drained)
  if (stdout.failure && stdout.failure !== failure) stderr.write(report(stdout.failure))
  // Nothing is left to wait for, and a pending read of stdin would keep the process.
  process.exit(process.exitCode ?? exitCodeOf(failure ?? stdout.failure))
})

Effect.runFork(main.pipe(Effect.provide(services), Effect.provideService(Logger.LogToStderr, true)))
