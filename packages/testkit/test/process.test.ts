import { Transport } from "@acp-effect/core"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import { openSession, versions } from "./bareClient.ts"

const spawn = (...args: Array<string>) =>
  Transport.spawn({
    command: process.execPath,
    args: ["--conditions=acp-effect-source", `${import.meta.dirname}/fixtures/agent.ts`, ...args],
  })

it.live.each(versions)("the demo plays as a process, asks for nothing and exits 0 (v%i)", (version) =>
  Effect.gen(function* () {
    const client = yield* openSession(yield* spawn(), version)
    expect(yield* client.turn("two words")).toBe("end_turn")
    expect(client.text()).toMatch(/simulated agent.*2 words/)
    expect(client.labels()).toEqual(
      expect.arrayContaining([version === 1 ? "plan" : "plan_update", "tool_call_update"]),
    )
    expect(client.frames.filter(({ id, method }) => method && id !== undefined)).toEqual([])
    yield* client.end
    expect(yield* client.closed).toMatchObject({ exitCode: 0, stderr: "" })
  }).pipe(Effect.provide(NodeServices.layer)),
)

it.live("an exit ends the process although stdin is open, after all output", () =>
  Effect.gen(function* () {
    const fs = yield* FileSystem.FileSystem
    const path = yield* fs.makeTempFileScoped()
    yield* fs.writeFileString(
      path,
      '{"version": 1, "prompt": [{"flood": 3000}, {"stderr": "out of memory"}, {"exit": 9}]}',
    )
    const client = yield* openSession(yield* spawn(path), 1)
    yield* client.prompt()
    expect(yield* client.closed).toMatchObject({ exitCode: 9, stderr: "out of memory" })
    expect(client.text()).toMatch(/ 2999 $/)
  }).pipe(Effect.provide(NodeServices.layer)),
)

it.live("a client's mistake is reported on stderr, with exit code 1", () =>
  Effect.gen(function* () {
    const client = yield* openSession(yield* spawn(), 1)
    yield* client.write("hello")
    yield* client.end
    expect(yield* client.closed).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("Invalid frame") })
  }).pipe(Effect.provide(NodeServices.layer)),
)
