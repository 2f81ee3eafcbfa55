import { Agent, Client, type Session } from "@acp-effect/core"
import { SimAgent } from "@acp-effect/testkit"
import { Effect, Stream } from "effect"

export { counted, settle } from "../connection/harness.ts"

export const versions = [1, 2] as const
export const cwd = "/work"

type Script = Parameters<typeof SimAgent.make>[0]

/** A client of a simulated agent. */
export const connected = Effect.fnUntraced(function* (script: Script, options?: Client.Options) {
  const sim = yield* SimAgent.make(script)
  const client = yield* Effect.provideService(Client.make(options), Agent.Agent, sim.agent)
  return { sim, client }
})

/** The same, with one session open. */
export const opened = Effect.fnUntraced(function* (
  script: Script,
  options?: Client.Options,
  session?: Session.Options,
) {
  const { sim, client } = yield* connected(script, options)
  return { sim, client, session: yield* client.newSession({ cwd, ...session }) }
})

/** The session's events up to and including the next one with this tag. */
export const eventsUntil = (session: Session.Session, tag: Session.Event["_tag"]) =>
  Stream.runCollect(Stream.takeUntil(session.events, ({ _tag }) => _tag === tag))

export const saidIn = (events: Iterable<Session.Event>) =>
  Array.from(events, (event) => {
    const change = event._tag === "Update" ? event.change : undefined
    return change?._tag === "MessageChunk" && change.role === "agent" && change.content.type === "text"
      ? change.content.text
      : ""
  }).join("")

export const paramsOf = (sim: SimAgent.SimAgent["Service"], method: string) =>
  Effect.map(sim.sent(method), (messages) => messages.map(({ params }) => params))
