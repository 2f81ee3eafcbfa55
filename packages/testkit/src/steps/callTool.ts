import * as Effect from "effect/Effect"
import { mcp } from "../agent/servers.ts"
import { activityOf, Stage } from "../agent/stage.ts"
import { RpcError } from "../errors.ts"
import { type Fields, stringAt } from "../json.ts"
import type { Options } from "./questions.ts"
import type { Step } from "./speech.ts"
import { patchTool, runTool, textContent } from "./tools.ts"
import type { Ran } from "./workspace.ts"

/**
 * Calls a tool of the application's, or of another MCP server that the session was given on loopback. It asks first
 * unless `ask` is false. `output` is the text of the result, or of the error.
 */
export const callTool = (
  name: string,
  input: Fields = {},
  { ask = true }: { readonly ask?: boolean | Options | undefined } = {},
): Step<Ran> =>
  Stage.use(
    Effect.fnUntraced(function* (scene) {
      let root = scene
      while (root.child) root = root.child.parent
      const server = (yield* activityOf(root).tools).find((tool) => tool.name === name)?.server
      let output: string | undefined
      const call = (toolCallId: string) =>
        (server
          ? Effect.flatMap(mcp, (it) => it.callTool(server, name, input))
          : Effect.fail(new RpcError({ code: -32602, message: `There is no tool ${name}` }))
        ).pipe(
          Effect.tapError(({ message }) => Effect.sync(() => (output = message))),
          Effect.flatMap((text) => patchTool(scene, toolCallId, { content: textContent((output = text)) })),
        )
      const tool = { title: name, name: `mcp__${stringAt(server, "name")}__${name}`, input, ask: server && ask }
      const verdict = yield* runTool(scene, tool, call)
      return { ...verdict, ...(output !== undefined && { output }) }
    }),
  )
