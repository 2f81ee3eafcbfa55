export * as Change from "./state/Change.ts"
export * as SessionState from "./state/SessionState.ts"
