/** What everyday programs do with their arguments, for the broad readers of shell lines. */
import { anyOf } from "./options.ts"

type Words = ReadonlyArray<string>

export const shells = anyOf("(ba|da|z|k|c|tc|fi|a)?sh pwsh powershell cmd")
const launchers =
  anyOf(`eval exec command builtin trap coproc function time env sudo doas su nohup nice ionice setsid stdbuf
  timeout flock watch xargs parallel find busybox chroot ssh start call wsl iex invoke-expression
  start-process corepack concurrently cross-env xvfb-run strace valgrind`)

export const takesText = anyOf("echo printf tr basename dirname which write-host write-output")
export const takesPattern = anyOf("[ef]?grep rg ag sed g?awk jq yq")
export const takesTasks = anyOf(
  "npm pnpm yarn bun deno make just cargo go gradlew? mvn docker kubectl helm gh pip3? uv",
)
export const reads = anyOf(String.raw`cat head tail less more nl wc sort cmp diff base64 xxd od strings source \.`)
export const copies = anyOf("cp mv ln install")
export const writes = anyOf("tee touch mkdir truncate chmod chown")
export const removes = anyOf("rm rmdir unlink shred")
const explains = anyOf("man tldr help type whatis whereis command ls cd")
const testsCode = anyOf("vitest jest mocha pytest playwright cypress")
const startsNothing = [takesText, takesPattern, reads, copies, writes, removes, explains, testsCode]

/** Whether a program runs a command that it is given. */
export const launches = (name: string): boolean => shells.test(name) || launchers.test(name)

/** Subcommands that hand their arguments to no other, unlike `git submodule foreach` or `npm exec`. */
const finalSubcommands = new Map([
  [
    "git",
    anyOf(`add blame branch checkout cherry-pick commit diff fetch grep help log merge mv notes pull push reflog remote reset
      restore rev-parse revert rm show stash status switch tag worktree`),
  ],
  ["npm", anyOf("help info install ls run search test uninstall view")],
  ["gh", anyOf("api issue pr release repo run search workflow")],
  ["cargo", anyOf("add build check help search test")],
])

/** The subcommand, where it is certain that all after it are only its arguments. */
export const finalSubcommand = (program: string, args: Words): string | undefined => {
  let at = 0
  for (let isOption = program === "git"; isOption;) {
    const arg = args[at] ?? ""
    if (/^(-[Cc]|--git-dir|--work-tree)$/.test(arg)) at += 2
    else if (/^(-P|--no-pager|--no-optional-locks|--(git-dir|work-tree)=.*)$/.test(arg)) at++
    else isOption = false
  }
  const isPlain = args.slice(0, at).every((arg) => !/[\0*?[{]/.test(arg))
  return isPlain && finalSubcommands.get(program)?.test(args[at] ?? "") ? args[at] : undefined
}

/** Every package manager and vault has a way to run a command, so only a program that is known to have none is cleared. */
export const mayLaunch = (name: string, args: Words): boolean =>
  !startsNothing.some((kind) => kind.test(name)) && finalSubcommand(name, args) === undefined

const handover = anyOf("exec run dlx foreach -- -[cxX] --(exec|exec-batch|command|run|call)")

/** Whether such a program takes a command after this argument, as in `uv run` or `fd -x`. */
export const handsOver = (args: Words, at: number): boolean =>
  handover.test(args[at] ?? "") || (at === 0 && args[0] === "x")

export const packageRunners = anyOf("npx pnpx bunx uvx")
const packageManagers = anyOf("pnpm yarn bun")
const takesNoValue = anyOf("-[yqrs] --(yes|quiet|no|no-install|recursive|silent|bun|parallel|stream) -.*=.*")
/** A package manager's own commands that are also the names of programs. */
const ownCommands = anyOf("rm ls ln link unlink install env patch test exec run dlx x init info")

/** Where the program may stand that `npx`, `pnpm` or the like is to start. An option that we do not know may have a value. */
export const packagesIn = (name: string, args: Words): ReadonlyArray<number> => {
  const isManager = packageManagers.test(name)
  if (!isManager && !packageRunners.test(name)) return []
  const places: Array<number> = []
  for (const [at, arg] of args.entries()) {
    const before = args[at - 1] ?? ""
    if (arg.startsWith("-") || (isManager && (arg === "workspace" || before === "workspace"))) continue
    if (!(isManager && (ownCommands.test(arg) || /^(-[CF]|--(filter|dir|cwd))$/.test(before)))) places.push(at)
    if (!before.startsWith("-") || takesNoValue.test(before)) break
  }
  return places
}

/** A package as the program that it has: `npm:tool@2` and `tool==2` are `tool`. */
export const withoutVersion = (word: string): string => word.replace(/^npm:|(?<=\w)(@|==)[\w.^~*-]+$/g, "")
