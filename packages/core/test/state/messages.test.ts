import { SessionState } from "@acp-effect/core"
import { expect, it } from "@effect/vitest"
import { ended, fold, image, lines, read, say, started, status, text, think, tool, user, v1, v2 } from "./fold.ts"

const prompt = { _tag: "PromptRecorded", content: [text("fix it"), image] } as const

it("joins id-less chunks across a thought, until another item is added or the turn ends", () => {
  const steps = [say("a"), say("b"), think("c"), say("d"), tool("t"), say("e"), tool("t"), say("f"), ended, say("g")]
  expect(lines(v1(...steps))).toEqual(["agent: abd", "thought: c", "tool t: pending", "agent: ef", "agent: g"])
})

it("starts a message when the id changes, appears or goes", () => {
  expect(lines(v1(say("a"), say("b", "1"), say("c", "2"), say("d")))).toHaveLength(4)
})

it("v1: an id used again in a later turn is a new message, live and in a replay", () => {
  const first = v1(started, say("a", "m"), ended, say("!", "m"))
  const second = fold(1, [started, say("b", "m"), say("c", "m")], first)
  expect(lines(second)).toEqual(["agent: a!", "agent: bc"])
  expect(SessionState.textSince(second, SessionState.position(first))).toEqual({ text: "bc", truncated: false })
  expect(lines(v1({ _tag: "ReplayStarted" }, user("1"), say("a", "m"), user("2"), say("b", "m")))).toHaveLength(4)
})

it("joins adjacent text only, and keeps differently annotated text apart", () => {
  const hidden = { ...say(""), content: { ...text("x"), annotations: { audience: ["assistant"] } } }
  const state = v1(say("a"), say("b"), { ...say(""), content: image }, say("c"), hidden, structuredClone(hidden))
  expect(SessionState.timeline(state)[0]?.content).toEqual([
    text("ab"),
    image,
    text("c"),
    { ...hidden.content, text: "xx" },
  ])
})

it("records a v1 prompt once, whether or not the agent echoes it", () => {
  const echo = [user("fix", "u"), user(" it", "u"), { ...user("", "u"), content: image }]
  for (const steps of [[], echo]) {
    expect(lines(v1(started, prompt, ...steps, say("ok")))).toEqual(["user: fix it", "agent: ok"])
  }
  expect(read(1, v1(started, prompt), user("fix"))._tag).toBe("PromptEchoed")
})

it("keeps a user message that is not an echo whole", () => {
  expect(lines(v1(started, prompt, user("fix"), user(" that")))).toEqual(["user: fix it", "user: fix that"])
  expect(lines(v1(started, prompt, user("fix it", "1"), user("more", "2")))).toEqual(["user: fix it", "user: more"])
  expect(lines(v1(started, prompt, ended, user("fix it")))).toHaveLength(2)
})

it("client rule 11: an echo before or after the response gives one user message and ends nothing", () => {
  const response = { _tag: "MessageUpserted", role: "user", messageId: "u" } as const
  const echo = { sessionUpdate: "user_message", messageId: "u", content: [text("hi")] }
  for (const state of [v2(status("running"), echo, response), v2(status("running"), response, user("hi", "u"))]) {
    expect(lines(state)).toEqual(["user: hi"])
    expect(state.foreground.status).toBe("running")
  }
})

it("client rule 16: each role has its own ids, and first sight fixes the position", () => {
  const between = { ...say("e", "1"), sessionUpdate: "session_message_chunk" }
  const state = v2(think("a", "1"), say("b", "1"), user("c", "1"), between, status("idle"), think("d", "1"))
  expect(lines(state)).toEqual(["thought: ad", "agent: b", "user: c", "session: e"])
})

it("an upsert keeps, replaces or empties the content, and later chunks append", () => {
  const after = (fields: object) =>
    lines(v2(say("a", "m"), { sessionUpdate: "agent_message", messageId: "m", ...fields }, say("z", "m")))
  expect(after({})).toEqual(["agent: az"])
  expect(after({ content: [text("b"), text("c")] })).toEqual(["agent: bcz"])
  expect(after({ content: null })).toEqual(["agent: z"])
  expect(lines(v2({ sessionUpdate: "agent_thought", messageId: "m", content: [text("t")] }))).toEqual(["thought: t"])
})

it.each([v1, v2])("patches the ends of a message between sessions", (version) => {
  const message = { sessionUpdate: "session_message", messageId: "m" }
  const [item] = SessionState.timeline(
    version(
      { ...message, senderSessionId: "a", recipientSessionId: "b", content: [text("hi")] },
      { ...message, recipientSessionId: null, senderMessageId: "x" },
    ),
  )
  expect(item).toMatchObject({ role: "session", senderSessionId: "a", senderMessageId: "x", content: [text("hi")] })
  expect(item).not.toHaveProperty("recipientSessionId")
})

it.each([v1, v2])("a compaction gathers its summary and drops no history", (version) => {
  const part = (words: string) => ({
    sessionUpdate: "compaction_summary_chunk",
    compactionId: "c",
    content: text(words),
  })
  const steps = [say("old", "m"), part("a"), part("b")]
  expect(SessionState.timeline(version(...steps))[1]).toMatchObject({ status: "in_progress" })
  const failed = { sessionUpdate: "compaction_update", compactionId: "c", status: "failed", error: "no" }
  expect(lines(version(...steps, failed))).toEqual(["agent: old", "compaction: ab"])
  const [, cleared] = SessionState.timeline(version(...steps, { ...failed, summary: null }))
  expect(cleared).toMatchObject({ status: "failed", error: "no", content: [] })
})

it("textSince joins the agent's messages from a position, and skips empty ones", () => {
  const state = v2(say("old", "0"), say("a", "1"), think("t", "2"), say("", "3"), say("b", "4"))
  expect(SessionState.textSince(state, 1)).toEqual({ text: "a\n\nb", truncated: false })
})
