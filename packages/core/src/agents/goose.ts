import type { Profile } from "./model.ts"
import { stringAt } from "./settingsFile.ts"

export const goose: Profile = {
  names: ["goose"],
  reports: "goose",
  program: "goose",
  args: ["acp"],
  tried: false,

  dialect: {
    call: ({ meta }) => {
      const [extension, name] = ["extensionName", "toolName"].map((key) => stringAt(meta, "goose", "toolCall", key))
      if (extension === undefined || name === undefined) return undefined
      const tool = name.replace(`${extension}__`, "")
      if (extension !== "developer") return { kind: "other", tool: `${extension}/${tool}` }
      return tool === "shell" ? { kind: "execute" } : undefined
    },
  },
  quirks: ["It does not ask unless its own settings say so."],
}
