import { Connection, type Transport } from "@acp-effect/core"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { expect, layer } from "@effect/vitest"
import { Effect, Schedule, Stream } from "effect"
import { fixture, isRunning } from "../fixtures/processes.ts"
import { counted, go, textOf, untilResponse } from "./harness.ts"

const prompted = Effect.fnUntraced(function* (
  scenario: string,
  options?: Connection.Options,
  more?: Partial<Transport.Command>,
) {
  const connection = yield* Connection.spawn({ ...fixture("simAgent.ts", scenario), ...more }, options)
  yield* connection.initialize({ protocolVersion: 1 })
  const { sessionId } = yield* connection.newSession({ cwd: "/", mcpServers: [] })
  yield* connection.send("session/prompt", { sessionId, prompt: go })
  return connection
})

const handshakeError = (command: Transport.Command) =>
  Effect.flip(Effect.flatMap(Connection.spawn(command), (connection) => connection.initialize({ protocolVersion: 1 })))

layer(NodeServices.layer, { excludeTestServices: true, concurrent: true })((it) => {
  it.effect.each([
    [{ command: "no-such-agent" }, "Cannot start no-such-agent: no such program"],
    [{ command: import.meta.filename }, `Cannot start ${import.meta.filename}: it is not an executable file`],
    [{ command: "true", cwd: "/no/such/folder" }, "Cannot start true: the folder /no/such/folder does not exist"],
    [{ command: "echo", args: ["usage: x"] }, 'The program does not speak ACP: it printed "usage: x" and ended'],
    [{ command: "yes" }, 'The program does not speak ACP: it printed "y"'],
    [{ command: "false" }, "The agent exited with code 1"],
  ] as const)("what is no agent gives one clear line: %j", ([command, message]) =>
    Effect.map(handshakeError(command), (error) => expect(error.message).toBe(message)),
  )

  it.effect("a crash carries the exit code and a bounded tail of stderr, after the last words", () =>
    Effect.gen(function* () {
      const connection = yield* prompted("crash")
      expect(textOf(yield* untilResponse(connection))).toBe("partial")
      const { exitCode, stderr = "" } = yield* connection.closed
      expect([exitCode, stderr.length, stderr.slice(-18)]).toEqual([9, 8192, "log out of memory\n"])
    }),
  )

  it.effect("death by a signal names it", () =>
    Effect.gen(function* () {
      expect(yield* (yield* prompted("killed")).closed).toMatchObject({ reason: "Exited", signal: "SIGKILL" })
    }),
  )

  it.effect("an agent that closes its output but lives on ends the connection", () =>
    Effect.gen(function* () {
      const connection = yield* Connection.spawn({ command: "sh", args: ["-c", "exec >&-; cat >/dev/null"] })
      expect(yield* connection.closed).toMatchObject({ reason: "Ended" })
    }),
  )

  it.effect("an agent that exits while the reader is paused loses nothing that it wrote", () =>
    Effect.gen(function* () {
      const connection = yield* prompted("floodAndExit", { queue: { maxEvents: 1 } })
      const pid = textOf(yield* Stream.runCollect(Stream.take(connection.events, 1))).trim()
      yield* Effect.repeat(
        Effect.sync(() => isRunning(pid)),
        { while: (running) => running, schedule: Schedule.spaced(20) },
      )
      // Longer than an exit is allowed to keep the pipe open.
      yield* Effect.sleep(600)
      const events = yield* Stream.runCollect(connection.events)
      expect([textOf(events), events.at(-1)]).toMatchObject([counted(300), { error: { exitCode: 0 } }])
    }),
  )

  it.effect.each(["heldPipe", "chattyPipe", "stubborn"])("closing the Scope leaves no process: %s", (scenario) =>
    Effect.gen(function* () {
      const events = yield* Effect.scoped(Effect.flatMap(prompted(scenario), untilResponse))
      expect(events.at(-1)).toMatchObject(scenario === "stubborn" ? { _tag: "Response" } : { error: { exitCode: 1 } })
      expect(textOf(events).split(" ").map(isRunning)).toEqual([false, false])
    }),
  )

  it.effect("the environment and the folder are the caller's to set", () =>
    Effect.gen(function* () {
      const connection = yield* prompted("environment", {}, { cwd: "/", env: { GIVEN: "yes", HOME: undefined } })
      expect(textOf(yield* untilResponse(connection))).toBe("yes undefined /")
    }),
  )
})

layer(NodeServices.layer, { excludeTestServices: true })((it) => {
  it.effect("a slow observer of stderr gets a whole burst, and the last words", () =>
    Effect.gen(function* () {
      let seen = ""
      const onStderr = (text: string) =>
        Effect.delay(
          Effect.sync(() => void (seen += text)),
          "100 millis",
        )
      const script = "i=0; while [ $i -lt 20000 ]; do echo $i >&2; i=$((i + 1)); done; read -r _; printf bye >&2"
      yield* Effect.scoped(Connection.spawn({ command: "sh", args: ["-c", script], onStderr }))
      expect(seen).toBe(`${Array.from({ length: 20_000 }, (_, at) => at).join("\n")}\nbye`)
    }),
  )
})
