/** The git commands that only look. */
import { anyOf, type Arguments, has, type Options, readArguments } from "./options.ts"
import type { Word } from "./parse.ts"

/** What a git command shows. */
export interface GitSight {
  /** Where `-C` moves it. */
  readonly folder: string
  /** `names` stands for all that is not in a file: names, counts and commit messages. */
  readonly shows: "names" | "contents" | "config"
  /** Revisions or paths, which only the disk tells apart. */
  readonly operands: ReadonlyArray<string>
  readonly pathspecs: ReadonlyArray<string>
  /** It may show files that its paths do not name. */
  readonly strays: boolean
}

const summaries = String.raw`--stat(=[\d,]+)? --(num|short)stat --name-(only|status) --summary --raw -s --no-patch --quiet`
const patches = String.raw`-[pu] --patch -U\d+ --unified=\d+ -W --function-context --check --word-diff(=\w+)? --color-words
  -[SG].+`
const comparing = String.raw`${summaries} ${patches} --cached --staged --merge-base --exit-code -[wbzR] -M\d*%? --minimal
  --patience --histogram --no-(color|ext-diff|textconv|renames|prefix) --color(=\w+)? --find-renames --diff-filter=\w+
  --ignore-(all-space|space-change|space-at-eol|blank-lines|cr-at-eol) --relative`
const walking = String.raw`-\d+ -n\d+ -i --(max-count|skip)=\d+ --(since|until|after|before|author|committer|grep|date)=.*
  --(format|pretty)(=.*)? --oneline --graph --(no-)?decorate(=\w+)? --all --branches --tags --remotes --(no-)?merges
  --first-parent --reverse --abbrev-commit --abbrev=\d+ --left-right --cherry-pick --(topo|date)-order --follow --parents`
const walkingValued = "-n --(max-count|since|until|after|before|author|committer|grep)"
const listing = String.raw`--list --(no-)?(merged|contains)(=.*)? --points-at(=.*)? --(sort|format)=.* --no-color`

const isSummary = anyOf(summaries)
const isPatch = anyOf(`${patches} -[sbz]*v[sbvz]* --verbose`)

interface Subcommand extends Options {
  readonly shows?: (given: Arguments) => GitSight["shows"] | undefined
}

const subcommand = (flags: string, shows?: Subcommand["shows"], valued?: string): Subcommand => ({
  flags: anyOf(flags),
  anywhere: true,
  ...(valued !== undefined && { valued: anyOf(valued) }),
  ...(shows && { shows }),
})

/** An object's id or `rev:path` may be a file or a folder, which is shown whatever paths follow. */
const mayBeContent = ({ text }: Word) => /:|(^|\.\.|-g|\^)[\da-f]{4,}($|[.^~@])/i.test(text)

const ifPatch = (given: Arguments) => (has(given, isPatch) ? "contents" : "names")
const unlessSummary = (given: Arguments) => (has(given, isSummary) ? ifPatch(given) : "contents")
const bare = ({ operands, rest }: Arguments) => operands.length + rest.length === 0
// With a name and none of these, `git branch` and `git tag` make one.
const ifListing = (given: Arguments) =>
  bare(given) || has(given, /^(-l$|--list|--(no-)?(merged|contains)|--points-at)/) ? "names" : undefined

// The user's own config is read too, and other sections of it can hold tokens.
const plainSetting = /^(user|core|init|branch|remote|pull|push|fetch|merge|rebase|diff|commit|color)\.[\w./-]+$/i

/** With a value after the key, or with a word such as `edit` for it, `git config` writes. */
const ifGetting = (given: Arguments) => {
  const gets = has(given, /^--get/)
  const words = [...given.operands, ...given.rest].map(({ text }) => text)
  const [key = "", ...more] = !gets && words[0] === "get" ? words.slice(1) : words
  if (more.length > 0 || !(plainSetting.test(key) || (gets && /^\w+$/.test(key)))) return undefined
  return /^(remote|branch)\./i.test(key) ? "config" : "names"
}

const subcommands = new Map<string, Subcommand>(
  Object.entries({
    status: subcommand(
      String.raw`-[sbvz]+ -[sb]*u(no|normal|all)? --(short|branch|long|verbose|ignored|show-stash|no-renames)
        --porcelain(=v?[12])? --untracked-files(=\w+)?`,
      ifPatch,
    ),
    diff: subcommand(comparing, unlessSummary, "-[SG]"),
    log: subcommand(`${comparing} ${walking}`, ifPatch, `-[SG] ${walkingValued}`),
    show: subcommand(
      `${comparing} ${walking}`,
      (given) => (given.operands.some(mayBeContent) ? "contents" : unlessSummary(given)),
      walkingValued,
    ),
    blame: subcommand(String.raw`-[wsel]+ -L[\d,+]+ --(line-)?porcelain --date=.*`, () => "contents", "-L"),
    grep: subcommand(
      String.raw`-[nilLcwvhHIEFPoq]+ -[ABC]\d+ --(cached|line-number|ignore-case|name-only|count|no-color)`,
      () => "contents",
      "-[eABC]",
    ),
    shortlog: subcommand(`-[sne]+ ${walking}`, undefined, walkingValued.replace("-n ", "")),
    "rev-list": subcommand(`--count ${walking}`, undefined, walkingValued),
    "rev-parse": subcommand(
      String.raw`-q --(verify|quiet|abbrev-ref|symbolic-full-name|git-dir|is-inside-work-tree) --short(=\d+)?
        --show-(toplevel|prefix|cdup)`,
    ),
    "merge-base": subcommand("--(all|is-ancestor|fork-point)"),
    describe: subcommand(String.raw`--(tags|always|all|long|exact-match) --abbrev=\d+`),
    "ls-files": subcommand("-[cdmoisuz]+ --(cached|deleted|modified|others|ignored|stage|exclude-standard|full-name)"),
    "ls-tree": subcommand("-[rdtlz]+ --(name-only|long|full-name)"),
    branch: subcommand(`-[arv]+ --(all|remotes|verbose|show-current) ${listing}`, ifListing),
    tag: subcommand(String.raw`-l -n\d* ${listing}`, ifListing),
    remote: subcommand("-v --verbose", (given) => (bare(given) ? "config" : undefined)),
    config: { ...subcommand("--(get|get-all|local|bool|int|show-origin|show-scope)", ifGetting), anywhere: false },
    stash: subcommand("", ({ operands, rest }) =>
      operands[0]?.text === "list" && operands.length + rest.length === 1 ? "names" : undefined,
    ),
  }),
)

/** What git shows when it is given these arguments, if it is certain to do nothing else. */
export const gitSight = (args: ReadonlyArray<Word>): GitSight | undefined => {
  if (args.some(({ expands, text }) => expands !== undefined || text.includes("%G"))) return undefined
  let at = 0
  let folder: string | undefined
  for (; ; at++) {
    const text = args[at]?.text ?? ""
    if (text === "-C" && folder === undefined) folder = args[++at]?.text
    else if (!/^(--no-pager|-P|--no-optional-locks)$/.test(text)) break
  }
  const name = args[at]?.text ?? ""
  const known = subcommands.get(name)
  const given = known && readArguments(known, args.slice(at + 1))
  const shows = given && (known?.shows ? known.shows(given) : "names")
  if (given === undefined || shows === undefined) return undefined
  const operands = name === "grep" && !has(given, /^-e=/) ? given.operands.slice(1) : given.operands
  return {
    folder: folder || ".",
    shows,
    operands: operands.map(({ text }) => text),
    pathspecs: given.rest.map(({ text }) => text),
    // `git grep -- a` takes `a` for its pattern, and `git status -v` shows all that is staged.
    strays:
      operands.some(mayBeContent) ||
      has(given, /^--follow$/) ||
      name === "status" ||
      (name === "grep" && given.operands.length === 0),
  }
}
