import { isOver, textOf, type ToolCall } from "../session/state/SessionState.ts"
import { within } from "./home.ts"
import type { Dialect, Profile, Reading } from "./model.ts"
import { asNotice } from "./notices.ts"
import { stringAt } from "./settingsFile.ts"
import { tellGemini } from "./tell/gemini.ts"
import { toolOf } from "./toolNames.ts"

const folder = "${GEMINI_CLI_HOME:-~}/.gemini"
const settings = ["settings.json", "policies", "agents", "extensions", ".env"]

/** The title is the command. Until the output replaces it, the text starts with `[in FOLDER] (DESCRIPTION)`. */
const shell = (call: ToolCall): Reading => {
  const [part] = isOver(call) ? [] : call.content
  const text = part?.type === "content" ? textOf([part.content]).replace(/ \[background\]$/, "") : ""
  const [cwd, ...rest] = text.startsWith("[in ") ? text.slice("[in ".length).split(/\](?= \(|$)/) : []
  // The model writes both, so with several places where the folder could end, it is not known.
  return { rawInput: { command: call.title, cwd }, incomplete: rest.length > 1 }
}

const dialect: Dialect = {
  reportsNoCost: true,
  // An id starts with the name of the tool.
  call: (call, servers) => {
    const name = call.id.replace(/(__(?!.*__).*|-\d+(-\w+)?)$/, "")
    if (name === "run_shell_command" && call.kind === "execute" && call.rawInput === undefined) return shell(call)
    if (name === "write_todos" || name === "update_topic") return { purpose: "bookkeeping" }
    const named = ["server_name", "tool_name"].flatMap((key) => stringAt(call.meta, "gemini-cli", "mcp", key) ?? [])
    const tool = named.length === 2 ? named.join("/") : name.startsWith("mcp_") && toolOf(name.slice(4), "_", servers)
    return tool ? { kind: "other", tool } : undefined
  },
  // A model could say the same, so it is shown and not believed.
  update: asNotice(/^\[MODE_UPDATE\] (default|plan|autoEdit|yolo)$/, "Its mode is now $1"),
  readsMissingFiles: true,
}

export const gemini: Profile = {
  names: ["gemini"],
  reports: "gemini-cli",
  program: "gemini",
  npm: { name: "@google/gemini-cli", version: "0.72.0" },
  args: ["--acp"],
  keyVariables: ["GEMINI_API_KEY"],
  tried: true,

  home: {
    state: [folder],
    settings: within(folder, ...settings, "trustedFolders.json"),
    notes: within(`${folder}/tmp`, "*/plans/*.md", "*/*/plans/*.md", "*/memory/*.md"),
  },
  checkout: {
    settings: [...within(".gemini", ...settings), ".env"],
    ignoredBy: "launch",
    dropsMcpServers: true,
    instructions: ["GEMINI.md", "AGENTS.md"],
  },
  ask: { mode: "default", stricterModes: ["plan"] },
  tell: tellGemini(folder),
  dialect,

  plainOptionIds: ["proceed_once"],
  quirks: ["It gives the arguments of an MCP tool only in the title."],
}
