/** All that needs a terminal, loaded only where there is one. */
import type { Elicitations } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import { Stdio } from "../Stdio.ts"
import { oneLine } from "../text.ts"
import { PrettyView } from "../views/pretty.ts"
import { elicit } from "./form.ts"
import { clip, wrap } from "./layout.ts"
import { promptRows, readLine } from "./lineEditor.ts"
import { type Choice, choose } from "./menu.ts"
import { review } from "./review.ts"
import { Screen } from "./Screen.ts"

export const personAt = (screen: Screen, cwd: string) => {
  const { bold, cyan, dim } = screen.style
  return {
    review: review(screen, cwd),
    elicit: (question: Elicitations.Elicitation) => elicit(screen, question),
    screen,
    choose: <A>(title: string, choices: ReadonlyArray<Choice<A>>, start?: number) =>
      choose(screen, { body: (columns) => wrap(oneLine(title), columns).map(bold), choices, start }),
    readPrompt: Effect.map(
      readLine(screen, {
        lead: [cyan("› "), "  "],
        below: () => [dim(clip("  Type a prompt; Enter sends it", screen.columns))],
      }),
      (text = "") => {
        screen.print([...promptRows(screen, text), ""])
        screen.draw()
        return text
      },
    ),
  }
}

export type TerminalPerson = ReturnType<typeof personAt>

/** The person who reads stderr, if there is one. The keyboard is taken only while a question is open. */
export const personOnStderr = (cwd: string) =>
  Stdio.useSync(({ stderr }) => (stderr.canAsk ? personAt(new Screen(stderr), cwd) : undefined))

/** The `pretty` format, and the person who reads it. */
export const pretty = Effect.fnUntraced(function* (verbose: boolean, cwd: string) {
  const { stdout, stderr } = yield* Stdio
  const screen = new Screen(stdout)
  const view = new PrettyView(screen, stderr, verbose)
  if (!stdout.canAsk) return { screen, view, person: yield* personOnStderr(cwd) }
  yield* screen.holdKeyboard
  return { screen, view, person: personAt(screen, cwd) }
})
