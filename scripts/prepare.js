// Builds the CLI when npm installs this repository from git. pnpm runs `prepare` too, and building would call pnpm again.
import { execFileSync } from "node:child_process"

if (!process.env.npm_config_user_agent?.startsWith("pnpm")) execFileSync("npm", ["run", "build"], { stdio: "inherit" })
