export * as Sandbox from "./Sandbox.ts"
export * as Witness from "./Witness.ts"
