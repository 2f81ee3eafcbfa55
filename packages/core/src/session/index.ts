export * as SessionState from "./state/SessionState.ts"
