import { Sim } from "@acp-effect/testkit"
import { expect, it } from "@effect/vitest"
import { Effect, Stream } from "effect"
import { opened } from "./harness.ts"

const text = (text: string) => ({ type: "text", text })
const chunk = (messageId: string, content: string | object) =>
  Sim.update({
    sessionUpdate: "agent_message_chunk",
    messageId,
    content: typeof content === "string" ? text(content) : content,
  })
const whole = (messageId: string, words: string) =>
  Sim.update({ sessionUpdate: "agent_message", messageId, content: [text(words)] })
const long = "0123456789".repeat(100_000)

it.effect.each([
  { name: "messages sent whole", steps: [whole("a", "One."), whole("b", "Two.")], printed: "One.\n\nTwo." },
  { name: "a message that ends its line", steps: [chunk("a", "One.\n"), chunk("b", "Two.")], printed: "One.\n\nTwo." },
  {
    name: "a snapshot that grows",
    steps: [chunk("a", "One "), whole("a", "One two"), chunk("a", "!")],
    printed: "One two!",
  },
  {
    name: "snapshots at the end",
    steps: [chunk("a", "One."), chunk("b", "Two."), whole("a", "One."), whole("b", "Two.")],
    printed: "One.\n\nTwo.",
  },
  { name: "a trimmed snapshot", steps: [chunk("a", "One.\n"), whole("a", "One.")], printed: "One.\n" },
  { name: "a snapshot of a long message", steps: [chunk("a", long), whole("a", `${long}!`)], printed: `${long}!` },
  {
    name: "a rewrite",
    steps: [chunk("a", "draft"), whole("a", "final"), whole("a", "final")],
    printed: "draft\n\nfinal",
  },
  {
    name: "a link and an embedded text",
    steps: [
      chunk("a", { type: "resource_link", uri: "file:///a", name: "a" }),
      chunk("a", { type: "resource", resource: { uri: "file:///b", text: " says b" } }),
    ],
    printed: "file:///a says b",
  },
])("streamed text for $name", ({ steps, printed }) =>
  Effect.gen(function* () {
    const { session } = yield* opened(Effect.all(steps), { protocol: 2 })
    expect(yield* Stream.mkString(session.streamText("go"))).toBe(printed)
  }),
)
