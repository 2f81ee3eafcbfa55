import { library } from "../../scripts/library.ts"
import manifest from "./package.json" with { type: "json" }

export default library(manifest.exports)
