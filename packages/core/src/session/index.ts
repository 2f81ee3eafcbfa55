export * as Change from "./state/Change.ts"
export * as Family from "./state/Family.ts"
export * as SessionState from "./state/SessionState.ts"
export {
  type CallError,
  LoginRequired,
  PromptCancelled,
  type TurnError,
  UnpermittedChange,
  Unsupported,
} from "./errors.ts"
export * as Prompt from "./Prompt.ts"
