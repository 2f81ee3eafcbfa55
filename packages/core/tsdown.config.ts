import { library } from "../../scripts/library.ts"
import manifest from "./package.json" with { type: "json" }

// One file for all that a connection needs, and one for what a client needs besides.
export default library(manifest.exports, [
  { name: "connection", test: /\/(Connection|Transport)\.ts$/, priority: 1 },
  { name: "client", test: /\/Client\.ts$/ },
])
