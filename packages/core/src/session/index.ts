export * as Change from "./state/Change.ts"
export * as Family from "./state/Family.ts"
export * as SessionState from "./state/SessionState.ts"
export {
  BudgetExceeded,
  type CallError,
  InvalidOutput,
  LoginRequired,
  PromptCancelled,
  type TurnError,
  UnpermittedChange,
  Unsupported,
} from "./errors.ts"
export * as Prompt from "./Prompt.ts"
export type { Budget } from "./budget.ts"
