/** The narrow reader of shell lines, for allowing them. It knows a small grammar, and gives up on anything else. */
import { keepNewest } from "../../queue/keepNewest.ts"

export interface Word {
  /** Without its quotes. */
  readonly text: string
  /** As it was written. */
  readonly source: string
  /** The shell replaces it: with the `names` of files that match or that it lists in braces, or with `other` text. */
  readonly expands: "names" | "other" | undefined
}

/** One program of a pipeline or a chain. */
export interface Part {
  /** What joins it to the part before. The first has `;`. */
  readonly after: ";" | "&&" | "||" | "|"
  /** The variables that are set in front of it. */
  readonly env: ReadonlyArray<readonly [name: string, value: string]>
  readonly words: ReadonlyArray<Word>
  /** The files that `<` feeds to it. */
  readonly inputs: ReadonlyArray<Word>
}

const maxParts = 64
const maxLength = 32 * 1024

// Inside double quotes, `$` is plain text at the end of a regular expression, and `$?` is only a number.
const doubleQuoted = /"(?:[^"\\$`]|\\[^]|\$(?=["| )]|\\\||\?(?![[:])))*"/
const posix = {
  word: new RegExp(`(?:[^\\s\\p{Cc}'"\\\\$\`;&|<>()]|\\\\.|'[^']*'|${doubleQuoted.source})+|\\$\\?`, "uy"),
  // An interactive zsh knows no comments, so one may hold no operator.
  blank: /(?:[ \t]|\\\n)+|(?<=^|[ \t\n])#[^\p{Cc};&|<>$`\\]*(?=\n|$)/uy,
  joint: /&&|\|\|?|[;\n]/y,
  discard: /(?:[12]?>&[12]|(?:[12]?>>?|&>|<) ?\/dev\/null)(?=[ \t\n;&|]|$)/y,
}
// Only what cmd, PowerShell and Git Bash all split in the same way, since a request does not say which will run it.
const windows = {
  word: /(?:[\p{L}\p{N}_./:=+*?~-]|(?<=\w)@|\\(?![&|"'])|"[\p{L}\p{N}_ ./:=+*?~@,#'\\-]*(?<!\\)"|'[\p{L}\p{N}_ ./:=+*?~\\-]*')+/uy,
  blank: /[ \t]+|\r?\n$/y,
  joint: /&&|\|\|?/y,
  discard: /2>&1(?=[ \t&|]|$)/y,
}

const pieces = /\\[^]|'[^']*'|"(?:[^"\\]|\\[^])*"/g

const unquote = (piece: string) =>
  piece.startsWith('"')
    ? piece.slice(1, -1).replace(/\\([$`"\\\n])/g, (_, char: string) => (char === "\n" ? "" : char))
    : piece.slice(1, piece.startsWith("'") ? -1 : undefined)

// Lists of plain names, as in `src/{a,b}.ts`, none of which can come out as an option or as nothing.
const listOfNames =
  /^(?=.*\{)(?:[\w./]|\*(?=[*./])|\{[\w.][\w./*-]*(?:,[\w.][\w./*-]*)+\})(?:[\w./*?-]|\{[\w./*-]*(?:,[\w./*-]*)+\})*$/
// Git's `@{u}` and `^{commit}` are no lists.
const revision = /^(?:[^{}]|(?<=[@^])\{[\w-]*\})*$/

const posixWord = (source: string): Word => {
  if (listOfNames.test(source)) return { text: source, source, expands: "names" }
  const bare = source.replace(pieces, (piece) => (piece.startsWith('"') && piece.includes("$?") ? "$" : "_"))
  // A status, a home folder, a list in braces, or zsh's `=program`.
  const other = /\$|(^|[=:])~|^=[^=]/.test(bare) || (/^[^{]*\{.*(,|\.\.)/.test(bare) && !revision.test(bare))
  const names = /[*?[]/.test(bare) && bare !== "["
  return { text: source.replace(pieces, unquote), source, expands: other ? "other" : names ? "names" : undefined }
}

const windowsWord = (source: string): Word => ({
  text: source.replace(/"[^"]*"|'[^']*'/g, (piece) => piece.slice(1, -1)),
  source,
  // There the program itself may expand a wildcard, quoted or not, and cmd keeps single quotes.
  expands: /['*?]|^~/.test(source) ? "other" : undefined,
})

const reserved = /^(if|then|elif|else|fi|for|while|until|do|done|case|esac|select|function|coproc|[!{}]|\[\[|\]\])$/

const read = (line: string, onWindows: boolean): ReadonlyArray<Part> | undefined => {
  const grammar = onWindows ? windows : posix
  let at = 0
  const take = (token: RegExp) => {
    token.lastIndex = at
    const [text] = token.exec(line) ?? []
    at += text?.length ?? 0
    return text
  }
  const takeWord = () => {
    const source = take(grammar.word)
    // A word that runs into anything else is part of something that we do not know, such as `3>file` or `a$B`.
    if (source === undefined || source.startsWith("#") || /[^ \t\r\n;&|]/.test(line.charAt(at))) return undefined
    return onWindows ? windowsWord(source) : posixWord(source)
  }
  const begin = (after: Part["after"]) => ({
    after,
    env: Array<readonly [string, string]>(),
    words: Array<Word>(),
    inputs: Array<Word>(),
  })
  const parts: Array<Part> = []
  let part = begin(";")
  let empty = true
  // dash reads `a &>/dev/null b` as `a &` and then `b`.
  let forked = false
  let mustEnd = false
  while (at < line.length) {
    if (take(grammar.blank) !== undefined) continue
    const joint = take(grammar.joint)
    if (joint === "\n" && empty) continue
    if (joint !== undefined) {
      if (part.words.length === 0 || parts.push(part) === maxParts) return undefined
      part = begin(joint === "&&" || joint === "||" || joint === "|" ? joint : ";")
      empty = true
      mustEnd = false
      continue
    }
    if (mustEnd) return undefined
    empty = false
    const discard = take(grammar.discard)
    if (discard?.startsWith("&")) forked = mustEnd = true
    if (discard?.startsWith("<") && part.after === "|") return undefined
    if (discard !== undefined) continue
    const fed = !onWindows && take(/< ?/y) !== undefined
    const word = takeWord()
    if (word === undefined) return undefined
    const name = part.words.length === 0 ? /^([A-Za-z_]\w*)=/.exec(word.source)?.[1] : undefined
    if (fed) part.inputs.push(word)
    else if (name === undefined) part.words.push(word)
    else if (onWindows || word.expands !== undefined) return undefined
    else part.env.push([name, word.text.slice(name.length + 1)])
  }
  if (part.words.length > 0) parts.push(part)
  else if (!empty || part.after !== ";") return undefined
  const isKnown = ({ words: [program], inputs }: Part) =>
    program !== undefined &&
    [program, ...inputs].every((word) => word.expands === undefined || /^~\/[\w./-]+$/.test(word.source)) &&
    !reserved.test(program.text) &&
    !/^\w+\+?=/.test(program.text) &&
    !(forked && program.text === "cd")
  return parts.length > 0 && parts.every(isKnown) ? parts : undefined
}

const timeoutHead =
  /^timeout( (--(foreground|preserve-status)|(-k ?|--kill-after=)[\d.]+[smhd]?|(-s ?|--signal=)[A-Z\d]+))* [\d.]+[smhd]?$/

/** The command that a `timeout` runs, if the words are one. */
export const timedIn = (words: ReadonlyArray<Word>): ReadonlyArray<Word> | undefined => {
  if (words[0]?.source !== "timeout") return undefined
  const sources = words.slice(0, 8).map(({ source }) => source)
  const start = sources.findIndex((_, at) => timeoutHead.test(sources.slice(0, at).join(" ")))
  // To `timeout`, `A=b` is a program's name.
  return /^[\w./][\w./-]*$/.test(sources[start] ?? "") ? words.slice(start) : undefined
}

const maxRecent = 16
/** A line is read for its request, for the grant, by each rule and for the witness. */
const recent = new Map<string, ReadonlyArray<Part> | undefined>()

const partsOf = (line: string, onWindows: boolean): ReadonlyArray<Part> | undefined => {
  if (line.length > maxLength || line.includes("\0")) return undefined
  if (onWindows) return read(line, true)
  if (!recent.has(line)) keepNewest(recent.set(line, read(line, false)), maxRecent)
  return recent.get(line)
}

/** The shells that the system provides, by name or by path. */
export const systemShell = /^(\/bin\/|\/usr\/bin\/)?(ba|da|z)?sh$/
const windowsShell =
  /^((pwsh|powershell)(\.exe)?( -no(profile|logo|ninteractive))* -c(ommand)?|cmd(\.exe)?( \/[ds])* \/c|(ba)?sh(\.exe)? -l?c)$/i

const scriptOf = (parts: ReadonlyArray<Part> | undefined, onWindows: boolean) => {
  const [part, ...more] = parts ?? []
  if (part === undefined || more.length + part.env.length + part.inputs.length > 0) return undefined
  const head = part.words.slice(0, -1).map(({ text }) => text)
  const script = part.words.at(-1)
  if (onWindows) return windowsShell.test(head.join(" ")) ? script?.text : undefined
  const [shell = "", flag = ""] = head
  const wraps = head.length === 2 && systemShell.test(shell) && /^-l?c$/.test(flag)
  return wraps && script?.expands === undefined && !/^[-+]/.test(script?.text ?? "") ? script?.text : undefined
}

/** The line inside `sh -c LINE`, when that is all there is to it; else the line itself. */
export const unwrap = (line: string): string => scriptOf(partsOf(line, false), false) ?? line

/**
 * The programs that a line runs, if it does nothing else: no substitution, variable, subshell or background job, and no
 * output to a file. A shell around the whole line is looked through.
 */
export const parse = (line: string, onWindows = false): ReadonlyArray<Part> | undefined => {
  const parts = partsOf(line, onWindows)
  const script = scriptOf(parts, onWindows)
  return script === undefined ? parts : partsOf(script, onWindows)
}
