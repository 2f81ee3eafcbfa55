import { History } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import { diffOf } from "../terminal/changes.ts"
import { wrap } from "../terminal/layout.ts"
import type { Screen } from "../terminal/Screen.ts"
import { confirmUndo } from "../terminal/verdict.ts"
import { explained } from "./failures.ts"
import { findTurns, findUndo, parseCount, takeBack } from "./undo.ts"
import { omissionLines } from "./wording.ts"

/** `/diff`, `/undo` and `/redo`, which are about this conversation's turns alone. Gives the rows to show. */
export const lookBack = Effect.fnUntraced(function* (
  command: "diff" | "undo" | "redo",
  operand: string,
  { id: sessionId, cwd }: { readonly id: string; readonly cwd: string },
  screen: Screen,
) {
  const { style, columns } = screen
  const history = yield* explained(History.make({ cwd }))
  const count = yield* parseCount(operand || undefined)
  const past = yield* command === "redo" ? findUndo(history, sessionId) : findTurns(history, { count, sessionId })
  const rowsOf = (lines: ReadonlyArray<string>) => lines.flatMap((line) => wrap(line, columns)).map(style.dim)
  if (command === "diff") return [...(yield* diffOf(past))(style, columns), ...rowsOf(omissionLines(past))]
  return rowsOf((yield* confirmUndo(screen, past)) ? (yield* takeBack(past)).lines : ["Left as it is."])
})
