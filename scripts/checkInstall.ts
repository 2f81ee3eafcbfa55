/** Installs the project as users do, from the packed tarballs and from git, and runs a turn with each. */
import assert from "node:assert/strict"
import { execFileSync } from "node:child_process"
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join, resolve } from "node:path"

const root = resolve(import.meta.dirname, "..")
const { devDependencies: pinned, scripts } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"))
const scratch = mkdtempSync(join(tmpdir(), "acp-install-"))

// Without the settings that npm hands to the script that started this one.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_(package|lifecycle|config_local)|INIT_CWD)/.test(name)),
)
const run = (cwd: string, command: string, ...args: Array<string>) =>
  execFileSync(command, args, { cwd, env, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] })

const project = (name: string, ...packages: Array<string>) => {
  const folder = join(scratch, name)
  mkdirSync(folder)
  writeFileSync(join(folder, "package.json"), '{ "type": "module", "private": true }')
  run(folder, "npm", "install", "--no-audit", "--no-fund", "--loglevel=error", "--allow-git=root", ...packages)
  assert.match(run(folder, "node_modules/.bin/acpe", "run", "--agent", "demo", "hello"), /simulated/)
  return folder
}

const program = `
import { Client } from "@acp-effect/core"
import { Sim, SimAgent } from "@acp-effect/testkit"
import { Effect } from "effect"

const answer: string = await Effect.gen(function* () {
  const session = yield* (yield* Client.make()).newSession({ cwd: "/work" })
  return (yield* session.ask("hello")).text
}).pipe(Effect.scoped, Effect.provide(SimAgent.layer(Sim.say("installed"))), Effect.runPromise)
console.log(answer)
`

try {
  const pnpm = /pnpm@\S+/.exec(scripts.setup)![0]
  run(root, "npx", "--yes", pnpm, "--filter", "./packages/*", "pack", "--pack-destination", scratch)
  const packed = project("packed", ...readdirSync(scratch).map((file) => join(scratch, file)))
  const installed = readdirSync(join(packed, "node_modules")).filter((name) => !name.startsWith("."))
  assert.deepEqual(installed, ["@acp-effect", "effect"], "the packages bring in nothing else")

  writeFileSync(join(packed, "main.ts"), program)
  const compilerOptions = {
    strict: true,
    exactOptionalPropertyTypes: true,
    module: "nodenext",
    target: "esnext",
    skipLibCheck: false,
  }
  writeFileSync(join(packed, "tsconfig.json"), JSON.stringify({ compilerOptions, files: ["main.ts"] }))
  execFileSync(join(root, "node_modules/.bin/tsc"), ["-p", packed], { stdio: "inherit" })
  assert.equal(run(packed, process.execPath, "main.js"), "installed\n")
  console.log(`The tarballs install, run a turn, and compile under TypeScript ${pinned.typescript}`)

  project("from-git", `git+file://${root}`)
  console.log("The repository installs from git, and runs a turn")
} finally {
  rmSync(scratch, { recursive: true, force: true })
}
