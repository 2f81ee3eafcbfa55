/** What the crash tests share with their runners. */
import * as Durable from "@acp-effect/core/Durable"
import { Schema } from "effect"
import { Workflow } from "effect/workflow"

export const Task = Workflow.make("Task", {
  payload: {
    name: Schema.String,
    /** The second turn never ends, unless it is told that it was interrupted. */
    hangs: Schema.Boolean,
    sandbox: Schema.Literals(["off", "strict"]),
  },
  idempotencyKey: ({ name }) => name,
  success: Schema.Struct({ outcome: Durable.Outcome, restarted: Schema.Boolean }),
  error: Durable.StepError,
})

/** Gives the process id of the runner that it lands on. */
export const Probe = Workflow.make("Probe", {
  payload: { key: Schema.String },
  idempotencyKey: ({ key }) => key,
  success: Schema.Int,
})
