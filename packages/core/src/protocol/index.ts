export * as V1 from "./generated/V1.ts"
export * as V2 from "./generated/V2.ts"
export * as Protocol from "./Protocol.ts"
