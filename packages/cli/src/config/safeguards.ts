/** The client's options that keep an agent to the policy, from the flags and the files. */
import type { Client, Session } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import { resolve } from "node:path"
import type { Flags } from "../usage/parse.ts"
import { type Config, isUrl } from "./Config.ts"
import { userFolder } from "./files.ts"
import { filesInUse } from "./permissions.ts"
import { resolveSandbox } from "./sandbox.ts"
import { isSettingTrusted } from "./trust.ts"

export const resolveSafeguards = Effect.fnUntraced(function* (
  flags: Flags,
  config: Config,
  workspace: Session.Options,
  agent: string,
) {
  const services = yield* Effect.context<FileSystem.FileSystem>()
  const { sandbox, warnings } = yield* resolveSandbox(flags, config, workspace)
  const state = yield* Effect.orElseSucceed(userFolder("state"), () => undefined)
  const ignore = [flags.record, state].flatMap((path) => (path === undefined ? [] : [resolve(path)]))
  const safeguards = {
    workspace,
    // An earlier conversation may quote a file that is denied now.
    sandbox: { ...sandbox, protect: filesInUse(flags, config), conceal: state ? [resolve(state, "sessions")] : [] },
    witness: isUrl(agent) ? undefined : { ignore },
    trustCheckout: (setting) => Effect.provideContext(isSettingTrusted(setting), services),
  } satisfies Client.Options
  return { safeguards, warnings }
})
