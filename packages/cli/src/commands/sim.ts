import { demo, Recording, ScenarioFile, SimAgent } from "@acp-effect/testkit"
import * as NodeStdio from "@effect/platform-node/NodeStdio"
import * as Effect from "effect/Effect"
import { usage } from "../Failure.ts"
import type { Invocation } from "../usage/parse.ts"

export const sim = Effect.fnUntraced(
  function* ({ flags: { replay, strict }, operands: [file] }: Invocation) {
    if (replay && file) return yield* usage("Give a scenario file or --replay, not both")
    if (strict && !replay) return yield* usage("--strict goes with --replay")
    const script = replay
      ? Recording.replay(yield* Recording.read(replay), { strict })
      : file
        ? yield* ScenarioFile.read(file)
        : demo
    process.exitCode = yield* Effect.provide(SimAgent.serve(script), NodeStdio.layer)
  },
  Effect.catchTag("FileError", ({ message }) => usage(message)),
)
