import type { Reading } from "../../agents/model.ts"
import type * as Connection from "../../connection/Connection.ts"
import { fromV1, fromV2 } from "../../permission/inputs.ts"
import type { Input } from "../../permission/model.ts"
import type * as V1 from "../../protocol/generated/V1.ts"
import type * as V2 from "../../protocol/generated/V2.ts"
import type { Version } from "../../protocol/Protocol.ts"
import type { ToolCall } from "../../session/state/SessionState.ts"

type Params = Connection.PermissionRequested["params"]

/** Reads a permission request. Methods, so that each version's may take the params that its connection decoded. */
interface PermissionReader {
  toolCall(params: Params): { readonly toolCallId: string } | undefined
  input(params: Params, merged: ToolCall | undefined, reading: Reading | undefined): Input
}

export const permissionReaders: Record<Version, PermissionReader> = {
  1: { toolCall: (params: V1.RequestPermissionRequest) => params.toolCall, input: fromV1 },
  2: {
    toolCall: ({ subject }: V2.RequestPermissionRequest) =>
      subject?.type === "tool_call" ? subject.toolCall : undefined,
    input: fromV2,
  },
}
