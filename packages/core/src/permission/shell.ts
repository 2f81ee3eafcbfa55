import * as CommandLine from "effect/process/CommandLine"
import * as Result from "effect/Result"

type Words = ReadonlyArray<string>

/** Stands in a word for text that only the shell will know. */
const unknown = "\0"

interface Line {
  readonly commands: ReadonlyArray<Words>
  /** It only runs one program with the words as written: no chain, redirection, substitution or variable. */
  readonly plain: boolean
}

/** Splits a POSIX shell line into the commands in it. Whatever it does not understand makes the line not plain. */
const split = (line: string): Line => {
  const commands: Array<Array<string>> = []
  const outer: Array<{ words: Array<string>; word: string | undefined; quoted: boolean; closer: string }> = []
  let words: Array<string> = []
  let word: string | undefined
  let quoted = false
  let redirected = false
  let plain = true
  const add = (text: string) => void (word = (word ?? "") + text)
  const endWord = () => {
    if (word === undefined) return
    if (!redirected) words.push(word)
    word = undefined
    redirected = false
  }
  const endCommand = () => {
    endWord()
    if (words.length > 0) commands.push(words)
    words = []
    redirected = false
  }
  const open = (closer: string) => {
    outer.push({ words, word, quoted, closer })
    words = []
    word = undefined
    quoted = redirected = plain = false
  }
  const close = () => {
    endCommand()
    const resumed = outer.pop()
    if (resumed !== undefined) ({ words, word, quoted } = resumed)
    add(unknown)
  }

  for (let at = 0; at < line.length; at++) {
    const char = line.charAt(at)
    const next = line.charAt(at + 1)
    if (char === "\\") {
      if (next !== "\n") add(quoted && !'$`"\\'.includes(next) ? char + next : next)
      at++
    } else if (char === outer.at(-1)?.closer && !quoted) close()
    else if (char === "`") open("`")
    else if (next === "(" && (char === "$" || (!quoted && "<>".includes(char)))) {
      open(")")
      at++
    } else if (char === "$") {
      plain = false
      add(unknown)
    } else if (char === '"') {
      quoted = !quoted
      add("")
    } else if (quoted) add(char)
    else if (char === "'") {
      const end = line.indexOf("'", at + 1)
      if (end === -1) return { commands: [...commands, words, [unknown]], plain: false }
      add(line.slice(at + 1, end))
      at = end
    } else if (char === " " || char === "\t") endWord()
    else if (char === "#" && word === undefined) {
      plain = false
      while (at + 1 < line.length && line.charAt(at + 1) !== "\n") at++
    } else if ("<>".includes(char)) {
      if (/^\d+$/.test(word ?? "")) word = undefined
      endWord()
      if (next === "&" || next === "|") at++
      redirected = true
      plain = false
    } else if (";&|()\n\r".includes(char)) {
      endCommand()
      plain = false
    } else add(char)
  }
  const unfinished = quoted || outer.length > 0
  endCommand()
  return unfinished ? { commands: [...commands, [unknown]], plain: false } : { commands, plain }
}

/** The line for a program and its arguments. */
export const toLine = (words: Words): string =>
  Result.getOrThrow(CommandLine.join(words.map((word) => word.replaceAll("\0", "\uFFFD"))))

/** The line inside `sh -c LINE`, when that is all there is to it; else the line itself. */
export const unwrap = (line: string): string => {
  const { commands, plain } = split(line.trim())
  const [shell = "", flag = "", script, ...more] = commands[0] ?? []
  const wrapped = plain && /^(\/bin\/|\/usr\/bin\/)?(ba|da|z)?sh$/.test(shell) && /^-l?c$/.test(flag)
  return (wrapped && script !== undefined && more.length === 0 ? script : line).trim()
}

/** The words of a line that runs one program and does nothing else. */
export const plainWords = (line: string): Words | undefined => {
  const { commands, plain } = split(line.trim())
  return plain ? commands[0] : undefined
}

/** `*` in a pattern stands for any text. */
const fits = (pattern: string, word: string) => {
  const [head = "", ...parts] = pattern.split("*")
  const tail = parts.pop()
  if (tail === undefined) return word === pattern
  let at = word.startsWith(head) ? head.length : -1
  for (const part of parts) {
    const found = at === -1 ? -1 : word.indexOf(part, at)
    at = found === -1 ? -1 : found + part.length
  }
  return at !== -1 && word.length - tail.length >= at && word.endsWith(tail)
}

/** Whether the line is just this command. A last word `*` stands for any further arguments. */
export const isCommand = (pattern: Words, line: string): boolean => {
  const words = plainWords(unwrap(line))
  if (words === undefined || /^\w+=/.test(words[0] ?? "")) return false
  const open = pattern.at(-1) === "*"
  const fixed = open ? pattern.slice(0, -1) : pattern
  const length = open ? words.length >= fixed.length : words.length === fixed.length
  return length && fixed.every((part, index) => fits(part, words[index] ?? ""))
}

const programName = (word: string) =>
  word
    .slice(Math.max(word.lastIndexOf("/"), word.lastIndexOf("\\")) + 1)
    .toLowerCase()
    .replace(/\.(exe|cmd|bat)$/, "")

const prefix = /^(\w+\+?=|(if|then|elif|else|while|until|do|[!{}])$)/
const shells = /^((ba|da|z|k|c|tc|fi|a)?sh|pwsh|powershell|cmd)$/
const launchers =
  /^(eval|exec|command|builtin|trap|coproc|function|time|env|sudo|doas|su|nohup|nice|ionice|setsid|stdbuf|timeout|flock|watch|xargs|parallel|find|busybox|chroot|ssh|npx|pnpx|bunx|uvx)$/
const maxDepth = 4
const maxLaunchedWords = 256

/** Every command that a line may start, those handed to a shell or a launcher included. */
const reachable = (line: string, depth: number): ReadonlyArray<Words> =>
  split(line).commands.flatMap((all) => {
    const start = all.findIndex((word) => !prefix.test(word))
    if (start === -1) return []
    const words = all.slice(start)
    const [program = "", ...args] = words
    if (!shells.test(programName(program)) && !launchers.test(programName(program))) return [words]
    if (depth === maxDepth || args.length > maxLaunchedWords) return [words, [unknown]]
    // A shell that is given no script runs whatever comes down its input.
    const fed = words.some(
      (word, at) => shells.test(programName(word)) && words.slice(at + 1).every((arg) => /^(-|\/dev\/)/.test(arg)),
    )
    const inner = args.flatMap((word, at) => (/[\s;&|`$]/.test(word) ? reachable(word, depth + 1) : [args.slice(at)]))
    return [words, ...inner, ...(fed ? [[unknown]] : [])]
  })

const isShortFlags = (word: string) => /^-[a-z]+$/i.test(word)

/**
 * Whether the line runs one of these commands anywhere: the same program, with the pattern's other words among its
 * arguments in that order, short flags in any. `maybe` when that depends on text which only the shell will know.
 */
export const runsCommand = (patterns: ReadonlyArray<Words>, line: string): "yes" | "maybe" | "no" => {
  let found: "maybe" | "no" = "no"
  for (const [program = "", ...args] of reachable(line, 0)) {
    if (program.includes(unknown)) found = "maybe"
    const expandsTo = programName(program).replace(/\?|\[[^[\]]+\]|\{[^{}]+\}/g, "*")
    for (const [name = "", ...parts] of patterns) {
      if (expandsTo.includes("*") && fits(expandsTo, programName(name))) found = "maybe"
      if (!fits(programName(name), programName(program))) continue
      const wanted = parts.filter((part) => part !== "*" && !isShortFlags(part))
      // `-rf`, `-fr` and `-r -f` are the same.
      const letters = args.filter(isShortFlags).join("")
      const flagged = parts
        .filter(isShortFlags)
        .every((flags) => flags.split("").every((flag) => letters.includes(flag)))
      const matched = args.reduce(
        (count, arg) => (count < wanted.length && fits(wanted[count] ?? "", arg) ? count + 1 : count),
        0,
      )
      if (flagged && matched === wanted.length) return "yes"
      if (args.some((arg) => arg.includes(unknown))) found = "maybe"
    }
  }
  return found
}
