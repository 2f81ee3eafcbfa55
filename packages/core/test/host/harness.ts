import { Files, Host, type Supervisor, Terminals } from "@acp-effect/core"
import { Effect } from "effect"
import { readFileSync } from "node:fs"
import { supervise } from "../permission/harness.ts"

/** Real files and terminals for one supervised session. */
export const host = Effect.fnUntraced(function* (
  cwd: string,
  options: Supervisor.Options = { mode: "allow-all" },
  services: Files.Options & Terminals.Options = {},
) {
  const files = yield* Files.make(services)
  const read = (path: string) => Effect.orElseSucceed(files.read(path), () => undefined)
  const supervised = yield* supervise(options, { cwd, read })
  const done: Array<Host.Event> = []
  const serve = yield* Host.serve({
    session: supervised.session,
    files,
    terminals: yield* Terminals.make(services),
    onEvent: (event) => done.push(event),
  })
  const call = <A>(method: string, params: object) =>
    Effect.map(serve(method, { sessionId: "s", ...params }), (result) => result as A)
  const create = (command: string, more?: object) =>
    call<{ terminalId: string }>("terminal/create", { command, ...more })
  return {
    ...supervised,
    done,
    call,
    create,
    onDisk: (name: string) => readFileSync(`${cwd}/${name}`, "utf8"),
    read: (name: string, window?: object) =>
      Effect.map(
        call<{ content: string }>("fs/read_text_file", { path: `${cwd}/${name}`, ...window }),
        ({ content }) => content,
      ),
    write: (name: string, content: string) => call("fs/write_text_file", { path: `${cwd}/${name}`, content }),
    run: (command: string, more?: object) =>
      create(command, more).pipe(
        Effect.tap((id) => call("terminal/wait_for_exit", id)),
        Effect.flatMap((id) => call<Terminals.Output>("terminal/output", id)),
      ),
  }
})
