/** The commands of rules, and the broad reader of shell lines. */
import * as CommandLine from "effect/process/CommandLine"
import * as Result from "effect/Result"
import type { Word } from "./commands/parse.ts"
import { launches, packageRunners } from "./commands/programs.ts"

type Words = ReadonlyArray<string>

/** Stands in a word for text that only the shell will know. */
export const unknown = "\0"

/** A program with its arguments, and the files that the shell opens for it. */
export interface Command {
  readonly words: Words
  readonly opens: ReadonlyArray<{ readonly word: string; readonly to: "read" | "write" }>
}

export const unreadable: Command = { words: [unknown], opens: [] }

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
export const slashed = (text: string) => text.replaceAll("\\", "/")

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

/** The commands of a line itself. A here-document is text, unless the line has something that could run it. */
export const commandsOf = (line: string): ReadonlyArray<Command> => {
  const { commands } = split(line, true)
  const couldRun = ({ words }: Command) => {
    const program = words.find((word) => !prefix.test(word)) ?? ""
    const name = programName(program)
    return /^(\.|source)$|[/\0]/.test(program) || launches(name) || packageRunners.test(name)
  }
  return line.includes("<<") && commands.some(couldRun) ? split(line).commands : commands
}

/** The line as cmd and PowerShell may read it: `\` is part of a path, `#` is text, and to cmd so is `'`. */
export const windowsReadings = (line: string): ReadonlyArray<string> => {
  const text = slashed(line).replace(/[\^`]/g, "").replaceAll("#", "_").replaceAll("<<", "<")
  return [text, text.replaceAll("'", "").replace(/(^|[\s&|(])@/g, "$1")]
}
