/** Which words of a shell line may be files, read broadly, for rules that deny or ask. It is pure. */
import type { Kind } from "../model.ts"
import { commandsOf, maxDepth, prefix, programName } from "../shell.ts"
import { anyOf } from "./options.ts"
import {
  copies,
  handsOver,
  launches,
  mayLaunch,
  reads,
  removes,
  takesPattern,
  packageRunners,
  takesTasks,
  takesText,
  writes,
} from "./programs.ts"

type Words = ReadonlyArray<string>

export interface Name {
  readonly text: string
  readonly use: keyof typeof uses
  /** It is a file by its place in the line. Any other word is one only if the disk has it. */
  readonly certain: boolean
}

/** The names that one command is given. */
export interface Naming {
  readonly words: Words
  readonly names: ReadonlyArray<Name>
  /** Where it leads, if it is a `cd`. */
  readonly enters?: string | undefined
}

export const uses = {
  read: ["read"],
  write: ["edit"],
  rewrite: ["read", "edit"],
  remove: ["delete"],
  move: ["read", "move"],
} as const satisfies Record<string, ReadonlyArray<Kind>>

const gitWithoutFiles = /^git (check-ignore|branch|switch|merge|rebase|fetch|pull|push|remote)$/
const gitUses = new Map<string, Name["use"]>([
  ["git rm", "remove"],
  ["git clean", "remove"],
  ["git mv", "move"],
  ["git checkout", "write"],
  ["git restore", "write"],
])
/** With one of these, git leaves the files as they are. */
const gitSpares = anyOf("--cached --staged --dry-run -[dfx]*n[dfx]*")
const known = [takesText, takesPattern, takesTasks, reads, copies, writes, removes, /^git$/]

/** Options whose value is text, or what to leave out. */
const textOption = anyOf("--(message|title|body|grep|regexp|author|(extend-)?exclude(-dir)?|ignore(-pattern)?)")
const ownTextOption = new Map([
  ...["commit", "tag", "stash", "notes"].map((name) => [`git ${name}`, anyOf("-[a-z]*m")] as const),
  ["git checkout", anyOf("-[bB]")],
  ["git log", anyOf("-[SG]")],
  ["gh", anyOf("-[tb]")],
  ["tree", anyOf("-[IP]")],
  ["zip", anyOf("-x")],
])
const patternOption = anyOf("-[a-zA-Z]*e --regexp --expression")
const countOption = anyOf("-[ABCm]")
const findTest = anyOf("-i?(name|path|regex)")

const guess = (text: string, use: Name["use"] = "read"): Name => ({ text, use, certain: false })

/** A file can be part of a word: `--env-file=.env`, `-f.env`, `@.env`, `HEAD:.env`. */
const piecesOf = (word: string): Words => {
  if (/\s/.test(word) || /^(?!file:)[a-z]+:\/\//i.test(word)) return []
  return [...word.split(/[=@:]/), ...(/^-\w[./]/.test(word) ? [word.slice(2)] : [])].filter((it) => it !== word)
}

const namesIn = (program: string, args: Words, isFed: boolean): ReadonlyArray<Name> => {
  if (takesText.test(program)) return isFed ? args.map((it) => guess(it)) : []
  const isSubcommand = (arg: string, at: number) => !arg.startsWith("-") && !/^-[Cc]$/.test(args[at - 1] ?? "")
  const subcommandAt = program === "git" ? args.findIndex(isSubcommand) : -1
  const tool = subcommandAt === -1 ? program : `git ${args[subcommandAt]}`
  if (gitWithoutFiles.test(tool)) return []
  const hasPattern = takesPattern.test(program) || tool === "git grep"
  const onlyLists = program === "find" && !isFed && !args.some((it) => /^-(exec|ok|delete)/.test(it))
  const isText = (option: string) =>
    textOption.test(option) ||
    ownTextOption.get(tool)?.test(option) ||
    (hasPattern && !/^[jy]q$/.test(program) && (patternOption.test(option) || countOption.test(option))) ||
    (onlyLists && findTest.test(option))

  const names: Array<Name> = []
  let operands: Array<string> = []
  let ended = false
  for (let at = subcommandAt + 1; at < args.length; at++) {
    const arg = args[at]!
    const [option = "", ...value] = arg.split("=")
    if (ended || !arg.startsWith("-")) operands.push(arg)
    else if (arg === "--") ended = true
    else if (isText(option) || (program === "find" && /^-(not|!)$/.test(args[at - 1] ?? "") && findTest.test(arg)))
      at += value.length === 0 ? 1 : 0
    else if (/^--output$/.test(option) || (option === "-o" && /^(curl|sort)$/.test(program)))
      names.push({ text: value.join("=") || (args[++at] ?? ""), use: "write", certain: true })
    else names.push(...piecesOf(arg).map((it) => guess(it)))
  }

  const givesPattern = (arg: string) =>
    /^(-f|--file|--from-file)(=|$)/.test(arg) || (!/^[jy]q$/.test(program) && patternOption.test(arg.split("=")[0]!))
  if (hasPattern && !args.some(givesPattern)) operands = operands.slice(1)
  const inPlace = args.some(
    (it) =>
      /^--(write|fix|in-place)\b/.test(it) ||
      (/^(sed|perl|yq|clang-format)$/.test(program) && /^-[a-zA-Z]{0,2}i/.test(it)) ||
      (it === "-w" && [program, ...args].some((word) => /^(prettier|\w*fmt|goimports)$/.test(word))),
  )
  // `npm test` is not about the folder `test`, but what follows an option to rewrite is a file.
  const rewritten = inPlace ? args.slice(args.findIndex((it) => it.startsWith("--"))) : []
  if (takesTasks.test(program)) operands = operands.filter((it) => !/^[\w:-]+$/.test(it) || rewritten.includes(it))
  // A bare word after `git checkout` is most likely a branch.
  const isBranch = tool === "git checkout" && !ended && operands.every((it) => /^[\w-]+$/.test(it))
  const spares = isBranch || (args.some((it) => gitSpares.test(it)) && !args.includes("--worktree"))
  const byGit = spares ? undefined : gitUses.get(tool)
  const guessed = byGit ?? (inPlace || program === "patch" ? "rewrite" : "read")
  const useAt = (at: number): Name["use"] | undefined => {
    if (removes.test(program)) return "remove"
    if (writes.test(program)) return "write"
    if (!copies.test(program)) return reads.test(program) ? "read" : undefined
    const isTarget = at === operands.length - 1 && !args.some((it) => /^(-t|--target-directory)/.test(it))
    return isTarget ? "write" : program === "mv" ? "move" : "read"
  }
  return names.concat(
    operands.flatMap((text, at): ReadonlyArray<Name> => {
      const use = useAt(at)
      if (use !== undefined) return [{ text, use, certain: true }]
      if (program === "dd" && text.startsWith("of=")) return [{ text: text.slice(3), use: "write", certain: true }]
      return [text, ...piecesOf(text)].map((it) => guess(it, guessed))
    }),
  )
}

const namingsOf = (all: Words, isFed: boolean, depth: number): ReadonlyArray<Naming> => {
  const start = all.findIndex((word) => !prefix.test(word))
  const words = start === -1 ? [] : all.slice(start)
  const [first = "", ...args] = words
  const program = programName(first)
  const variables = all.slice(0, all.length - words.length).flatMap(piecesOf)
  const own = [...variables, ...(first.includes("/") ? [first] : [])].map((it) => guess(it))
  const isKnown = (word: string) => !/\s/.test(word) && known.some((kind) => kind.test(programName(word)))
  const handsOn =
    packageRunners.test(program) ||
    (mayLaunch(program, args) && args.some((it, at) => handsOver(args, at - 1) && isKnown(it)))
  if (!(launches(program) || handsOn) || depth >= maxDepth) {
    const enters = /^(cd|pushd)$/.test(program) ? args.find((it) => !it.startsWith("-")) : undefined
    const folder = program === "git" && args[0] === "-C" ? args[1] : undefined
    const names = namesIn(program, args, isFed)
    const below = folder === undefined ? [] : names.map((it) => ({ ...it, text: `${folder}/${it.text}` }))
    return [{ words, names: [...own, ...names, ...below], enters }]
  }
  const found = args.findIndex(isKnown)
  const [before, launched] = found === -1 ? [args, []] : [args.slice(0, found), args.slice(found)]
  // Before a `-c`, a word with spaces is only an argument.
  const flag = before.findIndex((it) => /^[-/]\w*c(ommand)?$/i.test(it))
  const scripts = /^(eval|watch|trap)$/.test(program) ? before : flag === -1 ? [] : before.slice(flag)
  return [
    { words, names: [...own, ...namesIn(program, before, isFed)] },
    ...scripts.filter((it) => /[\s<>]/.test(it)).flatMap((line) => namingsIn(line, depth + 1)),
    ...(launched.length > 0 ? namingsOf(launched, isFed, depth + 1) : []),
  ]
}

/** Stands for a file that `find` or `xargs` fills in. */
export const filledIn = "{}"

/** A change to whatever a search finds is one inside the folders that it starts from. */
const changesInside = (namings: ReadonlyArray<Naming>, searching: ReadonlyArray<Naming>): ReadonlyArray<Naming> => {
  const done = new Set(
    namings.flatMap(({ words, names }) => [
      ...(words[0] === "find" && words.includes("-delete") ? (["remove"] as const) : []),
      ...names.flatMap(({ text, use }) => (text === filledIn && use !== "read" ? [use] : [])),
    ]),
  )
  return (done.size === 0 ? [] : searching).map(({ words, names }) => {
    const end = words.findIndex((it) => it.startsWith("-"))
    const starts = words[0] === "find" ? words.slice(1, end === -1 ? undefined : end) : names.map(({ text }) => text)
    return {
      words,
      names: starts.flatMap((it) => Array.from(done, (use) => ({ text: `${it}/${filledIn}`, use, certain: true }))),
    }
  })
}

const searches = anyOf("find ls echo git [ef]?grep rg")

/** In the order in which the commands run. */
export const namingsIn = (line: string, depth = 0): ReadonlyArray<Naming> => {
  const commands = commandsOf(line)
  // What one command prints can be the arguments of another.
  const isFed = commands.some(({ words }) => words.some((it) => /^(xargs|parallel)$/.test(it)))
  let before: ReadonlyArray<Naming> = []
  return commands.flatMap(({ words, opens }) => {
    const isXargs = words[0] === "xargs"
    const namings = namingsOf(isXargs && !words.includes(filledIn) ? [...words, filledIn] : words, isFed, depth)
    const own = namings.slice(0, 1).filter(({ words: [program = ""] }) => searches.test(program))
    const inside = changesInside(namings, isXargs ? before : own)
    if (own.length > 0 || isXargs) before = own
    return [
      { words, names: opens.map(({ word, to }) => ({ text: word, use: to, certain: true })) },
      ...namings,
      ...inside,
    ]
  })
}
