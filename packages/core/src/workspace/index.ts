export * as Witness from "./Witness.ts"
