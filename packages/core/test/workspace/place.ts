import { Witness } from "@acp-effect/core"
import { ConfigProvider, Effect } from "effect"
import { execFileSync } from "node:child_process"
import * as fs from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { onTestFinished } from "vitest"

/** A throwaway home and workspace. */
export class Place {
  readonly root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "witness-")))
  readonly cwd = join(this.root, "work")
  readonly home = join(this.root, "home")
  readonly store = join(this.home, ".local/state/acpe/snapshots")
  readonly env: Record<string, string> = { HOME: this.home, PATH: process.env.PATH ?? "" }

  constructor(files: Record<string, string | Uint8Array> = {}) {
    onTestFinished(() => fs.rmSync(this.root, { recursive: true, force: true }))
    fs.mkdirSync(this.cwd)
    this.put({ "../home/.gitconfig": "[user]\nname = T\nemail = t@example.com\n[init]\ndefaultBranch = main\n" })
    this.put(files)
  }

  put(files: Record<string, string | Uint8Array>): this {
    for (const [name, content] of Object.entries(files)) {
      fs.mkdirSync(dirname(join(this.cwd, name)), { recursive: true })
      fs.writeFileSync(join(this.cwd, name), content)
    }
    return this
  }

  sh(line: string): string {
    return execFileSync("sh", ["-ec", line], { cwd: this.cwd, env: this.env, encoding: "utf8", stdio: "pipe" })
  }

  /** Files are made older first, as git reads those of the last second again whatever its index says. */
  commit(): this {
    this.sh("find . -name .git -prune -o -type f -exec touch -t 202001010000 {} +")
    this.sh("git init -q; git add -A; git commit -qm Start")
    return this
  }

  /** Runs with this home in place of the real one. */
  readonly asUser = <A, E, R>(effect: Effect.Effect<A, E, R>) =>
    Effect.provideService(effect, ConfigProvider.ConfigProvider, ConfigProvider.fromEnv({ env: this.env }))

  witness(options?: Partial<Witness.Options>) {
    return this.asUser(Witness.make({ cwd: this.cwd, ...options }))
  }

  /** What a new witness sees of a shell line. */
  watch(line: string, options?: Partial<Witness.Options>) {
    return Effect.gen({ self: this }, function* () {
      const witness = yield* this.witness(options)
      const before = yield* witness.snapshot
      this.sh(line)
      const comparison = yield* witness.since(before)
      return { ...comparison, list: listed(comparison) }
    }).pipe(Effect.scoped)
  }
}

export const listed = ({ changes }: { readonly changes: ReadonlyArray<{ path: string; status: string }> }) =>
  changes.map(({ path, status }) => `${status} ${path}`)
