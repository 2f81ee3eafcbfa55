/** The phrases about change sets. A file's name comes out with nothing invisible in it. */
import type { ChangeSet, History, Stage } from "@acp-effect/core"
import { exact, oneLine, plural } from "../text.ts"

type Files = ReadonlyArray<ChangeSet.ChangedFile>

export const nameOf = ({ path, from }: ChangeSet.ChangedFile): string => exact(from ? `${from} → ${path}` : path)

export const totalsOf = (files: Files) => ({
  added: files.reduce((sum, { lines }) => sum + (lines?.added ?? 0), 0),
  removed: files.reduce((sum, { lines }) => sum + (lines?.removed ?? 0), 0),
})

export const linesOf = (files: Files): string => {
  const { added, removed } = totalsOf(files)
  return `+${added} -${removed}`
}

export const sizeOf = (files: Files): string => `${plural(files.length, "file")}, ${linesOf(files)}`

export const fileLine = (file: ChangeSet.ChangedFile): string =>
  `${file.status.padEnd(8)} ${nameOf(file)} (${file.large ? "large" : file.lines ? linesOf([file]) : "binary"})`

const maxOmissions = 20

/** What a verdict leaves alone. */
export const omissionLines = ({ omitted }: ChangeSet.ChangeSet): ReadonlyArray<string> => [
  ...omitted.slice(0, maxOmissions).map(({ path, reason }) => `Left out: ${exact(path)} ${reason}`),
  ...(omitted.length > maxOmissions ? [`Left out: ${omitted.length - maxOmissions} more`] : []),
]

/** What a patch lacks. */
export const gapLines = (changes: ChangeSet.ChangeSet): ReadonlyArray<string> => [
  ...changes.files.flatMap((file) => (file.large ? [`Not in the patch: ${nameOf(file)} is too large`] : [])),
  ...omissionLines(changes),
]

// Sweden writes dates as ISO does.
export const localTime = (time: string | number): string => new Date(time).toLocaleString("sv-SE")

export const pastOf = ({ entries }: History.Past): string => {
  const oldest = entries.at(-1)
  if (oldest === undefined) return "nothing"
  const { kind, label, at } = oldest
  if (entries.length > 1) return `the ${entries.length} turns since ${localTime(at)}`
  const what = kind === "undo" ? "the undo" : kind === "apply" ? `the stage ${label}, applied` : `the turn of ${label}`
  return oneLine(`${what} at ${localTime(at)}`)
}

export const waitingLine = ({ name }: Stage.About, count: number): string =>
  `The stage ${name} waits with ${plural(count, "changed file")}. Give its name to \`acpe diff\`, \`acpe apply\` or \`acpe discard\`.`

/** A file as the JSON format has it. */
export const fileJson = ({ from, lines, ...file }: ChangeSet.ChangedFile) => ({
  ...file,
  from: from ?? null,
  lines: lines ?? null,
})
