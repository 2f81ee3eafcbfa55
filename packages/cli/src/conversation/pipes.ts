/** Text that comes through stdin or another pipe. */
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import * as Stream from "effect/Stream"
import { constants, createReadStream, fstatSync, openSync, statSync } from "node:fs"
import type { Readable } from "node:stream"
import { limited } from "../config/files.ts"
import { reasonOf, usage } from "../Failure.ts"
import { Stop } from "../Stop.ts"

const patienceSeconds = 3

export const isStdin = (path: string): boolean => ["-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"].includes(path)

/** Such a path means nothing to the agent, so its text has to be sent. */
export const isPipe = (path: string): boolean =>
  isStdin(path) ||
  /^\/(dev|proc\/self)\/fd\//.test(path) ||
  statSync(path, { throwIfNoEntry: false })?.isFIFO() === true

const unreadable = (name: string) => (cause: unknown) =>
  usage(`Cannot read ${name}: ${reasonOf(cause) ?? String(cause)}`)

const bytesOf = (readable: Readable, name: string) =>
  Stream.suspend(() => {
    // Not the stream's own iterator, whose `return` would wait for input that may never come.
    const chunks = readable[Symbol.asyncIterator]()
    const iterable: AsyncIterable<Uint8Array> = { [Symbol.asyncIterator]: () => ({ next: () => chunks.next() }) }
    return Stream.fromAsyncIterable(iterable, unreadable(name))
  })

const textOf = Effect.fnUntraced(function* <E>(bytes: Stream.Stream<Uint8Array, E>, name: string) {
  const all = Buffer.concat(yield* Stream.runCollect(limited(bytes, `The text from ${name}`, 16)))
  const notText = usage(`The text from ${name} is not UTF-8`, "Convert it with `iconv`, or attach a file with --file.")
  // UTF-16 without a byte order mark is valid UTF-8, but for being half NULs.
  if (all.includes(0)) return yield* notText
  return yield* Effect.try({ try: () => new TextDecoder("utf-8", { fatal: true }).decode(all), catch: () => notText })
})

/** A read that blocked a thread would keep the process from ending at a signal or the deadline. */
const open = (path: string): Readable => {
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK)
  const { Socket } = process.getBuiltinModule("node:net")
  return fstatSync(fd).isFIFO() ? new Socket({ fd, writable: false }) : createReadStream(path, { fd })
}

/** Waits for all of it, however long that takes. */
export const readPipe = Effect.fnUntraced(function* (path: string) {
  const name = isStdin(path) ? "stdin" : path
  const readable = isStdin(path) ? process.stdin : yield* Effect.try({ try: () => open(path), catch: unreadable(name) })
  return yield* textOf(bytesOf(readable, name), name)
})

/** What is piped or redirected beside a prompt in words. Some programs leave their children a pipe that stays silent. */
export const readBesideWords = Effect.fnUntraced(function* (warn: (message: string) => void) {
  const stop = yield* Stop
  const stdin = fstatSync(0)
  if (!stdin.isFile() && !stdin.isFIFO() && !stdin.isSocket()) return ""
  const bytes = bytesOf(process.stdin, "stdin")
  const first = yield* Effect.forkDetach(Stream.runHead(bytes))
  const early = yield* Effect.timeoutOption(Fiber.join(first), `${patienceSeconds} seconds`)
  if (Option.isSome(early))
    return Option.isNone(early.value) ? "" : yield* textOf(Stream.prepend(bytes, [early.value.value]), "stdin")
  warn(
    `Nothing came on stdin in ${patienceSeconds} s, so it is left out. Use \`-f -\` to wait for it, or \`</dev/null\` not to.`,
  )
  const tooLate = usage("Text came on stdin after the prompt had gone without it", "Use `-f -`, which waits for it.")
  yield* Effect.forkDetach(Effect.map(Fiber.join(first), (late) => Option.isSome(late) && stop.request(tooLate)))
  return ""
})
