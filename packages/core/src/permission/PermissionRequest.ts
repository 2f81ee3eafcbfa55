/** What an agent asks for and what became of it, in one shape for v1 and v2. */
export type {
  Answer,
  Decider,
  Decision,
  Diff,
  Edit,
  Input,
  Kind,
  Link,
  Option,
  PermissionAsked,
  PermissionDecided,
  PermissionEvent,
  PermissionRequest,
  Step,
  Mention,
  Target,
} from "./model.ts"
export { fromV1, fromV2 } from "./inputs.ts"
export { scopeOf } from "./always.ts"
