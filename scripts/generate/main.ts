// Regenerates core's protocol modules from the installed SDK. With --check, writes nothing and fails if they are stale.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { parseArgs } from "node:util"
import { generate } from "./generate.ts"
import { load } from "./jsonSchema.ts"

const { check } = parseArgs({ options: { check: { type: "boolean" } } }).values
const directory = new URL("../../packages/core/src/protocol/generated/", import.meta.url)

const files = generate(
  [1, 2].map((version) => ({
    version,
    stable: load(version, "schema.json"),
    unstable: load(version, "schema.unstable.json"),
  })),
)

const present = existsSync(directory) ? readdirSync(directory) : []
for (const name of new Set([...files.keys(), ...present])) {
  const file = new URL(name, directory)
  const text = files.get(name)
  // Git may have checked the file out with CRLF.
  if (present.includes(name) && readFileSync(file, "utf8").replaceAll("\r\n", "\n") === text) continue
  if (check) {
    console.error(`generated/${name} is stale: run node scripts/generate/main.ts`)
    process.exitCode = 1
  } else if (text === undefined) {
    rmSync(file)
  } else {
    mkdirSync(directory, { recursive: true })
    writeFileSync(file, text)
  }
}
