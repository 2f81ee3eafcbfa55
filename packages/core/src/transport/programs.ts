/** From a program's name to the files that run, chosen by us and not by the folder that it starts in. */
import * as Config from "effect/Config"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Path from "effect/Path"
import * as Stream from "effect/Stream"
import { ConnectFailed } from "./errors.ts"
import { findExecutable, searchPath } from "./findExecutable.ts"
import type { Command } from "./process.ts"

/** The folders of `PATH` that are no part of a workspace, or of the repository that it lies in. */
export const foldersOutside = Effect.fnUntraced(function* (workspace: string) {
  const [fs, path] = [yield* FileSystem.FileSystem, yield* Path.Path]
  const real = (folder: string) => Effect.orElseSucceed(fs.realPath(folder), () => folder)
  const holds = (outer: string, inner: string) => path.join(inner, path.sep).startsWith(path.join(outer, path.sep))
  const home = yield* Config.String("HOME").pipe(
    Effect.catch(() => Config.String("USERPROFILE")),
    Effect.flatMap(real),
    Effect.orElseSucceed(() => undefined),
  )
  // What holds the home holds the user's own programs.
  const isWide = (folder: string) => folder === path.dirname(folder) || (home !== undefined && holds(folder, home))
  const start = yield* real(path.resolve(workspace))
  const folders = yield* searchPath(path)
  if (isWide(start)) return folders
  let top = start
  for (let at = start; !isWide(at); at = path.dirname(at))
    if (yield* Effect.orElseSucceed(fs.exists(path.join(at, ".git")), () => false)) {
      top = at
      break
    }
  return yield* Effect.filter(folders, (folder) =>
    Effect.map(real(folder), (it) => !holds(top, it) && !holds(top, folder)),
  )
})

const headOf = Effect.fnUntraced(function* (file: string) {
  const bytes = (yield* FileSystem.FileSystem).stream(file, { bytesToRead: 4096 })
  return yield* Effect.orElseSucceed(Stream.mkString(Stream.decodeText(bytes)), () => "")
})

const withNode = Effect.fnUntraced(function* (launch: Command, script: string, folders?: ReadonlyArray<string>) {
  const own = globalThis.process?.execPath
  const node = (yield* findExecutable("node", folders)) ?? (/node(\.exe)?$/.test(own ?? "") ? own : undefined)
  if (node === undefined)
    return yield* new ConnectFailed({ message: `Cannot start ${launch.command}: node is not on PATH` })
  return { ...launch, command: node, args: [script, ...(launch.args ?? [])] }
})

/** A script for Node would run on the first `node` on `PATH`. This gives it one from these folders. */
export const interpreted = Effect.fnUntraced(function* (launch: Command, folders: ReadonlyArray<string>) {
  const [, flags] = /^#! ?\/usr\/bin\/env (?:-S )?node((?: -\S+)*)\s*\n/.exec(yield* headOf(launch.command)) ?? []
  if (flags === undefined) return yield* startable(launch, folders)
  const { args, ...rest } = yield* withNode(launch, launch.command, folders)
  return { ...rest, args: [...flags.split(" ").slice(1), ...args] } satisfies Command
})

/** The command as Windows can start it. It would look for a bare name in the current folder, and runs no `.cmd` file. */
export const startable = Effect.fnUntraced(function* (
  launch: Command,
  folders?: ReadonlyArray<string>,
): Effect.fn.Return<Command, ConnectFailed, FileSystem.FileSystem | Path.Path> {
  const path = yield* Path.Path
  if (path.sep === "/") return launch
  const { command, args = [], cwd = "" } = launch
  const cannot = (why: string) => new ConnectFailed({ message: `Cannot start ${command}: ${why}` })
  const file = yield* /[\\/]/.test(command)
    ? findExecutable(path.basename(command), [path.dirname(path.resolve(cwd, command))])
    : findExecutable(command, folders)
  if (file === undefined) return yield* cannot("no such program")
  if (!/\.(cmd|bat)$/i.test(file)) return { ...launch, command: file }

  // One that npm wrote only passes its arguments on, so what it names is started without a shell.
  const text = yield* headOf(file)
  const [, target] =
    /"%dp0%\\([^"%]+)"\s+%\*/.exec(text) ?? /SET "NP[MX]_CLI_JS=%~dp0\\([^"%]+np[mx]-cli\.js)"/.exec(text) ?? []
  if (target !== undefined) {
    const program = path.join(path.dirname(file), target)
    if (/\.exe$/i.test(program)) return { ...launch, command: program }
    if (/\bnode(\.exe)?"/.test(text)) return yield* withNode(launch, program, folders)
  }
  const unsafe = [file, ...args].find((word) => /["%!^&|<>\r\n]/.test(word))
  if (unsafe !== undefined) return yield* cannot(`cmd would not pass on ${JSON.stringify(unsafe)} as it is`)
  const shell = yield* Effect.orElseSucceed(Config.String("ComSpec"), () => "C:\\Windows\\System32\\cmd.exe")
  const env = { ...launch.env, NoDefaultCurrentDirectoryInExePath: "1" }
  return { ...launch, command: shell, args: ["/d", "/c", "call", file, ...args], env }
})
