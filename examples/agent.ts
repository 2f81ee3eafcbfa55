import { Agent } from "@acp-effect/core"
import { SimAgent } from "@acp-effect/testkit"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Layer } from "effect"

/** The agent that `AGENT` names (`claude`, a command line, a URL), or else one that plays the script. */
export const agentOr = (script: Parameters<typeof SimAgent.layer>[0]) =>
  Layer.provideMerge(process.env.AGENT ? Agent.layer(process.env.AGENT) : SimAgent.layer(script), NodeServices.layer)
