/**
 * Turns and verdicts that outlive the process, as steps of an Effect `Workflow`. The application provides the engine and
 * the database.
 */
export { type Conversation, conversation } from "./durable/conversation.ts"
export type { Filter } from "./durable/desk.ts"
export { toLayer } from "./durable/handler.ts"
export { AlreadyAnswered, Answer, Outcome, Question, Run, RunError, State, StepError } from "./durable/model.ts"
export type { Selection } from "./durable/selection.ts"
export { layer, type Options, Runs, type Service, start } from "./durable/service.ts"
export { type Staged, staged, type StagedOptions, type VerdictOptions } from "./durable/staged.ts"
export type { CurrentRun } from "./durable/step.ts"
export type { Options as ConversationOptions, Settled } from "./durable/turn.ts"
