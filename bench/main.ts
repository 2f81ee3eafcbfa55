/** `npm run bench [-- SECTION...]` prints Markdown tables. `ROUNDS` sets how often each is measured. */
import { cpus } from "node:os"
import { cli } from "./cli.ts"
import { durable } from "./durable.ts"
import { fold, foldMemory } from "./fold.ts"
import { memory, scale, speed, turns } from "./library.ts"
import { imports, parts } from "./parts.ts"
import { stage } from "./stage.ts"
import { witness } from "./witness.ts"

const sections: Record<string, () => void> = {
  turns,
  speed,
  memory,
  scale,
  parts,
  imports,
  fold,
  "fold-memory": foldMemory,
  witness,
  stage,
  durable,
  cli,
}
const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(sections)
const unknown = chosen.find((name) => !Object.hasOwn(sections, name))
if (unknown) throw new Error(`No section ${unknown}; there are ${Object.keys(sections).join(", ")}`)

console.log(`Node ${process.version} on ${process.platform}, ${cpus().length} × ${cpus()[0]?.model}`)
for (const name of chosen) sections[name]?.()
