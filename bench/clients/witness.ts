/** Prints the milliseconds that the two snapshots of a turn take, when the turn changes so many files. */
import { Witness } from "@acp-effect/core"
import * as NodeServices from "@effect/platform-node/NodeServices"
import * as Effect from "effect/Effect"
import { appendFileSync } from "node:fs"

const [cwd = "", store = "", edits = ""] = process.argv.slice(2)

await Effect.gen(function* () {
  const started = performance.now()
  const witness = yield* Witness.make({ cwd, store })
  const before = yield* witness.snapshot
  for (let at = 0; at < Number(edits); at++) appendFileSync(`${cwd}/folder-0/${at}.ts`, "\n")
  const { changes, reason } = yield* witness.since(before)
  if (reason !== undefined || changes.length !== Number(edits)) throw new Error(reason ?? `${changes.length} changes`)
  console.log(performance.now() - started)
}).pipe(Effect.scoped, Effect.provide(NodeServices.layer), Effect.runPromise)
