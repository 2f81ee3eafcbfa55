/** The command lines that cannot be blamed for a changed file. That does not say that they may be allowed. */
import { commandsOf, toLine } from "../shell.ts"
import { onlyLooks } from "./looking.ts"
import { anyOf } from "./options.ts"

/** No option makes these write, so it does not matter what the shell or `xargs` fills in. */
const neverWrites = anyOf(
  "cat head tail wc ls grep echo date sleep ps pgrep whoami id uname hostname df free uptime nproc printenv",
)
const onlyTells =
  /^(env|[\w.-]+ --(version|help)|(node|p?npm|yarn|bun) -v|p?npm (ls|list|view|why|outdated)( .*)?|git -C \S+ status( -\S+)*)$/

const isHarmless = (words: ReadonlyArray<string>) => {
  const [program = ""] = words[0] === "xargs" ? words.slice(1).filter((it) => !/^-[0r]$/.test(it)) : words
  // A pattern of `find` has been quoted, or else it names files that exist.
  const expands = words.some((it, at) => /[\0*?[]/.test(it) && !/^-i?(name|path)$/.test(words[at - 1] ?? ""))
  return neverWrites.test(program) || onlyTells.test(words.join(" ")) || (!expands && onlyLooks(toLine(words)))
}

export const changesNothing = (line: string): boolean =>
  onlyLooks(line) ||
  commandsOf(line).every(
    ({ words, opens }) => isHarmless(words) && opens.every(({ word, to }) => to === "read" || word === "/dev/null"),
  )
