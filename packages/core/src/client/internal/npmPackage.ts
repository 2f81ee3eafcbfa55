/** Fetches an agent's npm package. Were npx to run the agent too, it would put the workspace's programs on its `PATH`. */
import * as Effect from "effect/Effect"
import * as Path from "effect/Path"
import * as ChildProcess from "effect/process/ChildProcess"
import type * as Stream from "effect/Stream"
import type { Profile } from "../../agents/Profile.ts"
import { ConnectFailed } from "../../transport/errors.ts"
import { findExecutable, foldersIn } from "../../transport/findExecutable.ts"
import { guarded } from "../../transport/guard.ts"
import type { Command } from "../../transport/process.ts"
import { interpreted } from "../../transport/programs.ts"
import { sleepReal } from "../../transport/realTime.ts"
import { Tail } from "../../transport/tail.ts"

const tailOf = <E>(bytes: Stream.Stream<Uint8Array, E>, length: number) =>
  Effect.suspend(() => {
    const tail = new Tail(length)
    return Effect.map(tail.follow(bytes), () => tail.text)
  })

/** The path of the package's program, in npx's cache. `folders` are where npx and node may come from. */
export const fetchProgram = Effect.fnUntraced(function* (
  { names, program }: Profile,
  { name, version, needsScript }: NonNullable<Profile["npm"]>,
  { env, extendEnv = true }: Pick<Command, "env" | "extendEnv">,
  folders: ReadonlyArray<string>,
) {
  const path = yield* Path.Path
  const cannot = (why: string, cause?: unknown) =>
    new ConnectFailed({ message: `Cannot start ${names[0]}: ${why}`, cause })
  const npx = yield* findExecutable("npx", folders)
  if (npx === undefined) return yield* cannot(`neither ${program} nor npx is on PATH`)
  const spec = `${name}@${version}`
  const scripts = needsScript ? [`--allow-scripts=${name}`] : []
  const given = ["--yes", "--prefer-offline", ...scripts, `--package=${spec}`, "--call=node -p process.env.PATH"]
  const launch = yield* interpreted({ command: npx, args: given, env }, folders)

  const run = Effect.gen(function* () {
    const start = ChildProcess.make(launch.command, launch.args ?? [], {
      // No project lies above the root, so no project's settings or packages count.
      cwd: path.parse(npx).root,
      env: { ...launch.env, PATH: folders.join(path.sep === "/" ? ":" : ";") },
      extendEnv,
      stdin: "ignore",
    })
    const { child } = yield* guarded(start, { endDaemons: "never" })
    return yield* Effect.all([tailOf(child.stdout, 1 << 20), tailOf(child.stderr, 2000), child.exitCode], {
      concurrency: 3,
    })
  }).pipe(
    Effect.scoped,
    Effect.mapError((cause) => cannot(`npx failed: ${cause.message}`, cause)),
  )
  const tooSlow = Effect.andThen(sleepReal("10 minutes"), cannot(`npx did not fetch ${spec} within 10 minutes`))
  const [stdout, stderr, code] = yield* Effect.raceFirst(run, tooSlow)
  const bin = foldersIn(path, stdout.trim().split("\n").at(-1) ?? "").slice(0, 1)
  const found = code === 0 ? yield* findExecutable(program, bin) : undefined
  return found ?? (yield* cannot(`npx could not fetch ${spec}\n${stderr}`.trim()))
})
