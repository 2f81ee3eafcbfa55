// @effect-diagnostics experimentalApiUsage:off
import * as Config from "effect/Config"
import * as Effect from "effect/Effect"
import * as Glob from "effect/Glob"
import * as Path from "effect/Path"
import { nameFrom } from "./names.ts"
import { type Repository, textOf } from "./repository.ts"

/** A line of an ignore file, anchored at the folder in hand. */
interface Rule {
  readonly negated: boolean
  readonly parts: ReadonlyArray<string>
  readonly foldersOnly: boolean
}

// Left out even of a plain folder, which has no ignore file to say so.
const always = ["node_modules/", ".venv/", "__pycache__/", ".hg/", ".svn/", ".jj/"]

const parse = (text = ""): Array<Rule> =>
  text
    .replace(/^\ufeff/, "")
    .split("\n")
    .map((line) => line.replace(/\r$/, "").replace(/(?<![\\ ]) +$/, ""))
    .filter((line) => line !== "" && !line.startsWith("#"))
    .map((line) => {
      const pattern = line.replace(/^!/, "").replace(/\/$/, "")
      const parts = pattern.includes("/") ? pattern.replace(/^\//, "").split("/") : ["**", pattern]
      return { negated: line.startsWith("!"), parts, foldersOnly: line.endsWith("/") }
    })

const print = ({ negated, parts, foldersOnly }: Rule) =>
  `${negated ? "!" : ""}/${parts.join("/")}${foldersOnly ? "/" : ""}`

/** What is left of a rule inside a subfolder. No parts are left of one that matches the subfolder itself. */
const descend = (rule: Rule, name: string): Array<Rule> => {
  const [first, ...parts] = rule.parts
  if (first === undefined) return []
  if (first === "**") return [rule, ...(parts.length === 0 ? [{ ...rule, parts }] : descend({ ...rule, parts }, name))]
  return Glob.match(Glob.make(first.replace(/[{}]/g, "\\$&"), { dot: true }), name) ? [{ ...rule, parts }] : []
}

/** The user's rules for all their checkouts, which cover such things as an editor's folder. */
const personalRules = Effect.fnUntraced(function* (home: string | undefined) {
  if (home === undefined) return []
  const configHome = yield* Effect.orElseSucceed(Config.NonEmptyString("XDG_CONFIG_HOME"), () => `${home}/.config`)
  const configs = yield* Effect.forEach([`${home}/.gitconfig`, `${configHome}/git/config`], textOf, { concurrency: 2 })
  const named = /^\s*excludesfile\s*=\s*"?([^"#;\r\n]+)/im.exec(configs.join("\n"))?.[1]
  return parse(yield* textOf(named?.trim().replace(/^~/, () => home) ?? `${configHome}/git/ignore`))
})

/** The ignore rules that reach a root from outside it, rewritten to start at the root. Git reads those inside itself. */
export const excludesFor = Effect.fnUntraced(function* (
  root: string,
  repository: Repository | undefined,
  home: string | undefined,
) {
  if (repository === undefined) return always.join("\n")
  const path = yield* Path.Path
  const local = yield* textOf(path.join(repository.commonDir, "info", "exclude"))
  let rules = [...(yield* personalRules(home)), ...parse(local)]
  let folder = repository.top
  for (const name of folder === root ? [] : nameFrom(path, folder, root).split("/")) {
    const own = parse(yield* textOf(path.join(folder, ".gitignore")))
    rules = [...rules, ...own].flatMap((rule) => descend(rule, name))
    // A root that the checkout ignores is no part of it.
    if (rules.findLast(({ parts }) => parts.length === 0)?.negated === false) return always.join("\n")
    rules = rules.filter(({ parts }) => parts.length > 0)
    folder = path.join(folder, name)
  }
  return [...always, ...rules.map(print)].join("\n")
})
