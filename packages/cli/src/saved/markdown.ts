/** A transcript as Markdown. */
import * as Stream from "effect/Stream"
import { localTime } from "../verdicts/wording.ts"
import type { Entry } from "./transcript.ts"

const ticksFor = (text: string, least: number) =>
  "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least))

const fenced = (text: string | undefined, language = "") =>
  text ? `\n\n${ticksFor(text, 3)}${language}\n${text.replace(/\n$/, "")}\n${ticksFor(text, 3)}` : ""

export const code = (text: string): string => {
  const pad = text.includes("`") ? " " : ""
  return `${ticksFor(text, 1)}${pad}${text}${pad}${ticksFor(text, 1)}`
}

const blockOf = (entry: Exclude<Entry, { type: "text" | "format" }>): string => {
  if (entry.type === "step")
    return `**${entry.outcome}** ${code(entry.title)}${fenced(entry.diff, "diff")}${fenced(entry.output, "text")}`
  if (entry.type === "prompt") {
    const files = entry.files?.length ? `\n\nAttached: ${entry.files.map(code).join(", ")}` : ""
    return `## Prompt${entry.at && `, ${localTime(entry.at)}`}\n\n${entry.text.trimEnd().replace(/^/gm, "> ")}${files}`
  }
  return [
    entry.changedFiles?.length ? `Changed: ${entry.changedFiles.map(code).join(", ")}` : "",
    entry.exitCode === 0 ? "" : `**Exit ${entry.exitCode}**${fenced(entry.problem, "text")}`,
  ]
    .filter(Boolean)
    .join("\n\n")
}

/** A message as far as it has come: its last line, and what would close the fence or the HTML that is open. */
interface Open {
  readonly line: string
  readonly closer: string | undefined
}

const closerAfter = (closer: string | undefined, line: string): string | undefined => {
  const [, fence, info = ""] = /^ {0,3}(`{3,}(?=[^`]*$)|~{3,})(.*)/.exec(line) ?? []
  if (closer === undefined) {
    const [html, tag] = /^ {0,3}<(?:!--|(script|style|pre|textarea)\b)/i.exec(line) ?? []
    return html === undefined ? fence : closerAfter(tag ? `</${tag.toLowerCase()}>` : "-->", line)
  }
  const closes = closer.endsWith(">") ? line.toLowerCase().includes(closer) : fence?.startsWith(closer) && !info.trim()
  return closes ? undefined : closer
}

const goOn = ({ line, closer }: Open, text: string): Open => {
  const lines = (line + text).split("\n")
  return { line: lines.pop()?.slice(0, 4096) ?? "", closer: lines.reduce(closerAfter, closer) }
}

interface Position {
  readonly message?: Open
  readonly inTurn: boolean
}

/** An interrupted message can end inside a block, which would swallow all that follows. */
const leave = ({ message }: Position) => {
  const closer = message && closerAfter(message.closer, message.line)
  return closer === undefined ? "" : `${message?.line ? "\n" : ""}${closer}`
}

const unfinished = "\n\n**Not finished**"

/** Each block starts with the blank line that sets it apart. */
export const markdownOf = <E, R>(entries: Stream.Stream<Entry, E, R>): Stream.Stream<string, E, R> =>
  Stream.mapAccum(
    entries,
    (): Position => ({ inTurn: false }),
    (at, entry): readonly [Position, ReadonlyArray<string>] => {
      if (entry.type === "format") return [at, []]
      if (entry.type === "text") {
        const text = at.message ? entry.text : `\n\n${entry.text.replace(/^\n+/, "")}`
        return [{ ...at, message: goOn(at.message ?? { line: "", closer: undefined }, text) }, [text]]
      }
      const block = blockOf(entry)
      const wasCut = at.inTurn && entry.type === "prompt" && !entry.inserted
      const inTurn = entry.type === "step" ? at.inTurn : entry.type === "prompt" && entry.at !== ""
      return [{ inTurn }, [leave(at), wasCut ? unfinished : "", block && `\n\n${block}`]]
    },
    { onHalt: (at) => [leave(at), at.inTurn ? unfinished : ""] },
  )
