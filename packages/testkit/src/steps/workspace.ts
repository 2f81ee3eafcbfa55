// @effect-diagnostics experimentalApiUsage:off
import * as Effect from "effect/Effect"
import * as Base64 from "effect/encoding/Base64"
import * as FileSystem from "effect/FileSystem"
import type { PlatformError } from "effect/PlatformError"
import * as TextDiff from "effect/TextDiff"
import { emit, newId, play, type Scene, show, Stage } from "../agent/stage.ts"
import { fileSystem } from "../agent/store.ts"
import { RpcError } from "../errors.ts"
import { at, type Fields, stringAt } from "../json.ts"
import type { Scenario } from "../script.ts"
import type { Options, Verdict } from "./questions.ts"
import type { Step } from "./speech.ts"
import { patchTool, resolve, runTool, textContent, unlessCancelled } from "./tools.ts"
import { request } from "./wire.ts"

const served = ({ link }: Scene, capability: string) => link.version === 1 && link.clientHas(capability)

const fromDisk = ({ message, reason }: PlatformError) =>
  new RpcError({ code: reason._tag === "NotFound" ? -32002 : -32603, message })

/** Reads a file: through the client if it serves files, or else from the `FileSystem`. */
export const readFile = (path: string): Step<string, RpcError> =>
  Stage.use((scene) =>
    served(scene, "fs.readTextFile")
      ? Effect.map(
          request("fs/read_text_file", { path: resolve(scene, path) }),
          (file) => stringAt(file, "content") ?? "",
        )
      : Effect.flatMap(fileSystem, (fs) => Effect.mapError(fs.readFileString(resolve(scene, path)), fromDisk)),
  )

/** Writes a file without a word: through the client if it serves files, or else to the `FileSystem`. */
export const writeFile = (path: string, content: string): Step<void, RpcError> =>
  Stage.use((scene) => {
    const target = resolve(scene, path)
    if (served(scene, "fs.writeTextFile"))
      return Effect.asVoid(request("fs/write_text_file", { path: target, content }))
    return Effect.flatMap(fileSystem, (fs) =>
      fs
        .makeDirectory(target.replace(/[^\\/]*$/, ""), { recursive: true })
        .pipe(Effect.andThen(fs.writeFileString(target, content)), Effect.mapError(fromDisk)),
    )
  })

/** The disk also serves when the client refuses the read. With neither, the file counts as new. */
const currentText = (scene: Scene, path: string) =>
  Effect.firstSuccessOf<Step<string, unknown>>([
    ...(served(scene, "fs.readTextFile") ? [readFile(path)] : []),
    Effect.serviceOption(FileSystem.FileSystem).pipe(
      Effect.flatMap((fs) => Effect.fromOption(fs)),
      Effect.flatMap((fs) => fs.readFileString(resolve(scene, path))),
    ),
  ]).pipe(Effect.orElseSucceed(() => undefined))

const diffOf = (path: string, oldText: string | undefined, newText: string) => {
  const isNew = oldText === undefined
  const hunks = TextDiff.unified(TextDiff.lines(oldText ?? "", newText), {
    fromFile: isNew ? "/dev/null" : path,
    toFile: path,
  })
  const text = `diff --git ${path} ${path}\n${isNew ? "new file mode 100644\n" : ""}${hunks}`
  const changes = [{ operation: isNew ? "add" : "modify", path }]
  return {
    v1: [{ type: "diff", path, oldText, newText }],
    v2: [{ type: "diff", changes, patch: { format: "git_patch", text } }],
  }
}

/** Proposes new text for a file, with a diff, and writes it if allowed. With `ask: false` it just writes. */
export const edit = (
  path: string,
  newText: string,
  options?: { readonly title?: string; readonly ask?: boolean | Options },
): Step<Verdict> =>
  Stage.use(
    Effect.fnUntraced(function* (scene) {
      const oldText = yield* currentText(scene, path)
      const tool = { title: options?.title ?? `Edit ${path}`, ask: options?.ask ?? true, kind: "edit", paths: [path] }
      return yield* runTool(scene, tool, () => writeFile(path, newText), diffOf(resolve(scene, path), oldText, newText))
    }),
  )

/** A command, and what to pretend that it did when the client has no terminal to run it in. */
export interface Command {
  readonly output?: string
  readonly exitCode?: number
  /** Plays while the pretended command runs. In v2 the client can cancel its terminal meanwhile. */
  readonly during?: Scenario
  /** Asks for permission first; true by default. */
  readonly ask?: boolean | Options
}

/** The verdict on a command, and what it did if it ran. */
export interface Ran extends Verdict {
  readonly output?: string | undefined
  readonly exitCode?: number | undefined
}

const inClientTerminal = Effect.fnUntraced(function* (scene: Scene, toolCallId: string, command: string) {
  const terminal = {
    terminalId: at(yield* request("terminal/create", { command, cwd: scene.session.cwd }), "terminalId"),
  }
  const content = [{ type: "terminal", ...terminal }]
  const { exitCode, output } = yield* Effect.gen(function* () {
    yield* show(scene, { v1: { sessionUpdate: "tool_call_update", toolCallId, content } })
    const exitCode = at(yield* request("terminal/wait_for_exit", terminal), "exitCode")
    return { exitCode, output: stringAt(yield* request("terminal/output", terminal), "output") }
  }).pipe(Effect.onError(() => scene.fork(play(scene, request("terminal/release", terminal)))))
  yield* request("terminal/release", terminal)
  return { output, exitCode: typeof exitCode === "number" ? exitCode : undefined }
})

const pretend = Effect.fnUntraced(function* (scene: Scene, toolCallId: string, command: string, options: Command) {
  const { output = "", exitCode = 0, during = Effect.void } = options
  const terminalId = newId(scene, "terminal")
  const terminal = (fields: Fields) => emit(scene, { v2: { sessionUpdate: "terminal_update", terminalId, ...fields } })
  const killed = terminal({ exitStatus: { signal: "SIGTERM" } })
  const steps = terminal({ command, cwd: scene.session.cwd, capabilities: { cancel: {} } }).pipe(
    Effect.andThen(
      patchTool(scene, toolCallId, { content: textContent(output) }, { content: [{ type: "terminal", terminalId }] }),
    ),
    Effect.andThen(
      emit(scene, { v2: { sessionUpdate: "terminal_output_chunk", terminalId, data: Base64.encode(output) } }),
    ),
    Effect.andThen(play(scene, during)),
  )
  const finished = yield* Effect.onError(unlessCancelled(scene, terminalId, steps), () => killed)
  yield* finished ? terminal({ exitStatus: { exitCode } }) : killed
  return { output, exitCode: finished ? exitCode : undefined }
})

/** Runs a command line in the client's terminal if it serves one. Otherwise nothing is run: the agent only pretends. */
export const run = (command: string, options: Command = {}): Step<Ran> =>
  Stage.use(
    Effect.fnUntraced(function* (scene) {
      let result: Omit<Ran, keyof Verdict> = {}
      const tool = { title: command, kind: "execute", input: { command }, ask: options.ask ?? true }
      const verdict = yield* runTool(
        scene,
        tool,
        Effect.fnUntraced(function* (id) {
          result = yield* served(scene, "terminal")
            ? inClientTerminal(scene, id, command)
            : pretend(scene, id, command, options)
        }),
      )
      return { ...verdict, ...result }
    }),
  )
