import type { Word } from "./parse.ts"

/** The options of a program that are known to be harmless. Each expression matches a whole word. */
export interface Options {
  readonly flags: RegExp
  /** Those that take the next word as their value. */
  readonly valued?: RegExp
  /** It reads options after operands on every system. BSD's own tools take them for files. */
  readonly anywhere?: boolean
}

export interface Arguments {
  /** Each as one text: `-n`, `--include=*.ts`, or `-A=3` for an option and its value. */
  readonly flags: ReadonlyArray<string>
  readonly operands: ReadonlyArray<Word>
  /** The operands after `--`. */
  readonly rest: ReadonlyArray<Word>
}

/** An expression for any one of these, which are separated by white space. */
export const anyOf = (choices: string): RegExp => new RegExp(`^(?:${choices.trim().split(/\s+/).join("|")})$`)

/** Sorts a program's arguments. `undefined` if one of them is not known, or could turn into an option. */
export const readArguments = (options: Options, args: ReadonlyArray<Word>): Arguments | undefined => {
  const flags: Array<string> = []
  const operands: Array<Word> = []
  if (args.some(({ expands }) => expands === "other")) return undefined
  const queue = args.values()
  for (const word of queue) {
    const { text, expands } = word
    if (!text.startsWith("-") || text === "-") operands.push(word)
    else if (operands.length > 0 && !options.anywhere) return undefined
    else if (text === "--") return { flags, operands, rest: [...queue] }
    else if (expands !== undefined && !/^--[a-z-]+=/.test(text)) return undefined
    else if (options.valued?.test(text)) {
      const { value } = queue.next()
      if (value === undefined || value.expands !== undefined) return undefined
      if (value.text === "--" || (/^-\D/.test(value.text) && text !== "-e")) return undefined
      flags.push(`${text}=${value.text}`)
    } else if (options.flags.test(text)) flags.push(text)
    else return undefined
  }
  return { flags, operands, rest: [] }
}

export const has = ({ flags }: Arguments, flag: RegExp): boolean => flags.some((it) => flag.test(it))
