import xterm from "@xterm/headless"
import { spawn } from "node:child_process"
import { expect } from "vitest"
import { eventually, quote, Running, type Sandbox } from "./harness.ts"

export const keys = {
  enter: "\r",
  up: "\x1b[A",
  down: "\x1b[B",
  left: "\x1b[D",
  escape: "\x1b",
  ctrlC: "\x03",
  ctrlD: "\x04",
}

/** The line that shows once a question takes keys. */
export const listening = "Press a key"

/** `acpe` on a real pseudo-terminal, which util-linux `script` provides, seen through a terminal emulator. */
export class Terminal {
  private readonly emulator: xterm.Terminal
  private readonly running: Running
  private readonly box: Sandbox

  constructor(box: Sandbox, args: ReadonlyArray<string>, { cols = 80, rows = 30, redirect = "" } = {}) {
    const line = [
      `stty cols ${cols} rows ${rows}; stty -g > ../before; trap : INT`,
      `PATH=${quote(box.env.PATH ?? "")} acpe ${args.map(quote).join(" ")} ${redirect}`,
      "code=$?; stty -g > ../after; exit $code",
    ].join("\n")
    const env = { ...box.env, PATH: process.env.PATH, SHELL: "/bin/sh" }
    this.box = box
    this.emulator = new xterm.Terminal({ cols, rows, scrollback: 5000, allowProposedApi: true })
    this.running = new Running(spawn("script", ["-qefc", line, "/dev/null"], { cwd: box.cwd, env }))
    this.running.child.stdout.on("data", (text: string) => this.emulator.write(text))
  }

  /** Every byte that the terminal was sent. */
  get raw(): string {
    return this.running.seen.stdout
  }

  /** The screen and its scrollback. A row that the terminal itself had to wrap starts with `⏎`. */
  async text(): Promise<string> {
    await new Promise<void>((resolve) => this.emulator.write("", resolve))
    const { active } = this.emulator.buffer
    const rows = Array.from({ length: active.length }, (_, at) => active.getLine(at))
    return rows
      .map((row) => (row?.isWrapped ? "⏎" : "") + (row?.translateToString(true) ?? ""))
      .join("\n")
      .trimEnd()
  }

  shows(wanted: string | RegExp): Promise<void> {
    return eventually(async () => expect(await this.text()).toMatch(wanted))
  }

  type(text: string): void {
    this.running.child.stdin.write(text)
  }

  async answer(text: string, once: string | RegExp = listening): Promise<void> {
    await this.shows(once)
    this.type(text)
  }

  /** The exit code, having checked that the terminal is left as it was found. */
  async exit(): Promise<number | null> {
    const { code } = await this.running.ended
    await this.text()
    expect(this.box.read("../after")).toBe(this.box.read("../before"))
    expect(this.emulator.modes.bracketedPasteMode).toBe(false)
    expect(this.raw.lastIndexOf("\x1b[?25h")).toBeGreaterThanOrEqual(this.raw.lastIndexOf("\x1b[?25l"))
    return code
  }
}

/** Only util-linux's `script` has the flags used here. */
export const noTerminal = process.platform !== "linux"
