/** Installs the project as users do, from the packed tarballs and from git, and runs a turn with each. */
import assert from "node:assert/strict"
import { execFileSync } from "node:child_process"
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join, resolve } from "node:path"
import { Rolldown } from "tsdown"

const root = resolve(import.meta.dirname, "..")
const { devDependencies: pinned, scripts } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"))
const scratch = mkdtempSync(join(tmpdir(), "acp-install-"))

const state = (process.env.XDG_STATE_HOME = join(scratch, "state"))

// Without the settings that npm hands to the script that started this one.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_(package|lifecycle|config_local)|INIT_CWD)/.test(name)),
)
const run = (cwd: string, command: string, ...args: Array<string>) =>
  execFileSync(command, args, { cwd, env, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] })

const install = (folder: string, ...packages: Array<string>) =>
  run(folder, "npm", "install", "--no-audit", "--no-fund", "--loglevel=error", "--allow-git=root", ...packages)

let cached = 0

const project = (name: string, ...packages: Array<string>) => {
  const folder = join(scratch, name)
  mkdirSync(folder)
  writeFileSync(join(folder, "package.json"), '{ "type": "module", "private": true }')
  install(folder, ...packages)
  const turn = (format: string) => {
    assert.match(run(folder, "node_modules/.bin/acpe", "run", "--agent", "demo", "--format", format, "hi"), /simulated/)
    return statSync(join(state, "acpe/code/run")).ino
  }
  const first = turn("text")
  assert.notEqual(first, cached, "the code of another installation is not used")
  assert.equal((cached = turn("pretty")), first, "a second run uses the code that the first has left")
  return folder
}

/** Each is compiled alone, as what one imports would help the other. They export what we return, with no annotation. */
const programs = {
  root: `
import { Client, Pool, Stage, Supervisor } from "@acp-effect/core"
import { Recording, Sim, SimAgent } from "@acp-effect/testkit"
import { Effect } from "effect"

export const login = Client.layer({ terminalLogin: true, login: (methods) => Effect.succeed(methods[0]) })
export const supervisor = Supervisor.make({ reviewer: "manual" })
export const pool = Pool.make({ connect: (name: string) => Client.connect(name) })
export const changes = Effect.flatMap(Stage.make({ cwd: "." }), (stage) => stage.changes)
export const entries = Effect.map(Recording.read("run.ndjson"), (recording) => ({ ...recording }))
export const turn = Effect.gen(function* () {
  const session = yield* (yield* Client.make()).newSession({ cwd: "/work" })
  return { ...(yield* session.ask("hello")), events: session.events, state: yield* session.state }
})
const { text } = await turn.pipe(Effect.scoped, Effect.provide(SimAgent.layer(Sim.say("installed"))), Effect.runPromise)
console.log(text)
`,
  subpaths: `
import * as Client from "@acp-effect/core/Client"
import * as Durable from "@acp-effect/core/Durable"
import * as Policy from "@acp-effect/core/Policy"
import * as Sim from "@acp-effect/testkit/Sim"
import * as SimAgent from "@acp-effect/testkit/SimAgent"
import * as Effect from "effect/Effect"

export const policy = Policy.make({ rules: [Policy.deny({ paths: [".env"] })] })
export const verdict = Effect.flatMap(Durable.staged({ cwd: "." }), (agent) => agent.verdict("review"))
export const agent = SimAgent.layer(Sim.say("installed"))
export const turn = Effect.gen(function* () {
  const client = yield* Client.make()
  const session = yield* client.newSession({ cwd: "/work" })
  return { info: client.info, result: yield* session.ask("hello") }
})
console.log((await turn.pipe(Effect.scoped, Effect.provide(agent), Effect.runPromise)).result.text)
`,
}

const inBrowser = `
import { Agent, Client } from "@acp-effect/core"
import { Effect, Layer } from "effect"

const client = Layer.provide(Client.layer(), Agent.layerRemote({ url: "wss://example.com/acp" }))
Client.Client.use((it) => it.newSession({ cwd: "/work" })).pipe(Effect.scoped, Effect.provide(client), Effect.runPromise)
`

try {
  const pnpm = /pnpm@\S+/.exec(scripts.setup)![0]
  run(root, "npx", "--yes", pnpm, "--filter", "./packages/*", "pack", "--pack-destination", scratch)
  const packed = project("packed", ...readdirSync(scratch).map((file) => join(scratch, file)))
  const installed = readdirSync(join(packed, "node_modules")).filter((name) => !name.startsWith("."))
  assert.deepEqual(installed, ["@acp-effect", "effect"], "the packages bring in nothing else")

  install(packed, "typescript@5.9", `@agentclientprotocol/sdk@${pinned["@agentclientprotocol/sdk"]}`)
  const compilerOptions = {
    strict: true,
    exactOptionalPropertyTypes: true,
    declaration: true,
    module: "nodenext",
    target: "esnext",
    skipLibCheck: false,
  }
  for (const [name, program] of Object.entries(programs)) {
    writeFileSync(join(packed, `${name}.ts`), program)
    writeFileSync(join(packed, "tsconfig.json"), JSON.stringify({ compilerOptions, files: [`${name}.ts`] }))
    for (const folder of [packed, root])
      execFileSync(join(folder, "node_modules/.bin/tsc"), ["-p", packed], { stdio: "inherit" })
    assert.equal(run(packed, process.execPath, `${name}.js`), "installed\n")
  }
  console.log(`The tarballs install, run a turn, and compile under TypeScript 5.9 and ${pinned.typescript}`)

  writeFileSync(join(packed, "browser.js"), inBrowser)
  const { output } = await Rolldown.build({ cwd: packed, input: "browser.js", platform: "browser", write: false })
  const chunks = output.filter((file) => file.type === "chunk")
  const needed = chunks.flatMap(({ imports, dynamicImports }) => [...imports, ...dynamicImports])
  const outside = needed.filter((name) => !chunks.some(({ fileName }) => fileName === name))
  assert.deepEqual(outside, [], "the bundle needs nothing of Node's")
  console.log("A client over WebSocket bundles for a browser")

  project("from-git", `git+file://${root}`)
  console.log("The repository installs from git, and runs a turn")
} finally {
  rmSync(scratch, { recursive: true, force: true })
}
