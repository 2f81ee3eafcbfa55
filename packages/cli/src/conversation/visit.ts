import { Supervisor } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import * as Config from "../config/Config.ts"
import { resolvePermissions } from "../config/permissions.ts"
import { resolveSafeguards } from "../config/safeguards.ts"
import { parseTime } from "../config/time.ts"
import { Stdio } from "../Stdio.ts"
import { Stop } from "../Stop.ts"
import { harmless } from "../text.ts"
import type { Flags } from "../usage/parse.ts"
import { chooseAgent, connect } from "./agent.ts"

/** An agent that is started as for a run, and given no work. */
export const visit = Effect.fnUntraced(function* (flags: Flags, purpose: "info" | "login") {
  const [{ stderr }, stop] = [yield* Stdio, yield* Stop]
  const config = yield* Config.load(flags)
  const { cwd } = config
  yield* stop.after(yield* parseTime(flags.timeout, "The timeout"))
  const choice = yield* chooseAgent(flags, config)
  const { mode, policy } = yield* resolvePermissions(flags, config)
  const { safeguards } = yield* resolveSafeguards(flags, config, { cwd }, choice.command)
  // In a login, agents write anywhere, print the address to visit on stderr, or open a browser that the user may keep.
  const isLogin = purpose === "login"
  const onStderr = (text: string) =>
    Effect.sync(() => void ((isLogin || flags.verbose) && stderr.write(harmless(text))))
  stop.phase = "initialize"
  const client = yield* connect(
    { choice, flags, cwd, onStderr, keepDaemons: isLogin },
    { ...safeguards, ...(isLogin && { sandbox: "off" }), witness: false, terminalLogin: true },
  ).pipe(Effect.provideService(Supervisor.Supervisor, yield* Supervisor.make({ policy })))
  return { client, choice, cwd, mode, policy, witness: safeguards.witness }
})
