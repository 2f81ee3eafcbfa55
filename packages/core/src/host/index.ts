export * as Files from "./Files.ts"
export * as Host from "./Host.ts"
export * as Terminals from "./Terminals.ts"
