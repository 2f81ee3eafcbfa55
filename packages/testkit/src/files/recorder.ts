import { type Agent, type ConnectionClosed, Transport } from "@acp-effect/core"
import type { NonEmptyReadonlyArray } from "effect/Array"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Redacted from "effect/Redacted"
import type * as Scope from "effect/Scope"
import * as Semaphore from "effect/Semaphore"
import * as Stream from "effect/Stream"
import type { FileError } from "../errors.ts"
import { type Fields, isTooDeep, parseObject } from "../json.ts"
import { fileError } from "./readText.ts"
import { Redactor } from "./redact.ts"
import { Withheld } from "./Withheld.ts"

export const format = { format: "acp-recording", version: 1 } as const

/** What the recorder cannot know by itself. */
export interface Options {
  /** Values to hide wherever they appear, such as the headers of a remote agent. */
  readonly secrets?: ReadonlyArray<string | Redacted.Redacted> | undefined
  /** The agent's environment. The values of variables named like credentials count as `secrets`. */
  readonly env?: Agent.Environment | undefined
}

/** Wraps connections so that all they carry goes to one file. */
export interface Recorder {
  readonly transport: (transport: Transport.Transport) => Transport.Transport
  readonly agent: (agent: Agent.Service) => Agent.Service
}

/** `original` is a message before it was redacted, and is never written. */
type Entry = Fields & { readonly original?: Fields }

const entriesOf = (line: string, redactor: Redactor): ReadonlyArray<Entry> => {
  const message = parseObject(line)
  if (isTooDeep(message)) return [{ raw: "[a message that nests too deeply was left out]\n" }]
  if (message) {
    const isFrame = message.jsonrpc === "2.0" || "method" in message || "id" in message
    return [
      isFrame
        ? { msg: redactor.value(message), original: message }
        : { raw: `${JSON.stringify(redactor.value(message))}\n` },
    ]
  }
  // A frame behind noise is kept as a message, so that it is redacted by field and its id can be mapped.
  const start = line.indexOf('{"jsonrpc"')
  return start > 0 && parseObject(line.slice(start))
    ? [{ raw: redactor.text(line.slice(0, start)) }, ...entriesOf(line.slice(start), redactor)]
    : [{ raw: `${redactor.text(line)}\n` }]
}

/** Starts a recording in a file that only its owner can read. It is complete when the Scope closes. */
export const recorder = Effect.fnUntraced(function* (
  path: string,
  options?: Options,
): Effect.fn.Return<Recorder, FileError, FileSystem.FileSystem | Scope.Scope> {
  const fs = yield* FileSystem.FileSystem
  const failure = fileError("write the recording", path)
  const file = yield* fs.open(path, { flag: "w", mode: 0o600 }).pipe(
    // The mode above applies only to a new file.
    Effect.tap((file) =>
      Effect.flatMap(file.stat, ({ type }) => (type === "File" ? fs.chmod(path, 0o600) : Effect.void)),
    ),
    Effect.mapError(failure),
  )
  const encoder = new TextEncoder()
  const lock = yield* Semaphore.make(1)
  const write = (lines: ReadonlyArray<Fields>) =>
    lines.length === 0
      ? Effect.void
      : file
          .writeAll(encoder.encode(lines.map((line) => `${JSON.stringify(line)}\n`).join("")))
          .pipe(Effect.uninterruptible, (writing) => lock.withPermit(writing), Effect.mapError(failure))
  yield* write([format])

  const redactor = new Redactor()
  for (const secret of options?.secrets ?? [])
    redactor.learn(typeof secret === "string" ? secret : Redacted.value(secret))
  redactor.learnEnvironment(options?.env ?? {})
  const withheld = new Withheld(redactor)
  const flush = Effect.ignore(Effect.suspend(() => write(withheld.release())))
  yield* Effect.addFinalizer(() => flush)
  const started = yield* Clock.currentTimeMillis
  let connections = 0

  const transport = (inner: Transport.Transport): Transport.Transport => {
    const conn = ++connections
    const note = (dir: "in" | "out", entries: ReadonlyArray<Entry>) =>
      Effect.flatMap(Clock.currentTimeMillis, (now) =>
        Effect.mapError(
          write(
            entries.flatMap(({ original, ...entry }) =>
              withheld.add({ conn, ms: now - started, dir, ...entry }, original),
            ),
          ),
          Transport.failed,
        ),
      )
    const noted = (dir: "in" | "out") => (lines: NonEmptyReadonlyArray<string>) =>
      Effect.as(
        note(
          dir,
          lines.flatMap((line) => entriesOf(line, redactor)),
        ),
        lines,
      )
    let closing = false
    return {
      ...inner,
      incoming: (limits) =>
        inner.incoming(limits).pipe(
          Stream.tapError(({ exitCode = 1, stderr = "" }) =>
            closing
              ? Effect.void
              : Effect.ignore(note("in", [{ exit: { code: exitCode, stderr: redactor.text(stderr) } }])),
          ),
          Stream.mapArrayEffect(noted("in")),
          Stream.ensuring(flush),
        ),
      send: (frames) =>
        Effect.suspend(() => {
          let result: Effect.Effect<void, ConnectionClosed> = Effect.void
          const recorded = frames.pipe(
            Stream.mapArrayEffect(noted("out")),
            Stream.catch((error) => ((result = Effect.fail(error)), Stream.empty)),
            Stream.onEnd(Effect.sync(() => (closing = true))),
          )
          return Effect.flatMap(inner.send(recorded), () => result)
        }),
    }
  }

  return {
    transport,
    agent: (agent) => ({
      ...agent,
      connect: (env) => Effect.map(agent.connect(env), (inner) => (redactor.learnEnvironment(env), transport(inner))),
    }),
  }
})
