/** Every command that a line may start, and whether one of them is a rule's. It is for rules that deny or ask, and pure. */
import {
  commandsOf,
  fits,
  maxDepth,
  plainWords,
  prefix,
  programName,
  slashed,
  unknown,
  unreadable,
  windowsReadings,
} from "../shell.ts"
import { finalSubcommand, handsOver, launches, mayLaunch, packagesIn, shells, withoutVersion } from "./programs.ts"

type Words = ReadonlyArray<string>

const maxLaunchedWords = 256
const maxPackages = 4

/** Words that may be a command. Where they are only arguments of a program that we do not know, `alone` is set. */
interface Reached {
  readonly words: Words
  /** What it shows that the first of them is a program which a rule names with no other word. */
  readonly alone?: "yes" | "maybe" | "no"
}

const isScript = (word: string) => /[\s;&|`$]/.test(word)

const guessedIn = (given: Words, depth: number): ReadonlyArray<Reached> => {
  const args = given.flatMap((arg) => /^(--(?:call|command|exec))=([^]*)/.exec(arg)?.slice(1) ?? arg)
  let next: NonNullable<Reached["alone"]> = "no"
  return args.slice(0, maxLaunchedWords).flatMap((word, at): ReadonlyArray<Reached> => {
    const alone = next
    next = handsOver(args, at) ? "yes" : next === "yes" && !word.startsWith("-") ? "maybe" : next
    if (isScript(word)) return alone === "yes" ? reachable(word, depth + 1).map((it) => ({ alone, ...it })) : []
    if (word.includes("/") && !word.includes("bin/")) return []
    return [{ words: [withoutVersion(word), ...args.slice(at + 1, at + maxLaunchedWords)], alone }]
  })
}

const reachedBy = (words: Words, depth: number): ReadonlyArray<Reached> => {
  const [program = "", ...args] = words
  const name = programName(program)
  const packages = packagesIn(name, args)
  const isLauncher = launches(name) && !(program === "command" && /^-[vV]$/.test(args[0] ?? ""))
  if (depth === maxDepth || packages.length > maxPackages)
    return isLauncher || packages.length > 0 ? [{ words }, unreadable] : [{ words }]
  if (packages.length > 0)
    return [
      { words },
      ...guessedIn(args.slice(0, packages.at(-1)! + 1), depth),
      ...packages.flatMap((at) => reachedBy([withoutVersion(args[at]!), ...args.slice(at + 1)], depth + 1)),
    ]
  if (!isLauncher) return [{ words }, ...(mayLaunch(name, args) ? guessedIn(args, depth) : [])]
  if (args.length > maxLaunchedWords) return [{ words }, unreadable]
  // A shell that is given no script runs whatever comes down its input.
  const fed = words.some(
    (word, at) => shells.test(programName(word)) && words.slice(at + 1).every((arg) => /^(-|\/dev\/)/.test(arg)),
  )
  // Past the program's name, and among the tests of `find`, a wildcard stands for files.
  const named = args.findIndex(
    (word, at) => /^[a-z][\w.-]*$/.test(word) && !launches(word) && !args[at - 1]?.startsWith("-"),
  )
  const inner = args.flatMap((word, at): ReadonlyArray<Reached> => {
    const isOperand =
      name === "find"
        ? !/^-(exec|ok)/.test(args[at - 1] ?? "") && !args.slice(0, at).some(launches)
        : named !== -1 && at > named
    if (isScript(word)) return reachable(word, depth + 1)
    if (isOperand && /[*?[]/.test(word) && !word.includes(unknown)) return []
    return [{ words: [withoutVersion(word), ...args.slice(at + 1)] }]
  })
  return [{ words }, ...inner, ...(fed ? [unreadable] : [])]
}

/** Every command that a line may start, those handed to a shell or a launcher included. */
const reachable = (line: string, depth: number): ReadonlyArray<Reached> =>
  commandsOf(line).flatMap(({ words }) => {
    const start = words.findIndex((word) => !prefix.test(word))
    return start === -1 ? [] : reachedBy(words.slice(start), depth)
  })

const isShortFlags = (word: string) => /^-[a-z]+$/i.test(word)

/** Spellings of the flags that rules most often name. */
const synonyms: ReadonlyArray<readonly [programs: RegExp, long: string, short: string]> = [
  [/^(rm|cp)$/, "--recursive", "-r"],
  [/^(chmod|chown|chgrp)$/, "--recursive", "-R"],
  [/^(rm|cp|mv|ln|git|npm)$/, "--force", "-f"],
  [/^git$/, "--delete", "-d"],
  [/^(npm|pnpm)$/, "--global", "-g"],
]

const respelled = (program: string, args: Words): Words => {
  const own = synonyms.filter(([programs]) => programs.test(program))
  if (own.length === 0) return args
  return args.map((arg) =>
    /^(rm|cp)$/.test(program) && isShortFlags(arg)
      ? arg.replaceAll("R", "r")
      : (own.find(([, long]) => long === arg)?.[2] ?? arg),
  )
}

/** A command that a line may start. */
export interface Candidate extends Pick<Reached, "alone"> {
  readonly name: string
  /** The names that it could turn into, as a pattern, if only the shell will know it. */
  readonly expandsTo: string | undefined
  readonly args: Words
  /** Patterns for what the arguments that only the shell will know could turn into. */
  readonly open: Words
}

const expansionOf = (arg: string) => {
  if (arg.includes(unknown)) return ["*"]
  const [start, end] = [arg.indexOf("{"), arg.lastIndexOf("}")]
  const isList = start !== -1 && /,|\.\./.test(arg.slice(start, end + 1)) && !/[\s"]/.test(arg)
  return isList ? [`${arg.slice(0, start)}*${arg.slice(end + 1)}`] : []
}

// Escapes, variables and expressions of cmd and PowerShell.
const windowsSyntax = /[\^`$\u2018-\u201E]|%[^%\s]+%|![^!\s]+!|(^|\s)-e(c|nc\w*)?\s+[\w+/]{16}/is

/** Every command that a line may start. On Windows, in any of the shells that may be given it. */
export const commandsIn = (line: string, onWindows: boolean): ReadonlyArray<Candidate> => {
  const unread = onWindows && (windowsSyntax.test(line) || /[(){},]/.test(line.replace(/"[^"]*"/g, "")))
  const readings = (onWindows ? [line, ...windowsReadings(line)] : [line]).map((it) => reachable(it, 0))
  const all: ReadonlyArray<Reached> = [...readings.flat(), ...(unread ? [unreadable] : [])]
  return all.map(({ words: [program = "", ...args], alone }) => {
    const name = programName(program)
    if (alone) return { name, expandsTo: undefined, args, open: [], alone }
    const pattern = program.includes(unknown) ? "*" : name.replace(/\?|\[[^[\]]+\]|\{[^{}]+\}/g, "*")
    return { name, expandsTo: pattern.includes("*") ? pattern : undefined, args, open: args.flatMap(expansionOf) }
  })
}

/**
 * Tests whether one of these commands is among those of a line: the same program, with the pattern's other words among its
 * arguments in that order, short flags in any. `maybe` when that depends on text which only the shell will know.
 */
export const runsCommand = (
  texts: ReadonlyArray<string>,
): ((line: ReadonlyArray<Candidate>) => "yes" | "maybe" | "no") => {
  const patterns = [...new Set(texts.flatMap((text) => [text, slashed(text)]))].flatMap((text) => {
    const [name, ...given] = plainWords(text) ?? []
    if (name === undefined) return []
    const program = programName(name)
    const parts = respelled(program, given)
    const wanted = parts.filter((part) => part !== "*" && !isShortFlags(part))
    // `-rf`, `-fr` and `-r -f` are the same.
    const flags = parts.filter(isShortFlags).join("").split("")
    const subcommand = /^[a-z][a-z-]*$/.test(parts[0] ?? "") ? parts[0] : undefined
    return [{ program, subcommand, wanted, flags }]
  })
  return (line) => {
    let found: "maybe" | "no" = "no"
    for (const { name, expandsTo, args, open, alone = "yes" } of line)
      for (const { program, subcommand, wanted, flags } of patterns) {
        if (expandsTo !== undefined && fits(expandsTo, program)) found = "maybe"
        if (!fits(program, name)) continue
        // `git stash push` is no `git push`.
        if (subcommand !== undefined && (finalSubcommand(name, args) ?? subcommand) !== subcommand) continue
        const letters = [...args, ...respelled(program, args)].filter(isShortFlags).join("")
        const matched = args.reduce(
          (count, arg) => (count < wanted.length && fits(wanted[count] ?? "", arg) ? count + 1 : count),
          0,
        )
        if (matched === wanted.length && flags.every((flag) => letters.includes(flag))) {
          if (alone === "yes" || wanted.length + flags.length > 0) return "yes"
          if (alone === "maybe") found = alone
        }
        const couldFit = (arg: string) => (flags.length > 0 && /^[-*]/.test(arg)) || wanted.some((it) => fits(arg, it))
        if (open.some(couldFit)) found = "maybe"
      }
    return found
  }
}
