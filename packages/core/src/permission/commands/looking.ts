/** The programs that only look, and what they look at. An option that is not listed here makes a command like any other. */
import { type GitSight, gitSight } from "./git.ts"
import { anyOf, type Arguments, has, readArguments } from "./options.ts"
import { parse, type Part, timedIn, type Word } from "./parse.ts"
import type { Extent } from "./searches.ts"
import { isInert } from "./variables.ts"

/** What a command looks at. */
export interface Sight {
  /** Files that it opens, and folders whose names it lists. */
  readonly reads?: ReadonlyArray<Word>
  /** Given a folder, it would follow the links in it. */
  readonly filesOnly?: boolean
  /** Files and folders that it reads to any depth, without following links. */
  readonly searches?: ReadonlyArray<Word>
  /** Present if a search takes in hidden files. */
  readonly hidden?: Extent | undefined
  /** A search leaves out what git ignores. */
  readonly ignores?: boolean
  readonly git?: GitSight
}

type Reader = (args: ReadonlyArray<Word>, piped: boolean) => Sight | undefined

const here: Word = { text: ".", source: ".", expands: undefined }
const isLiteral = (word: Word | undefined): word is Word => word !== undefined && word.expands === undefined
const orHere = (words: ReadonlyArray<Word>) => (words.length > 0 ? words : [here])
const valuesOf = ({ flags }: Arguments, flag: RegExp) => flags.flatMap((it) => flag.exec(it)?.groups?.value ?? [])

const program = (
  options: { readonly flags?: string; readonly valued?: string; readonly anywhere?: boolean },
  sight: (operands: ReadonlyArray<Word>, given: Arguments, piped: boolean) => Sight | undefined,
): Reader => {
  const known = { ...options, flags: anyOf(options.flags ?? ""), valued: anyOf(options.valued ?? "") }
  return (args, piped) => {
    const given = readArguments(known, args)
    return given && sight([...given.operands, ...given.rest], given, piped)
  }
}

const files = (reads: ReadonlyArray<Word>): Sight => ({ reads })
const folders = (words: ReadonlyArray<Word>): Sight => ({ reads: orHere(words) })
const nothing = (words: ReadonlyArray<Word>) => (words.every(isLiteral) ? {} : undefined)

/** The operands after the one that is a pattern or a script, unless an option gave that. */
const afterPattern = (operands: ReadonlyArray<Word>, given: Arguments) =>
  has(given, /^(-[a-zA-Z]*e|--regexp)=/) ? operands : isLiteral(operands[0]) ? operands.slice(1) : undefined

const searching = String.raw`--(line-number|ignore-case|invert-match|word-regexp|line-regexp|fixed-strings|only-matching)
  --(count|quiet|text|files-with-matches|files-without-match|with-filename|no-filename|no-messages|null)
  --(context|after-context|before-context|max-count)=\d+ --color=\w+ --regexp=.*`

const grep = program(
  {
    flags: String.raw`-[EFGPHhiIlLnoqrsvwxcab]+ -[EFiInrw]*[ABCm]\d+ ${searching} --color --recursive
      --(extended|perl)-regexp --(include|exclude|exclude-dir)=.* --binary-files=[a-z-]+`,
    valued: "-[EFiInrvw]*[ABCme] --(include|exclude|exclude-dir)",
    anywhere: true,
  },
  (operands, given) => {
    const paths = afterPattern(operands, given)
    if (paths === undefined || !has(given, /^(-[a-zA-Z]*r|--recursive)/)) return paths && files(paths)
    // Beside `--exclude`, an `--include` may leave everything else in.
    const only = has(given, /^--exclude=/) ? [] : valuesOf(given, /^--include=(?<value>.*)/)
    const without = has(given, /^--include=/) ? [] : valuesOf(given, /^--exclude=(?<value>.*)/)
    return { searches: orHere(paths), hidden: { only, without, skips: valuesOf(given, /^--exclude-dir=(?<value>.*)/) } }
  },
)

const ripgrep = program(
  {
    flags: String.raw`-[FHIPNSUailnoqsuvwxc0]+ -[FSinw]*[ABCm]\d+ -[tT]\w+ ${searching} --(glob|type|type-not|sort)=.*
      --(files|hidden|no-ignore|no-ignore-vcs|heading|no-heading|smart-case|case-sensitive|multiline|pcre2|json|column)
      --(vimgrep|stats|trim|count-matches|no-line-number|no-config) --max-(depth|columns)=\d+`,
    valued: "-[FSinw]*[ABCMmegtT] --(glob|type|type-not|sort|color|context|max-count|max-depth|max-columns)",
    anywhere: true,
  },
  (operands, given, piped) => {
    if (has(given, /^--files$/)) return folders(operands)
    const paths = afterPattern(operands, given)
    if (paths === undefined || (piped && paths.length === 0)) return paths && {}
    // A glob brings in the hidden files that it matches.
    const globs = valuesOf(given, /^(-[FSinw]*g|--glob)=(?<value>.*)/)
    const only = globs.filter((glob) => !glob.startsWith("!"))
    const skips = globs.flatMap((glob) => (only.length === 0 ? [glob.slice(1).replace(/\/(\*\*)?$/, "")] : []))
    const hidden = only.length > 0 || has(given, /^(--hidden$|-[a-zA-Z]*u)/)
    return {
      searches: orHere(paths),
      hidden: hidden ? { only, skips } : undefined,
      ignores: !has(given, /^--no-ignore/),
    }
  },
)

// Printing lines and replacing text. `w`, `r` and `e` write, read and run, and a bracket can hide the closing `/`.
const sedText = String.raw`(?:[^/\\\[\n]|\\[^\nc]|\[\^?[\w .-]+\])*`
const sedAddress = String.raw`(?:\d+|\$|/${sedText}/)`
const sedCommand = String.raw`(?:${sedAddress}(?:,(?:${sedAddress}|\+\d+))?)?(?:[pdq=]|s/${sedText}/${sedText}/[gp]*)`
const sedScript = new RegExp(`^${sedCommand}(?:; ?${sedCommand})*;?$`)

const sed = program({ flags: "-[nEr]+ --quiet", valued: "-[nEr]*e" }, (operands, given) => {
  const scripts = has(given, /^-[nEr]*e=/) ? valuesOf(given, /^-[nEr]*e=(?<value>[^]*)/) : [operands[0]?.text ?? ""]
  const paths = afterPattern(operands, given)
  return paths && scripts.every((script) => sedScript.test(script)) ? files(paths) : undefined
})

const findFlag = anyOf(
  String.raw`[!()] -(a|o|and|or|not|print0?|prune|empty|executable|readable|ls|quit|xdev|true|false)`,
)
const findValued = anyOf("-(i?name|i?path|i?regex|type|m(ax|in)depth|size|[mac](time|min)|perm|printf)")

const find: Reader = (args) => {
  const start = args.findIndex(({ text }) => /^[-!(),]/.test(text))
  const [paths, tests] = start === -1 ? [args, []] : [args.slice(0, start), args.slice(start)]
  if (!tests.every(isLiteral) || paths.some(({ expands }) => expands === "other")) return undefined
  const queue = tests.values()
  for (const { text } of queue) if (findValued.test(text) ? queue.next().done : !findFlag.test(text)) return undefined
  return folders(paths)
}

// Other forms of `test` and `printf` evaluate their arguments or set variables.
const test: Reader = ([flag, path, ...more]) =>
  isLiteral(flag) && /^-[defrsxL]$/.test(flag.text) && isLiteral(path) && more.length === 0 ? files([path]) : undefined
const printf: Reader = (args) =>
  /^(?!-)([^%\\]|\\[nt]|%[s%])*$/.test(args[0]?.text ?? "-") ? nothing(args) : undefined

// These read the environment, or load a file of definitions.
const jqBeyond = /(?<![\w.])(env|ENV|import|include|modulemeta)\b/

const jq = program(
  {
    flags: String.raw`-[acCejMnrRsS]+ --(raw-output|raw-input|compact-output|sort-keys|slurp|null-input|exit-status|tab)`,
    valued: "--indent",
    anywhere: true,
  },
  ([filter, ...paths]) => (filter?.expands || jqBeyond.test(filter?.text ?? "") ? undefined : files(paths)),
)

const programs = (words: ReadonlyArray<Word>) =>
  words.some(({ text }) => text.includes("/")) ? undefined : nothing(words)

const ends = program({ flags: String.raw`-\d+ -[nc][-+]?\d+ -[qv] --(lines|bytes)=[-+]?\d+`, valued: "-[nc]" }, files)

const readers = new Map<string, Reader>(
  Object.entries({
    cat: program({ flags: "-[AbeEnstTuv]+ --number" }, files),
    head: ends,
    tail: ends,
    nl: program({ flags: String.raw`-b[atn] -[wv]\d+ -n(ln|rn|rz)`, valued: "-[bwsv]" }, files),
    wc: program({ flags: "-[clmwL]+ --(lines|words|bytes|chars)" }, files),
    cut: program({ flags: String.raw`-s -d. -[bcf][\d,-]+`, valued: "-[bcdf]" }, files),
    sort: program({ flags: String.raw`-[bdfghnrsuV]+ -t. -k[\d,.bfghnrV]+`, valued: "-[kt]" }, files),
    // A second operand is the file that it writes.
    uniq: program({ flags: "-[cdiu]+" }, (words) => (words.length < 2 ? nothing(words) && files(words) : undefined)),
    tr: program({ flags: "-[cds]+" }, nothing),
    cmp: program({ flags: "-[ls]" }, files),
    diff: program({ flags: String.raw`-[uqbwBiy]+ -U\d+ --(brief|unified)` }, (reads) => ({ reads, filesOnly: true })),
    stat: program({ flags: "--format=.*", valued: "-c" }, files),
    file: program({ flags: "-[bi]+ --(brief|mime|mime-type)" }, files),
    realpath: program({}, files),
    readlink: program({ flags: "-f" }, files),
    ls: program(
      {
        flags: String.raw`-[1AaBCcdFfGghiklmnopRrSstUuvXx]+ --(all|almost-all|group-directories-first) --color(=\w+)?`,
      },
      folders,
    ),
    tree: program(
      { flags: "-[adfFhisC]+ --(dirsfirst|noreport|gitignore|prune)", valued: "-[LIP]", anywhere: true },
      folders,
    ),
    du: program({ flags: String.raw`-[achkms]+ -d\d+ --max-depth=\d+`, valued: "-d" }, folders),
    find,
    grep,
    rg: ripgrep,
    sed,
    jq,
    git: (args) => {
      const git = gitSight(args)
      return git && { git }
    },
    cd: (args) => (args.length === 1 && isLiteral(args[0]) && /^[^-+]/.test(args[0].text) ? files(args) : undefined),
    pwd: program({ flags: "-[LP]" }, nothing),
    echo: (args) => (args.some(({ expands, source }) => expands && /[*[]|(?<!\$)\?/.test(source)) ? undefined : {}),
    printf,
    test,
    "[": (args, piped) => (args.at(-1)?.text === "]" ? test(args.slice(0, -1), piped) : undefined),
    true: nothing,
    false: nothing,
    which: program({ flags: "-a" }, programs),
    command: program({ flags: "-[vV]" }, (words, given) => (given.flags.length > 0 ? programs(words) : undefined)),
    basename: program({}, nothing),
    dirname: program({}, nothing),
  } satisfies Record<string, Reader>),
)

/** What a part looks at, if that is all it does. A wildcard in it must still be checked for names that start with `-`. */
export const sightOf = ({ words, env, after, inputs }: Part): Sight | undefined => {
  const [name, ...args] = timedIn(words) ?? words
  return env.every(([variable, value]) => isInert(variable, value))
    ? readers.get(name?.text ?? "")?.(args, after === "|" && inputs.length === 0)
    : undefined
}

/**
 * Whether a POSIX shell line only looks, so that by its own words it changes no file. This does not say that it may be
 * allowed, which also depends on what it reads and on the config of the repository that git finds.
 */
export const onlyLooks = (line: string): boolean =>
  parse(line)?.every(
    (part) =>
      sightOf(part) !== undefined &&
      // A file's name can be an option, and these have options that write or run something.
      !(
        /^(sort|sed|rg|find|tree|file|diff)$/.test((timedIn(part.words) ?? part.words)[0]?.text ?? "") &&
        part.words.some(({ text, expands }) => expands === "names" && /^[*?[]/.test(text))
      ),
  ) ?? false
