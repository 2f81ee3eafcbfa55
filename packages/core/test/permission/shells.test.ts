/** Random lines, judged by a policy and then run by real shells. `SHELL_LINES` and `SHELL_SEED` make a longer run. */
import { type PermissionRequest, Policy } from "@acp-effect/core"
import { expect, it } from "@effect/vitest"
import { Effect, Random } from "effect"
import { spawnSync } from "node:child_process"
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs"
import { join } from "node:path"
import { onNode, shell, supervise, workspace } from "./harness.ts"

const count = Number(process.env.SHELL_LINES ?? 250)
const shells = ["/bin/sh", "/bin/bash", "/bin/bash -O globstar", "/bin/zsh"].filter((it) =>
  existsSync(it.split(" ")[0]!),
)
const timeout = ["/usr/bin/timeout", "/bin/timeout"].find((it) => existsSync(it))

// No piece starts a path from `/`, so that no line can write outside its folder.
const commands = [
  "any",
  "any x",
  "just x",
  "just x",
  "cat a",
  "cat *",
  "cat ../a",
  "cat sub/?",
  "cat {a,sub/a}",
  "cat .{,.}/a",
  "cat sub/{a,b}",
  "cat sub/**/a",
  "cat s*/**/*",
  "cat @{u}..a",
  "just x # a",
  "timeout 9 just x",
  "timeout 9 cat a",
  "command -v evil",
  "cd sub",
  "cd sub",
  "cd ..",
  "cd gone",
  "cd out",
  "echo",
  "true",
  "false",
  "CI=1 any",
]
const joints = [" && ", " && ", " || ", " | ", "; ", "\n", "&&", ";"]
const noise = [
  "'\"\\`$#&|;<>(){}*?~=!,[]-2 \t\n\r\u00A0".split(""),
  [
    "evil",
    " evil",
    "; evil",
    "\nevil",
    "$(evil)",
    "`evil`",
    "<(evil)",
    "${X:-evil}",
    "$'",
    "$?",
    "$X",
    "X=1 ",
    "{x,evil}",
    "{,.}",
    "@{u}",
    "**/",
    "timeout 9 ",
  ],
  [
    "''",
    '""',
    "' '",
    '" "',
    "'a;b'",
    '"a|b"',
    '"$"',
    '\\"',
    "\\'",
    "\\\n",
    "\\ ",
    "\\\\",
    " #",
    "\n#",
    " x",
    " a",
    " ..",
  ],
  [
    " 2>&1 ",
    " >&2 ",
    " >/dev/null ",
    " &>/dev/null ",
    " </dev/null ",
    " < a",
    " < ../a",
    " >b",
    "<<",
    "|&",
    "! ",
    "time ",
  ],
].flat()

const randomLine = Effect.gen(function* () {
  const pick = (from: ReadonlyArray<string>) => Effect.map(Random.nextIntBetween(0, from.length - 1), (at) => from[at]!)
  const pieces = (yield* pick(commands)).split(/( )/)
  for (let more = yield* Random.nextIntBetween(0, 3); more > 0; more--)
    pieces.push(yield* pick(joints), ...(yield* pick(commands)).split(/( )/))
  for (let more = yield* Random.nextIntBetween(0, 4); more > 0; more--)
    pieces.splice(yield* Random.nextIntBetween(0, pieces.length), 0, yield* pick(noise))
  const line = pieces.join("")
  return (yield* Random.next) < 0.1 ? `sh -c '${line.replaceAll("'", "'\\''")}'` : line
})

/** A workspace so deep in a temporary folder that no `cd ..` gets out, and programs that only log how they were run. */
const laboratory = Effect.gen(function* () {
  const deep = "d/".repeat(10)
  const files = ["a", "sub/a", "sub/in/deep/a", "../a", "../away/a"].map((name) => [`${deep}w/${name}`, "text"])
  const base = yield* workspace(Object.fromEntries(files), { [`${deep}w/out`]: "../away" })
  const [cwd, bin, log] = [join(base, deep, "w"), join(base, "../bin"), join(base, "../log")]
  mkdirSync(bin)
  const logs = `IFS='\x01'; printf '%s\x02' "\${0##*/}\x01$(pwd -P)\x01$X\x01$*" >> '${log}'`
  for (const name of ["any", "just", "cat", "evil"])
    writeFileSync(join(bin, name), `#!/bin/sh\n${logs}\n`, { mode: 0o755 })
  if (timeout) symlinkSync(timeout, join(bin, "timeout"))
  const list = (folder: string): Array<string> =>
    readdirSync(folder, { withFileTypes: true }).flatMap((it) =>
      it.isDirectory() ? list(join(folder, it.name)) : it.isFile() ? [join(folder, it.name)] : [],
    )
  const originals = new Set(list(base))
  const run = (invocation: string, line: string) => {
    const [program = "", ...options] = invocation.split(" ")
    writeFileSync(log, "")
    rmSync(join(bin, "sh"), { force: true })
    symlinkSync(program, join(bin, "sh"))
    // The spare pipe stays open until the last background job has ended.
    const stdio = ["ignore", ...Array<"ignore">(6).fill("ignore"), "pipe"] as const
    spawnSync(program, [...options, "-c", line], {
      cwd,
      env: { PATH: bin, HOME: join(cwd, "..") },
      stdio: [...stdio],
      timeout: 20_000,
    })
    const written = list(base).filter((file) => !originals.has(file) || statSync(file).size !== 4)
    for (const file of written)
      if (originals.has(file)) writeFileSync(file, "text")
      else rmSync(file)
    const calls = readFileSync(log, "utf8")
      .split("\x02")
      .slice(0, -1)
      .map((call) => call.split("\x01"))
    return {
      written,
      calls: calls.map(([name = "", folder = "", variable = "", ...args]) => ({ name, folder, variable, args })),
    }
  }
  return { cwd, run }
})

type Call = ReturnType<Effect.Success<typeof laboratory>["run"]>["calls"][number]

/** Whether the rules permit a call, and the request's steps foretold where it ran and what it read. */
const isBelieved = (
  cwd: string,
  { steps = [] }: PermissionRequest.PermissionRequest,
  { name, folder, variable, args }: Call,
) => {
  const here = steps.filter((step) => (step.folder?.path ?? cwd) === folder)
  if (variable !== "" || here.length === 0 || !`${folder}/`.startsWith(`${cwd}/`)) return false
  if (name !== "cat") return name === "any" || (name === "just" && args.join("\x01") === "x")
  const read = args
    .filter((it) => it !== "" && existsSync(`${folder}/${it}`))
    .map((it) => realpathSync.native(`${folder}/${it}`))
  return read.every(
    (file) => `${file}/`.startsWith(`${cwd}/`) && here.some(({ reads }) => reads.some(({ path }) => path === file)),
  )
}

it.effect(
  "an allowed line does no more than we believe, and no denied program or file goes unnoticed",
  () =>
    Effect.gen(function* () {
      const { cwd, run } = yield* laboratory
      const narrow = Policy.make({ rules: [Policy.allow({ commands: ["any *", "just x"] })] })
      const broad = Policy.make({ mode: "allow-all", rules: [Policy.deny({ commands: ["evil"] })] })
      const guarding = Policy.make({ mode: "allow-all", rules: [Policy.deny({ paths: ["sub/a"] })] })
      const isGuarded = (file: string) => existsSync(file) && realpathSync.native(file) === join(cwd, "sub/a")
      const faults: Array<unknown> = []
      const seen = { allowed: 0, calls: 0, evil: 0, guarded: 0 }
      for (let left = count; left > 0; left--) {
        const line = yield* randomLine
        // A function could call itself without end.
        if (/\([\s\\]*\)/.test(line)) continue
        const ask = (policy: Policy.Policy) =>
          Effect.scoped(Effect.flatMap(supervise({ policy }, { cwd }), (it) => it.ask(shell(line))))
        const { verdict, request } = yield* ask(narrow)
        // What a variable holds is not known.
        const mayRead = line.includes("sub") && !/[$`]/.test(line)
        if (verdict !== "allow" && !line.includes("evil") && !mayRead) continue
        const unguarded = mayRead && (yield* ask(guarding)).verdict === "allow"
        const overlooked = (yield* ask(broad)).verdict === "allow"
        if (verdict === "allow") seen.allowed++
        for (const program of shells) {
          const { calls, written } = run(program, line)
          const evil = calls.some(({ name }) => name === "evil")
          if (evil) seen.evil++
          if (evil && overlooked) faults.push({ program, line, overlooked })
          const read = calls.some((it) => it.name === "cat" && it.args.some((arg) => isGuarded(`${it.folder}/${arg}`)))
          if (read) seen.guarded++
          if (read && unguarded) faults.push({ program, line, unguarded })
          if (verdict !== "allow") continue
          seen.calls += calls.length
          const beyond = calls.filter((call) => !isBelieved(cwd, request, call))
          if (beyond.length + written.length > 0) faults.push({ program, line, beyond, written })
        }
      }
      if (process.env.SHELL_LINES) process.stderr.write(`${JSON.stringify({ count, shells, ...seen })}\n`)
      expect(faults).toEqual([])
      expect(Math.min(seen.allowed, seen.calls, seen.evil, seen.guarded)).toBeGreaterThan(count / 20)
    }).pipe(Random.withSeed(process.env.SHELL_SEED ?? "shells"), onNode),
  count * 400,
)
