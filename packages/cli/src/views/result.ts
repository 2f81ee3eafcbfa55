import type { Summary } from "../conversation/Outcome.ts"
import { resultOf, writeJson } from "./json.ts"

export const writeLine = (line: object): void => writeJson(`${JSON.stringify(line)}\n`)

/** The `result` line of the JSON format, with the fields that a stage or a comparison adds. */
export const writeResult = (summary: Summary, more: object): void =>
  writeLine({ ...resultOf(summary), ...more, time: new Date().toISOString() })
