export { ConnectFailed, ConnectionClosed } from "./errors.ts"
export * as Transport from "./Transport.ts"
