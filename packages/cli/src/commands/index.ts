import * as Effect from "effect/Effect"
import { version } from "../conversation/agent.ts"
import { stdout } from "../stdio.ts"
import type { Stop } from "../Stop.ts"
import type { Invocation } from "../usage/parse.ts"

const help = Effect.promise(() => import("../usage/help.ts"))
const sessions = Effect.promise(() => import("./sessions.ts"))
const verdicts = Effect.promise(() => import("./verdicts.ts"))

const perform = Effect.fnUntraced(function* (invocation: Invocation, stop: Stop) {
  const { command, flags, operands } = invocation
  const [operand = ""] = operands
  switch (command) {
    case "sessions list":
      return yield* (yield* sessions).list(flags)
    case "sessions show":
      return yield* (yield* sessions).show(flags, operand)
    case "sessions rm":
      return yield* (yield* sessions).remove(flags, operand)
    case "diff":
    case "undo":
    case "apply":
    case "discard":
      return yield* (yield* verdicts)[command](flags, operands[0])
    case "redo":
    case "stages":
      return yield* (yield* verdicts)[command](flags)
    case "agents":
      return yield* (yield* Effect.promise(() => import("./agents.ts"))).list(flags)
    case "info":
      return yield* (yield* Effect.promise(() => import("./info.ts"))).info(flags, stop)
    case "login":
      return yield* (yield* Effect.promise(() => import("./login.ts"))).login(flags, operands[0], stop)
    case "trust":
      return yield* (yield* Effect.promise(() => import("./trust.ts"))).trust(flags)
    case "sim":
      return yield* (yield* Effect.promise(() => import("./sim.ts"))).sim(invocation)
    case "completions":
      return stdout.write((yield* help).completions(operand))
    default:
      return stdout.write(flags.version ? `${version}\n` : (yield* help).help(undefined))
  }
})

/** Every command but `run`, each loaded when it is called. */
export const others = Effect.fnUntraced(function* (invocation: Invocation, stop: Stop) {
  const { command, flags, mistake } = invocation
  if (mistake) return yield* mistake
  if (flags.help) stdout.write((yield* help).help(command))
  else if (command === "chat") return yield* (yield* Effect.promise(() => import("./chat.ts"))).chat(invocation, stop)
  else if (command === "compare")
    return yield* (yield* Effect.promise(() => import("./compare.ts"))).compare(invocation, stop)
  else yield* stop.guard(perform(invocation, stop))
  return undefined
})
