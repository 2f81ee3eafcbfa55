/** Qwen takes a file in place of the machine's settings, which outrank the user's and the checkout's. */
import * as Effect from "effect/Effect"
import { systemFolders } from "../home.ts"
import type { Tell } from "../model.ts"
import { merge, read } from "../settingsFile.ts"
import { toolRules } from "./toolRules.ts"

const tools = ["Bash", "Monitor", "Edit", "WebFetch", "enter_worktree", "mcp__*"]

export const tellQwen: Tell = {
  reads: true,
  launch: Effect.fnUntraced(function* (situation) {
    const { checkout, disk, env } = situation
    const permissions = yield* toolRules(situation, tools)
    const ignore = checkout.use === "ignore"
    if (!ignore && permissions.ask.length + permissions.deny.length === 0) return {}

    const folders = systemFolders(env, "qwen-code", "QwenCode")
    const machine = (name: string) =>
      Effect.findFirst(
        folders.map((folder) => `${folder}/${name}`),
        (path) => Effect.map(disk.read(path), (text) => text !== undefined),
      ).pipe(Effect.map((found) => (found._tag === "Some" ? found.value : undefined)))
    const named = env.QWEN_CODE_SYSTEM_SETTINGS_PATH
    const own = yield* read(disk, named || (yield* machine("settings.json")))
    // It looks for the machine's defaults beside the settings, which are about to move.
    const defaults = named ? named.replace(/[^\\/]*$/, "system-defaults.json") : yield* machine("system-defaults.json")

    const settings = merge(own, { permissions, ...(ignore && { security: { folderTrust: { enabled: true } } }) })
    const distrust = Object.fromEntries(checkout.folders.map((folder) => [folder, "DO_NOT_TRUST"]))
    return {
      env: {
        QWEN_CODE_SYSTEM_SETTINGS_PATH: yield* disk.write("settings.json", JSON.stringify(settings)),
        QWEN_CODE_SYSTEM_DEFAULTS_PATH: env.QWEN_CODE_SYSTEM_DEFAULTS_PATH || defaults,
        ...(ignore && {
          QWEN_CODE_TRUSTED_FOLDERS_PATH: yield* disk.write("trustedFolders.json", JSON.stringify(distrust)),
          // An editor's word on trust would come first.
          QWEN_CODE_IDE_SERVER_PORT: undefined,
        }),
      },
    }
  }),
}
