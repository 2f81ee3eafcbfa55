import { Agent, Client, Files, Policy, Profile, type Session, Supervisor } from "@acp-effect/core"
import { Sim, SimAgent } from "@acp-effect/testkit"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect, Layer } from "effect"
import { eventsUntil } from "../client/harness.ts"
import { workspace } from "../permission/harness.ts"

type Fields = Readonly<Record<string, unknown>>

export const announce = (fields: Fields, sessionId?: string) =>
  Sim.update({ sessionUpdate: "tool_call", toolCallId: "t", title: "Work", status: "pending", ...fields }, sessionId)

export const amend = (fields: Fields) => Sim.update({ sessionUpdate: "tool_call_update", toolCallId: "t", ...fields })

const options = ["allow_once", "reject_once"].map((kind) => ({ optionId: kind, name: kind, kind }))

export const ask = (toolCall: Fields = {}, params: Fields = {}) =>
  Sim.request("session/request_permission", { toolCall: { toolCallId: "t", ...toolCall }, options, ...params })

export interface Setup {
  readonly mode?: Policy.Mode
  readonly rules?: ReadonlyArray<Policy.Rule>
  readonly reviewer?: Supervisor.Options["reviewer"]
  readonly env?: Readonly<Record<string, string>>
  readonly links?: Record<string, string>
  readonly script?: Parameters<typeof SimAgent.make>[0]
  readonly session?: Session.Options
}

export const onNode = Effect.provide(Layer.provideMerge(Files.layer, NodeServices.layer))

/** A session with a version 1 agent that has this profile, in a real folder with the agent's home beside it. */
export const posingAs = Effect.fnUntraced(function* (name: string | undefined, setup: Setup = {}) {
  const cwd = yield* workspace({ "a.txt": "a" }, setup.links)
  const home = cwd.replace(/work$/, "home")
  const sim = yield* SimAgent.make({ modes: ["default", "read-only"], ...setup.script })
  const { platform } = yield* Agent.command({ command: "unused" })
  const agent = { ...sim.agent, platform, process: { cwd, env: { HOME: home, ...setup.env } } }
  const profile = name === undefined ? false : Profile.byName(name)
  const client = yield* Client.make({ protocol: 1, profile, sandbox: "off", witness: false }).pipe(
    Effect.provideService(Agent.Agent, agent),
    Effect.provide(Supervisor.layer({ policy: Policy.make(setup), reviewer: setup.reviewer })),
  )
  return { cwd, home, sim, client, session: yield* client.newSession({ cwd, ...setup.session }) }
})

/** Plays one turn. Gives its result, its report, and how each request was settled. */
export const play = Effect.fnUntraced(function* (
  name: string | undefined,
  steps: (place: { cwd: string; home: string }) => ReadonlyArray<Sim.Step<unknown, unknown>>,
  setup: Setup = {},
) {
  const prompt = ({ cwd }: Sim.Turn) => Effect.all(steps({ cwd, home: cwd.replace(/work$/, "home") }))
  const opened = yield* posingAs(name, { ...setup, script: { prompt, ...setup.script } })
  const turn = yield* opened.session.prompt("go")
  const events = yield* eventsUntil(opened.session, "TurnEnded")
  const decided = events.filter((event) => event._tag === "PermissionDecided")
  return { ...opened, events, decided, settled: turn.settled, report: yield* turn.report }
})
