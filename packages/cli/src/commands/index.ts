import * as Effect from "effect/Effect"
import { version } from "../conversation/agent.ts"
import { print, Stdio } from "../Stdio.ts"
import { Stop } from "../Stop.ts"
import type { Invocation } from "../usage/parse.ts"

const help = Effect.promise(() => import("../usage/help.ts"))
const sessions = Effect.promise(() => import("./sessions.ts"))
const verdicts = Effect.promise(() => import("./verdicts.ts"))

const printHelp = Effect.fnUntraced(function* (command: Invocation["command"]) {
  yield* print((yield* help).help(command, (yield* Stdio).stdout))
})

const perform = Effect.fnUntraced(function* (invocation: Invocation) {
  const { command, flags, operands } = invocation
  const [operand = ""] = operands
  switch (command) {
    case "sessions list":
      return yield* (yield* sessions).list(flags)
    case "sessions search":
      return yield* (yield* sessions).search(flags, operands)
    case "sessions show":
      return yield* (yield* sessions).show(flags, operands[0])
    case "sessions export":
      return yield* (yield* sessions).exportAll(flags, operands[0])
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
      return yield* (yield* Effect.promise(() => import("./info.ts"))).info(flags)
    case "login":
      return yield* (yield* Effect.promise(() => import("./login.ts"))).login(flags, operands[0])
    case "trust":
      return yield* (yield* Effect.promise(() => import("./trust.ts"))).trust(flags)
    case "sim":
      return yield* (yield* Effect.promise(() => import("./sim.ts"))).sim(invocation)
    case "completions":
      return yield* print((yield* help).completions(operand))
    default:
      return yield* flags.version ? print(`${version}\n`) : printHelp(undefined)
  }
})

/** Every command but `run`, each loaded when it is called. */
export const others = Effect.fnUntraced(function* (invocation: Invocation) {
  const { command, flags, mistake } = invocation
  if (mistake) return yield* mistake
  if (flags.help) yield* printHelp(command)
  else if (command === "chat") return yield* (yield* Effect.promise(() => import("./chat.ts"))).chat(invocation)
  else if (command === "compare")
    return yield* (yield* Effect.promise(() => import("./compare.ts"))).compare(invocation)
  else yield* (yield* Stop).guard(perform(invocation))
  return undefined
})
