/** Which fields of a tool's input say what it acts on, and how the others give way when it is too large. */
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import { weigh } from "./values.ts"

/** Keys are compared without case or underscores: agents write `file_path`, `filePath` and `filepath`. */
export const plainKey = (key: string): string => key.toLowerCase().replaceAll("_", "")

export const keys = {
  path: /^((abs|absolute|file|dir|directory|folder|notebook|old|new|source|src|destination|dest|target|move|from|to)?paths?|(target|source)?(files?|dir|directory)|filename|parentdir)$/,
  move: /^(source|src|destination|dest|target|from|to)$/,
  cwd: /^(cwd|workdir|workingdir|workingdirectory|dirpath|directory)$/,
  /** A list of edits, or a record of them by path. */
  batch: /^(changes|edits|files)$/,
  command: /^(commands?|cmd|commandline)$/,
  args: /^args$/,
  env: /^(env|environment)$/,
}

const anyOf = (...patterns: Array<RegExp>) => new RegExp(patterns.map(({ source }) => source).join("|"))
const ofCommand = anyOf(keys.command, keys.args, keys.env)
const ofPath = anyOf(keys.path, keys.move, keys.cwd)
const ofFiles = anyOf(ofPath, keys.batch)
const ofFact = anyOf(keys.command, ofFiles)

const placeholder = (size: number) => `[about ${size} characters, too large to keep]`

/** Whether the value stands for one that `shorten` left out. */
export const isOmitted = (value: unknown): boolean =>
  Predicate.isString(value) && /^\[about \d+ characters, too large to keep\]$/.test(value)

const holdsFacts = (value: unknown): boolean =>
  Array.isArray(value)
    ? value.some(holdsFacts)
    : Predicate.isObject(value) &&
      Object.entries(value).some(([key, field]) => ofFact.test(plainKey(key)) || holdsFacts(field))

const shortenField = (key: string, value: unknown, longest: number): unknown => {
  const size = weigh(value)
  if (size <= longest) return value
  if (Predicate.isString(value)) return ofPath.test(key) ? value : placeholder(value.length)
  if (!ofFiles.test(key) && !holdsFacts(value)) return placeholder(size)
  return Array.isArray(value) ? value.map((item) => shortenField(key, item, longest)) : shorten(value, longest)
}

/** Puts a note in place of each value over `longest` that is no path and no part of a command, and holds none. */
export const shorten = (input: unknown, longest: number): unknown => {
  if (!Predicate.isObject(input)) return shortenField("", input, longest)
  const runs = Object.keys(input).some((key) => keys.command.test(plainKey(key)))
  return Record.map(input, (field, key) =>
    runs && ofCommand.test(plainKey(key)) ? field : shortenField(plainKey(key), field, longest),
  )
}
