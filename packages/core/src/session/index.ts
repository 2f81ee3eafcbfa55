export * as Change from "./state/Change.ts"
export * as SessionState from "./state/SessionState.ts"
export { Unsupported } from "./errors.ts"
export * as Prompt from "./Prompt.ts"
