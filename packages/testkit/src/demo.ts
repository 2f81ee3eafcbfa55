import * as Effect from "effect/Effect"
import type { Script } from "./script.ts"
import * as Sim from "./Sim.ts"

const stream = (text: string) =>
  Effect.forEach(text.match(/(?:\S+\s*){1,3}/g) ?? [], (words) => Effect.andThen(Sim.say(words), Sim.wait("12 millis")))

const progress = (done: number) =>
  Sim.plan(
    ["Read the prompt", "Count its words", "Report back"].map((content, n) => ({
      content,
      status: n < done ? "completed" : n === done ? "in_progress" : "pending",
    })),
  )

/** A short tour: streamed text, a plan and a tool call. It asks for nothing and touches no file. */
export const demo: Script = {
  name: "demo",
  // Its answers depend on no earlier turn, so any session can go on in a new process.
  adoptSessions: true,
  prompt: Effect.fnUntraced(function* ({ text, version }) {
    const count = text.match(/\S+/g)?.length ?? 0
    const words = `${count} ${count === 1 ? "word" : "words"}`
    yield* Sim.think("No model is behind this; I follow a script.")
    yield* stream(`Hello! I am a simulated agent, speaking ACP v${version}. I need no key and no network.`)
    yield* progress(1)
    yield* Sim.tool({ title: "Count the words in the prompt", kind: "think", output: words }, Sim.wait("80 millis"))
    yield* progress(3)
    yield* stream(`Your prompt has ${words}. For real work, choose a real agent.`)
  }),
}
