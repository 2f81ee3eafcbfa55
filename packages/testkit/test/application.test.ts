import { Client, Supervisor } from "@acp-effect/core"
import { Recording, Sim, SimAgent } from "@acp-effect/testkit"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Fiber, FileSystem, Layer, Stream } from "effect"
import { TestClock } from "effect/testing"

const agent = SimAgent.layer(
  Effect.flatMap(Sim.edit("notes.txt", "new"), ({ allowed }) => Sim.say(allowed ? "Done." : "Left alone.")),
)
const app = Client.layer().pipe(Layer.provideMerge([agent, Supervisor.layer({ reviewer: "manual" })]))

it.effect("an edit rejected a minute later leaves the file unchanged", () =>
  Effect.gen(function* () {
    const fs = yield* FileSystem.FileSystem
    const supervisor = yield* Supervisor.Supervisor
    const cwd = yield* fs.makeTempDirectoryScoped()
    yield* fs.writeFileString(`${cwd}/notes.txt`, "old")
    const session = yield* Client.Client.use((client) => client.newSession({ cwd }))
    const turn = yield* Effect.forkChild(session.ask("Update the notes"))

    const request = yield* Effect.flatMap(Stream.runHead(supervisor.requests), Effect.fromOption)
    yield* TestClock.adjust("1 minute")
    yield* supervisor.answer(request.id, "reject")

    expect((yield* Fiber.join(turn)).text).toBe("Left alone.")
    expect(yield* fs.readFileString(`${cwd}/notes.txt`)).toBe("old")
  }).pipe(Effect.provide(Layer.provideMerge(app, NodeServices.layer))),
)

describe.each([1, 2] as const)("v%i", (version) => {
  const application = Effect.gen(function* () {
    const cwd = yield* FileSystem.FileSystem.use((fs) => fs.makeTempDirectoryScoped())
    const session = yield* Client.Client.use((client) => client.newSession({ cwd }))
    const { text, stopReason } = yield* session.ask("go")
    return { cwd, text, stopReason }
  })
  const client = Client.layer().pipe(Layer.provide(Supervisor.layer({ mode: "allow-edits" })))
  const prompt = Effect.all([Sim.say("Editing."), Sim.edit("new/a.txt", "made"), Sim.say("Done.")])
  const outcome = { text: "Editing.\n\nDone.", stopReason: "end_turn" }

  it.effect.each(Array.from({ length: 12 }, (_, seed) => seed))(
    "an allowed edit lands, in the order of seed %i",
    (seed) =>
      Effect.gen(function* () {
        const agent = SimAgent.layer({ prompt, versions: [version], seed })
        const { cwd, ...result } = yield* Effect.provide(application, Layer.provide(client, agent))
        expect(result).toEqual(outcome)
        expect(yield* FileSystem.FileSystem.use((fs) => fs.readFileString(`${cwd}/new/a.txt`))).toBe("made")
      }).pipe(Effect.provide(NodeServices.layer)),
  )

  it.effect("a recorded run replays under the same application, in another folder", () =>
    Effect.gen(function* () {
      const path = yield* FileSystem.FileSystem.use((fs) => fs.makeTempFileScoped())
      const recorded = Layer.provide(Recording.layer(path), SimAgent.layer({ prompt, versions: [version] }))
      yield* Effect.provide(Effect.scoped(application), Layer.provide(client, recorded))
      const replayed = SimAgent.layer(Recording.replay(yield* Recording.read(path), { strict: true }))
      expect(yield* Effect.provide(Effect.scoped(application), Layer.provide(client, replayed))).toMatchObject(outcome)
    }).pipe(Effect.provide(NodeServices.layer)),
  )
})
