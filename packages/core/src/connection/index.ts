export * as Connection from "./Connection.ts"
export {
  AgentError,
  AwaitedInsideConsumer,
  InvalidRequest,
  InvalidResponse,
  type RequestError,
  type ResponseError,
  TimedOut,
} from "./errors.ts"
