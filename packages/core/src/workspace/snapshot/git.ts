import * as Config from "effect/Config"
import * as Effect from "effect/Effect"
import * as ChildProcess from "effect/process/ChildProcess"
import * as Stream from "effect/Stream"
import { limitBytes } from "../../transport/files.ts"
import { findExecutable } from "../../transport/findExecutable.ts"
import { NoSnapshot } from "./model.ts"

/** One run of git. */
export interface Call {
  readonly gitDir: string
  readonly workTree: string
  readonly args: ReadonlyArray<string>
  readonly config?: Readonly<Record<string, string>>
  readonly env?: Readonly<Record<string, string>>
  readonly input?: Uint8Array
}

const settings = {
  "core.fsmonitor": "false",
  "core.hooksPath": "/dev/null",
  "core.fsync": "none",
  "core.compression": "1",
  "core.protectNTFS": "false",
  "core.protectHFS": "false",
  "core.quotePath": "false",
}

const maxOutputMebibytes = 256

/** In the quotes that git reads where a name may hold anything. */
export const quoted = (name: string): string =>
  `"${name.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n").replaceAll("\r", "\\r")}"`

/** Shows git more objects. Only for commands that read: one that writes would touch those of the user's repository. */
export const reading = (folders: ReadonlyArray<string>) => ({
  GIT_ALTERNATE_OBJECT_DIRECTORIES: folders.map(quoted).join(":"),
})

/** Finds git. It runs with no variable, configuration, hook or filter of the user's. */
export const findGit = Effect.gen(function* () {
  const program = yield* findExecutable("git")
  if (program === undefined) return yield* new NoSnapshot({ reason: "The git program is not installed." })
  const PATH = yield* Effect.orElseSucceed(Config.String("PATH"), () => "")

  return Effect.fnUntraced(function* ({ gitDir, workTree, args, config, env, input }: Call) {
    const options = Object.entries({ ...settings, ...config }).flatMap(([key, value]) => ["-c", `${key}=${value}`])
    const child = yield* ChildProcess.make(program, [...options, ...args], {
      cwd: workTree,
      env: {
        PATH,
        LC_ALL: "C",
        GIT_DIR: gitDir,
        GIT_WORK_TREE: workTree,
        GIT_CONFIG_GLOBAL: "/dev/null",
        GIT_CONFIG_NOSYSTEM: "1",
        GIT_ATTR_NOSYSTEM: "1",
        ...env,
      },
      extendEnv: false,
      stdin: input === undefined ? "ignore" : Stream.succeed(input),
      killSignal: "SIGKILL",
    })
    const tooMuch = () => new NoSnapshot({ reason: `git ${args[0]} gave more than ${maxOutputMebibytes} MiB.` })
    const bounded = limitBytes(child.stdout, maxOutputMebibytes << 20, tooMuch)
    const [output, warnings, code] = yield* Effect.all(
      [Stream.mkUint8Array(bounded), Stream.mkString(Stream.decodeText(child.stderr)), child.exitCode],
      { concurrency: "unbounded" },
    )
    if (code === 0) return { output, warnings }
    const why = warnings.trim().split("\n").at(-1) || `exit code ${code}`
    return yield* new NoSnapshot({ reason: `git ${args[0]} failed (${why.slice(0, 300)}).` })
  }, Effect.scoped)
})

export type Git = Effect.Success<typeof findGit>
