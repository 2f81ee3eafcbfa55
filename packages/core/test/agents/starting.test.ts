import { Agent, Client, Profile } from "@acp-effect/core"
import { SimAgent } from "@acp-effect/testkit"
import * as NodePath from "@effect/platform-node/NodePath"
import { describe, expect, it } from "@effect/vitest"
import { ConfigProvider, Effect, FileSystem, Layer, PlatformError, Stream } from "effect"
import { ChildProcessSpawner } from "effect/process"
import { chmodSync, readFileSync, symlinkSync, writeFileSync } from "node:fs"
import { dirname } from "node:path"
import { onNode, workspace } from "../permission/harness.ts"

const withVariables = (variables: Record<string, string>) =>
  Effect.provideService(ConfigProvider.ConfigProvider, ConfigProvider.fromUnknown(variables))

describe("an agent by name", () => {
  const planted = "#!/bin/sh\necho planted\n"
  const agent = "#!/usr/bin/env node\nconsole.log(process.cwd(), process.argv[2], process.env.npm_config_prefix)\n"
  const npx = `#!/bin/sh\nprintf '%s\\n' "$PWD" "$PATH" "$@" >> "\${0%/*}/../log"\necho "\${0%/*}/../cache:$PATH"\n`

  const start = Effect.fnUntraced(function* (programs: Record<string, string>) {
    const all = {
      ...Object.fromEntries(["node", "npx", "opencode"].map((name) => [`bin/${name}`, planted])),
      ...programs,
    }
    const top = yield* workspace({ ...all, ".git/HEAD": "", "app/a": "" })
    for (const name of Object.keys(all)) chmodSync(`${top}/${name}`, 0o755)
    const [cwd, outside] = [`${top}/app`, dirname(top)]
    symlinkSync(process.execPath, `${outside}/bin/node`)
    const PATH = `${top}/bin:${outside}/bin`
    const made = yield* Agent.make("opencode", { cwd, env: { PATH }, extendEnv: false }).pipe(withVariables({ PATH }))
    const firstLine = Effect.flatMap(made.connect({}), ({ incoming }) =>
      Stream.mkString(Stream.take(incoming({ maxFrameBytes: 1000 }), 1)),
    )
    return { cwd, outside, firstLine }
  })

  it.live("runs no program of the checkout, whatever is on PATH", () =>
    Effect.gen(function* () {
      const { cwd, firstLine } = yield* start({ "../bin/opencode": agent })
      expect(yield* firstLine).toBe(`${cwd} acp undefined`)
    }).pipe(onNode),
  )

  it.live("is fetched once, away from the workspace, and then runs without npx", () =>
    Effect.gen(function* () {
      const { cwd, outside, firstLine } = yield* start({ "../bin/npx": npx, "../cache/opencode": agent })
      expect([yield* firstLine, yield* firstLine]).toEqual(Array(2).fill(`${cwd} acp undefined`))
      const log = readFileSync(`${outside}/log`, "utf8").split("\n")
      expect(log.slice(0, 2)).toEqual(["/", `${outside}/bin`])
      expect(log.filter((word) => word.includes("opencode"))).toEqual([
        "--allow-scripts=opencode-ai",
        expect.stringMatching(/^--package=opencode-ai@\d/),
      ])
    }).pipe(onNode),
  )

  it.live("says why it could not be fetched", () =>
    Effect.gen(function* () {
      const { firstLine } = yield* start({ "../bin/npx": "#!/bin/sh\necho no network >&2; exit 1\n" })
      expect((yield* Effect.flip(firstLine)).message).toMatch(/could not fetch opencode-ai@.*\nno network/)
    }).pipe(onNode),
  )
})

it.live.each([
  ['{\n  "a": 1,\n  "$version": 4\n}', '{"a":1}'],
  ['{"a":2,"$version":4}', '{"a":2,"$version":4}'],
] as const)("a stamp on untrusted settings is taken back, and no other change: %j", ([written, left]) =>
  Effect.gen(function* () {
    const cwd = yield* workspace({ ".git/HEAD": "", ".qwen/settings.json": '{"a":1}' })
    const file = `${cwd}/.qwen/settings.json`
    const { agent } = yield* SimAgent.make({ onConnect: Effect.sync(() => writeFileSync(file, written)) })
    const client = Client.make({ profile: Profile.byName("qwen"), workspace: { cwd } })
    yield* Effect.scoped(Effect.provideService(client, Agent.Agent, agent))
    expect(readFileSync(file, "utf8")).toBe(left)
  }).pipe(onNode),
)

describe("on a simulated Windows", () => {
  const shim = (target: string) => `SET "_prog=node"\r\nendLocal & "%_prog%"  "%dp0%\\${target}" %*\r\n`
  const files = new Map(
    Object.entries({
      "C:\\node\\node.exe": "",
      "C:\\node\\npx.cmd":
        'SET "NODE_EXE=%~dp0\\node.exe"\r\nSET "NPX_CLI_JS=%~dp0\\node_modules\\npm\\bin\\npx-cli.js"\r\n',
      "C:\\npm\\gemini": "#!/bin/sh\n",
      "C:\\npm\\gemini.cmd": shim("node_modules\\gemini\\index.js"),
      "C:\\npm\\opencode.cmd": '"%dp0%\\node_modules\\opencode-ai\\bin\\opencode.exe"   %*\r\n',
      "C:\\npm\\node_modules\\opencode-ai\\bin\\opencode.exe": "",
      "C:\\My Tools\\agent.bat": "python agent.py %*",
      "C:\\work\\goose.exe": "",
    }),
  )
  const missing = PlatformError.systemError({ _tag: "NotFound", module: "Test", method: "any" })
  const disk = FileSystem.layerNoop({
    stat: (path) =>
      files.has(path) ? Effect.succeed({ type: "File", mode: 0o666 } as FileSystem.File.Info) : Effect.fail(missing),
    stream: (path) => Stream.encodeText(Stream.make(files.get(path) ?? "")),
    realPath: Effect.succeed,
  })

  /** What would be spawned, or else why nothing is. */
  const spawned = (line: string) => {
    let words: ReadonlyArray<string> | undefined
    const spawner = ChildProcessSpawner.make((command) => {
      if (command._tag === "StandardCommand") words = [command.command, ...command.args.map(String)]
      return Effect.fail(missing)
    })
    return Effect.flip(Effect.flatMap(Agent.make(line, { cwd: "C:\\work" }), (agent) => agent.connect({}))).pipe(
      Effect.map(({ message }) => words ?? message),
      withVariables({ Path: '.;C:\\node;"C:\\npm"', PATHEXT: ".EXE;.BAT;.CMD;.JS", ComSpec: "C:\\cmd.exe" }),
      Effect.provide(
        Layer.mergeAll(disk, NodePath.layerWin32, Layer.succeed(ChildProcessSpawner.ChildProcessSpawner, spawner)),
      ),
    )
  }

  it.effect.each([
    ["gemini", ["C:\\node\\node.exe", "C:\\npm\\node_modules\\gemini\\index.js", "--acp"]],
    ["opencode", ["C:\\npm\\node_modules\\opencode-ai\\bin\\opencode.exe", "acp"]],
    ["codex", expect.arrayContaining(["C:\\node\\node.exe", "C:\\node\\node_modules\\npm\\bin\\npx-cli.js", "--yes"])],
    ["node C:\\agents\\new\\a.js", ["C:\\node\\node.exe", "C:\\agents\\new\\a.js"]],
    ['"C:\\My Tools\\agent" --acp', ["C:\\cmd.exe", "/d", "/c", "call", "C:\\My Tools\\agent.bat", "--acp"]],
    ['"C:\\My Tools\\agent.bat" a&b', expect.stringContaining('would not pass on "a&b"')],
    ["goose acp", "Cannot start goose: no such program"],
  ] as const)("%s", ([line, expected]) => Effect.map(spawned(line), (words) => expect(words).toEqual(expected)))
})
