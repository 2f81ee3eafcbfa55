/** Prints the milliseconds that it takes to make a stage, and the KiB that the disk has gained by it. */
import { Stage } from "@acp-effect/core"
import * as NodeServices from "@effect/platform-node/NodeServices"
import * as Effect from "effect/Effect"
import { execFileSync } from "node:child_process"

const [cwd = "", store = "", sandbox] = process.argv.slice(2)

await Effect.gen(function* () {
  const started = performance.now()
  yield* Stage.make({ cwd, store, sandbox: sandbox === "off" ? "off" : "strict" })
  const millis = performance.now() - started
  // What is linked from the workspace is counted there, and not again.
  const [, added = ""] = execFileSync("du", ["-sk", cwd, store], { encoding: "utf8" }).split("\n")
  console.log(JSON.stringify({ millis, kibibytes: Number.parseInt(added) }))
}).pipe(Effect.scoped, Effect.provide(NodeServices.layer), Effect.runPromise)
