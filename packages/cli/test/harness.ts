import { type ChildProcessWithoutNullStreams, spawn, spawnSync } from "node:child_process"
import { once } from "node:events"
import * as fs from "node:fs"
import { dirname, join } from "node:path"
import { inject, onTestFinished, vi } from "vitest"
import { noBubblewrap } from "../../core/test/fixtures/bubblewrap.ts"

export const bin = join(inject("scratch"), "dist", "bin.js")

export const eventually = <A>(check: () => A | Promise<A>) => vi.waitFor(check, { timeout: 20_000, interval: 20 })

export const quote = (word: string) => `'${word.replaceAll("'", "'\\''")}'`

export type Json = Readonly<Record<string, unknown>>

export const jsonLines = (text: string): ReadonlyArray<Json> =>
  text.split("\n").flatMap((line) => (line === "" ? [] : [JSON.parse(line) as Json]))

export interface Ended {
  readonly code: number | null
  readonly stdout: string
  readonly stderr: string
}

/** A process under test. It is killed if the test ends first. */
export class Running {
  readonly seen = { stdout: "", stderr: "" }
  readonly child: ChildProcessWithoutNullStreams
  readonly ended: Promise<Ended>

  constructor(child: ChildProcessWithoutNullStreams) {
    this.child = child
    for (const pipe of ["stdout", "stderr"] as const)
      child[pipe].setEncoding("utf8").on("data", (text: string) => (this.seen[pipe] += text))
    child.stdin.on("error", () => {})
    this.ended = once(child, "close").then(() => ({ code: child.exitCode, ...this.seen }))
    onTestFinished(() => void child.kill("SIGKILL"))
  }

  says(text: string): Promise<void> {
    return eventually(() => {
      if (!this.seen.stdout.includes(text)) throw new Error(`No ${text} in ${JSON.stringify(this.seen)}`)
    })
  }
}

/** A throwaway home and workspace, with `acpe` on a PATH of their own. */
export class Sandbox {
  readonly root = fs.mkdtempSync(join(inject("scratch"), "box-"))
  readonly cwd = join(this.root, "work")
  readonly home = join(this.root, "home")
  readonly env: Record<string, string> = { HOME: this.home, PATH: join(this.root, "bin"), TERM: "xterm-256color" }
  private agents = 0

  constructor() {
    for (const folder of [join(this.cwd, ".git"), this.home]) fs.mkdirSync(folder, { recursive: true })
    this.program("acpe", `exec ${quote(process.execPath)} ${quote(bin)} "$@"`)
    this.install("git", "find", ...(noBubblewrap ? [] : ["bwrap"]))
  }

  /** Puts programs of this machine on the PATH. */
  install(...names: ReadonlyArray<string>): void {
    for (const name of names) {
      const found = (process.env.PATH ?? "").split(":").map((folder) => join(folder, name))
      fs.symlinkSync(found.find(fs.existsSync)!, join(this.root, "bin", name))
    }
  }

  uninstall(name: string): void {
    fs.rmSync(join(this.root, "bin", name), { force: true })
  }

  path(name: string): string {
    return join(this.cwd, name)
  }

  /** Writes text, or anything else as JSON, relative to the workspace. */
  write(name: string, content: unknown): string {
    fs.mkdirSync(dirname(this.path(name)), { recursive: true })
    fs.writeFileSync(this.path(name), typeof content === "string" ? content : JSON.stringify(content))
    return this.path(name)
  }

  read(name: string): string | undefined {
    return fs.existsSync(this.path(name)) ? fs.readFileSync(this.path(name), "utf8") : undefined
  }

  /** A shell script on the PATH. It can call `track PID` for a process that must not outlive the run. */
  program(name: string, script: string): string {
    const track = `track() { echo "$1" >> ${quote(this.path("../pids"))}; }`
    fs.chmodSync(this.write(`../bin/${name}`, `#!/bin/sh\n${track}\n${script}\n`), 0o755)
    return name
  }

  /** The command of an agent that plays a scenario, or a list of steps for each prompt. */
  agent(scenario: Json | ReadonlyArray<Json>, { name = `agent-${++this.agents}`, before = "" } = {}): string {
    const file = this.write(`../${name}.json`, {
      version: 1,
      ...(Array.isArray(scenario) ? { prompt: scenario } : scenario),
    })
    return this.program(name, `track $$\n${before}\nexec acpe sim ${quote(file)}`)
  }

  /** With a pipe as its stdin, which stays open. */
  startPiped(...args: ReadonlyArray<string>): Running {
    return new Running(spawn(process.execPath, [bin, ...args], { cwd: this.cwd, env: this.env }))
  }

  start(...args: ReadonlyArray<string>): Running {
    const running = this.startPiped(...args)
    running.child.stdin.end()
    return running
  }

  acpe(...args: ReadonlyArray<string>): Promise<Ended> {
    return this.start(...args).ended
  }

  /** One turn with the prompt `go`. */
  run(scenario: Json | ReadonlyArray<Json>, ...flags: ReadonlyArray<string>): Promise<Ended> {
    return this.acpe("run", "--agent", this.agent(scenario), "go", ...flags)
  }

  shell(line: string): Promise<Ended> {
    const running = new Running(spawn("/bin/sh", ["-c", line], { cwd: this.cwd, env: this.env }))
    running.child.stdin.end()
    return running.ended
  }

  /** The agents' processes that are still alive. */
  survivors(): ReadonlyArray<string> {
    const pids = (this.read("../pids") ?? "").split("\n").filter(Boolean)
    if (pids.length === 0) throw new Error("No agent was started")
    const state = (pid: string) =>
      fs.existsSync("/proc/self")
        ? (/\) (\S)/.exec(spawnSync("cat", [`/proc/${pid}/stat`], { encoding: "utf8" }).stdout)?.[1] ?? "")
        : spawnSync("ps", ["-o", "stat=", "-p", pid], { encoding: "utf8" }).stdout.trim()
    return pids.filter((pid) => /^[^Z]/.test(state(pid)))
  }

  /** What the client sent, from a recording. */
  sent(recording: string): ReadonlyArray<Json> {
    return jsonLines(this.read(recording) ?? "").flatMap(({ dir, msg }) => (dir === "out" ? [msg as Json] : []))
  }
}

export const resultOf = ({ stdout }: Ended) => jsonLines(stdout).at(-1)

export const say = (text: string) => ({ say: text })

export const edit = (path: string, text = "new\n") => ({ edit: { path, text } })
