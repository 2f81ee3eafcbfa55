import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import type { PermissionRequest } from "../../permission/model.ts"
import { repairOf, type Wanted } from "../../session/answer.ts"
import { InvalidOutput } from "../../session/errors.ts"
import type { Block } from "../../session/Prompt.ts"
import type * as Session from "../Session.ts"

const maxFurtherPrompts = 100

const blocksOf = (...texts: ReadonlyArray<string | undefined>) =>
  texts.flatMap((text): Array<Block> => (text === undefined ? [] : [{ type: "text", text }]))

/** What the model is told of a rejection with a reason. */
export const objectionTo = ({ command, tool, paths, kind, title }: PermissionRequest, reason: string): string => {
  const files = kind === "execute" || kind === "other" ? [] : paths.map(({ path, relative }) => relative ?? path)
  const subject = command ? `run ${command}` : files.length > 0 ? `${kind} ${files.join(", ")}` : (tool ?? title)
  return `I rejected this: ${subject.slice(0, 1000)}\n\n${reason}`
}

/** What one turn has to say: the caller's prompt, and then a person's objections or the request for a better answer. */
export class Prompts {
  current: ReadonlyArray<Block>
  /** Those that are yet to be sent. */
  readonly objections: Array<string> = []
  private sent = 0
  private repairs: number
  private answer: Result.Result<unknown, string> = Result.fail("The turn ended before it was given")
  private readonly wanted: Wanted | undefined

  constructor(prompt: ReadonlyArray<Block>, wanted: Wanted | undefined, repairs = 2) {
    this.current = [...prompt, ...blocksOf(wanted?.request)]
    this.wanted = wanted
    this.repairs = repairs
  }

  /** The agent has stopped. Says whether there is more to tell it. */
  review(stopReason: string | undefined, output: () => Session.Output): Effect.Effect<boolean> {
    const { wanted } = this
    if (this.objections.length > 0) return Effect.succeed(this.sent < maxFurtherPrompts)
    if (wanted === undefined) return Effect.succeed(false)
    const { finalText, truncated, cutShort } = output()
    const reading =
      stopReason !== undefined && stopReason !== "end_turn"
        ? Effect.fail(`The turn stopped as ${stopReason}`)
        : cutShort
          ? Effect.fail("You stopped before you gave it")
          : wanted.read(finalText)
    return Effect.map(Effect.result(reading), (answer) => {
      this.answer = answer
      return Result.isFailure(answer) && stopReason === "end_turn" && !truncated && this.repairs-- > 0
    })
  }

  next(): void {
    const { wanted, answer } = this
    const objections = this.objections.splice(0)
    this.sent++
    this.current =
      objections.length === 0 && wanted && Result.isFailure(answer)
        ? blocksOf(repairOf(wanted, answer.failure))
        : blocksOf(objections.join("\n\n"), wanted?.request)
  }

  /** The result, with the value that was asked for. */
  complete(settled: Session.Settled): Result.Result<Session.Settled, InvalidOutput> {
    if (this.wanted === undefined) return Result.succeed(settled)
    const { text, finalText, stopReason } = settled
    return Result.mapBoth(this.answer, {
      onSuccess: (output) => ({ ...settled, output }),
      onFailure: (problem) => new InvalidOutput({ problem, text, finalText, stopReason }),
    })
  }
}
