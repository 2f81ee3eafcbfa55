/** The commands of rules, and the broad reader of shell lines, for denying them. */
import * as CommandLine from "effect/process/CommandLine"
import * as Result from "effect/Result"
import type { Word } from "./commands/parse.ts"
import {
  finalSubcommand,
  handsOver,
  launches,
  mayLaunch,
  packagesIn,
  shells,
  withoutVersion,
} from "./commands/programs.ts"

type Words = ReadonlyArray<string>

/** Stands in a word for text that only the shell will know. */
export const unknown = "\0"

/** A program with its arguments, and the files that the shell opens for it. */
export interface Command {
  readonly words: Words
  readonly opens: ReadonlyArray<{ readonly word: string; readonly to: "read" | "write" }>
}

const unreadable: Command = { words: [unknown], opens: [] }

interface Line {
  readonly commands: ReadonlyArray<Command>
  /** It only runs one program with the words as written: no chain, redirection, substitution or variable. */
  readonly plain: boolean
}

const documentHead = /^<<[ \t]*(['"]?)(\w+)\1(?:[ \t]+>>?[ \t]*([\w./~-]+))?[ \t]*\n/

/** Where a here-document ends, if every shell agrees on that and takes all of it as text. */
const endOfDocument = (line: string, at: number): number | undefined => {
  const [head, quote, name] = documentHead.exec(line.slice(at)) ?? []
  if (head === undefined || name === undefined) return undefined
  const start = at + head.length - 1
  const last = line.indexOf(`\n${name}`, start)
  const end = last + 1 + name.length
  const isText = quote !== "" || !/[$`\\]/.test(line.slice(start, end))
  return last !== -1 && isText && (line[end] ?? "\n") === "\n" ? end : undefined
}

/** The text of `$(cat <<EOF … EOF)`, which is how models write a commit message, and where that ends. */
const quotedDocument = (line: string, at: number) => {
  const start = at + (/^\$\(cat[ \t]*(?=<<[^>\n]*\n)/.exec(line.slice(at, at + 100))?.[0].length ?? 0)
  const end = start > at ? endOfDocument(line, start) : undefined
  const closer = end === undefined ? undefined : /^\n[ \t]*\)/.exec(line.slice(end))?.[0]
  if (end === undefined || closer === undefined) return undefined
  let last = line.lastIndexOf("\n", end - 1)
  while (line[last - 1] === "\n") last--
  return { text: line.slice(line.indexOf("\n", start) + 1, last), end: end + closer.length }
}

/**
 * Splits a POSIX shell line into the commands in it. Whatever it does not understand makes the line not plain. With
 * `skipsText`, it passes over the here-documents that `cat`, `tee`, `git` and `gh` are given.
 */
const split = (line: string, skipsText = false): Line => {
  const commands: Array<Command> = []
  let words: Array<string> = []
  let opens: Array<Command["opens"][number]> = []
  let word: string | undefined
  let quoted = false
  let redirected: "read" | "write" | "no file" | undefined
  let plain = true
  const suspend = (closer: string) => ({ words, opens, word, quoted, redirected, closer })
  const outer: Array<ReturnType<typeof suspend>> = []
  const add = (text: string) => void (word = (word ?? "") + text)
  const endWord = () => {
    if (word === undefined) return
    if (redirected === undefined) words.push(word)
    else if (redirected !== "no file") opens.push({ word, to: redirected })
    word = redirected = undefined
  }
  const endCommand = () => {
    endWord()
    if (words.length + opens.length > 0) commands.push({ words, opens })
    words = []
    opens = []
    redirected = undefined
  }
  const open = (closer: string) => {
    outer.push(suspend(closer))
    words = []
    opens = []
    word = redirected = undefined
    quoted = plain = false
  }
  const close = () => {
    endCommand()
    const resumed = outer.pop()
    if (resumed !== undefined) ({ words, opens, word, quoted, redirected } = resumed)
    add(unknown)
  }

  for (let at = 0; at < line.length; at++) {
    const char = line.charAt(at)
    const next = line.charAt(at + 1)
    // In arithmetic `<<` is a shift, and within backquotes a document has other rules.
    if (char === "`" || (char === "(" && (next === "(" || line[at - 1] === "("))) skipsText = false
    const document = skipsText && quoted && char === "$" ? quotedDocument(line, at) : undefined
    if (document !== undefined) {
      add(document.text)
      at = document.end - 1
      plain = false
    } else if (char === "\\") {
      if (next !== "\n") add(quoted && !'$`"\\'.includes(next) ? char + next : next)
      at++
    } else if (char === outer.at(-1)?.closer && !quoted) close()
    else if (char === "`") open("`")
    else if (next === "(" && (char === "$" || (!quoted && "<>".includes(char)))) {
      open(")")
      at++
    } else if (char === "$") {
      skipsText &&= !"{['".includes(next)
      plain = false
      add(unknown)
    } else if (char === '"') {
      quoted = !quoted
      add("")
    } else if (quoted) add(char)
    else if (char === "'") {
      const end = line.indexOf("'", at + 1)
      if (end === -1) return { commands: [...commands, { words, opens }, unreadable], plain: false }
      add(line.slice(at + 1, end))
      at = end
    } else if (char === " " || char === "\t") endWord()
    else if (char === "#" && word === undefined) {
      plain = false
      while (at + 1 < line.length && line.charAt(at + 1) !== "\n") at++
    } else if ("<>".includes(char)) {
      if (skipsText && char === "<" && next === "<") {
        const end = /^(cat|tee|git|gh)$/.test(words[0] ?? word ?? "") ? endOfDocument(line, at) : undefined
        // After one that is read as commands, where the next begins is anyone's guess.
        skipsText = end !== undefined
        if (end !== undefined) {
          const output = documentHead.exec(line.slice(at))?.[3]
          if (output !== undefined) opens.push({ word: output, to: "write" })
          at = end - 1
          plain = false
          continue
        }
      }
      if (/^\d+$/.test(word ?? "")) word = undefined
      endWord()
      const isText = char === "<" && (next === "<" || line[at - 1] === "<")
      const isCopy = next === "&" && /[\d-]/.test(line.charAt(at + 2))
      redirected = isText || isCopy ? "no file" : char === "<" ? "read" : "write"
      if (next === "&" || next === "|") at++
      plain = false
    } else if (";&|()\n\r".includes(char)) {
      endCommand()
      plain = false
    } else add(char)
  }
  const unfinished = quoted || outer.length > 0
  endCommand()
  return unfinished ? { commands: [...commands, unreadable], plain: false } : { commands, plain }
}

/** The line for a program and its arguments. */
export const toLine = (words: Words): string =>
  Result.getOrThrow(CommandLine.join(words.map((word) => word.replaceAll("\0", "\uFFFD"))))

/** The words of a line that runs one program and does nothing else. */
export const plainWords = (line: string): Words | undefined => {
  const { commands, plain } = split(line.trim())
  return plain ? commands[0]?.words : undefined
}

/** `*` in a pattern stands for any text. */
export const fits = (pattern: string, word: string): boolean => {
  if (!pattern.includes("*")) return word === pattern
  const [head = "", ...parts] = pattern.split("*")
  const tail = parts.pop() ?? ""
  let at = word.startsWith(head) ? head.length : -1
  for (const part of parts) {
    const found = at === -1 ? -1 : word.indexOf(part, at)
    at = found === -1 ? -1 : found + part.length
  }
  return at !== -1 && word.length - tail.length >= at && word.endsWith(tail)
}

const extension = /\.(exe|cmd|bat|com|ps1)$/
const slashed = (text: string) => text.replaceAll("\\", "/")

/** Tests whether some words are just this command. A last word `*` stands for any further arguments. */
export const isCommand = (text: string): ((words: ReadonlyArray<Word>, onWindows: boolean) => boolean) => {
  const [posix, windows] = [plainWords(text) ?? [], plainWords(slashed(text)) ?? []]
  return (words, onWindows) => {
    const pattern = onWindows ? windows : posix
    const open = pattern.at(-1) === "*"
    const fixed = pattern.length - (open ? 1 : 0)
    if (words.length < fixed || (!open && words.length > fixed)) return false
    return words.every(({ text, expands }, index) => {
      const part = pattern[index]
      if (index >= fixed || part === undefined) return true
      // Braces could make several words of one that seems to fit.
      if (expands !== undefined && text.includes("{")) return text === part
      if (!onWindows) return fits(part, text)
      if (index > 0) return fits(part, slashed(text))
      const [wanted, program] = [part.toLowerCase(), slashed(text).toLowerCase()]
      return fits(wanted, program) || fits(wanted, program.replace(extension, ""))
    })
  }
}

export const programName = (word: string) =>
  word
    .slice(Math.max(word.lastIndexOf("/"), word.lastIndexOf("\\")) + 1)
    .toLowerCase()
    .replace(extension, "")

export const prefix = /^(\w+\+?=|(if|then|elif|else|while|until|do|[!{}])$)/
export const maxDepth = 4
const maxLaunchedWords = 256

/** The commands of a line itself. A here-document is text, unless the line has something that could run it. */
export const commandsOf = (line: string): ReadonlyArray<Command> => {
  const { commands } = split(line, true)
  const couldRun = ({ words }: Command) => {
    const program = words.find((word) => !prefix.test(word)) ?? ""
    return /^(\.|source|(p?np|bun|uv)x)$|[/\0]/.test(program) || launches(programName(program))
  }
  return line.includes("<<") && commands.some(couldRun) ? split(line).commands : commands
}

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
  if (depth === maxDepth) return isLauncher || packages.length > 0 ? [{ words }, unreadable] : [{ words }]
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

/** The line as cmd and PowerShell may read it: `\` is part of a path, `#` is text, and to cmd so is `'`. */
export const windowsReadings = (line: string): ReadonlyArray<string> => {
  const text = slashed(line).replace(/[\^`]/g, "").replaceAll("#", "_").replaceAll("<<", "<")
  return [text, text.replaceAll("'", "").replace(/(^|[\s&|(])@/g, "$1")]
}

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
