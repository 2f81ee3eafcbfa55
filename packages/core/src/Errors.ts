/** The errors that more than one module can fail with. The root of the package exports them too. */
export { ProfileFailed } from "./agents/errors.ts"
export { type ConnectError, type OpenError, ResumeFailed } from "./client/errors.ts"
export {
  AgentError,
  AwaitedInsideConsumer,
  InvalidRequest,
  InvalidResponse,
  type RequestError,
  type ResponseError,
  TimedOut,
} from "./connection/errors.ts"
export { InvalidAnswer } from "./permission/waitingRoom.ts"
export { ConsumerConflict } from "./queue/errors.ts"
export {
  BudgetExceeded,
  type CallError,
  InvalidOutput,
  LoginRequired,
  PromptCancelled,
  type TurnError,
  UnpermittedChange,
  Unsupported,
} from "./session/errors.ts"
export { ConnectFailed, ConnectionClosed } from "./transport/errors.ts"
export { Conflict, WorkspaceError } from "./workspace/errors.ts"
