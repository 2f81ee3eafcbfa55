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

/** Each block starts with the blank line that sets it apart. */
export const markdownOf = <E, R>(entries: Stream.Stream<Entry, E, R>): Stream.Stream<string, E, R> =>
  Stream.mapAccum(
    entries,
    () => false,
    (inText, entry): readonly [boolean, ReadonlyArray<string>] => {
      if (entry.type === "format") return [inText, []]
      if (entry.type === "text") return [true, [inText ? entry.text : `\n\n${entry.text.replace(/^\n+/, "")}`]]
      const block = blockOf(entry)
      return [false, block === "" ? [] : [`\n\n${block}`]]
    },
  )
