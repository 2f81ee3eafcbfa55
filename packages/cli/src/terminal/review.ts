/** The permission question. */
import { PermissionRequest } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import type { Person } from "../conversation/Person.ts"
import { exact, shorten } from "../text.ts"
import { nearby, subjectOf } from "../views/wording.ts"
import { diffRows, sizeOfDiff } from "./diff.ts"
import { expandTabs, split, wrap } from "./layout.ts"
import { askForWords, type Body, type Choice, choose } from "./menu.ts"
import type { Screen } from "./Screen.ts"

type Request = PermissionRequest.PermissionRequest

const actions: Readonly<Record<Request["kind"], string>> = {
  read: "read a file",
  search: "search",
  edit: "edit a file",
  delete: "delete a file",
  move: "move a file",
  execute: "run a command",
  fetch: "fetch from the network",
  think: "use a tool",
  switch_mode: "switch its mode",
  other: "use a tool",
}

const optionKinds = new Map([
  ["allow_once", { label: "Allow", done: "Allowed", key: "y" }],
  ["allow_always", { label: "Always allow", done: "Allowed for this conversation", key: "a" }],
  ["reject_once", { label: "Reject", done: "Rejected", key: "n" }],
  ["reject_always", { label: "Always reject", done: "Rejected for this conversation", key: "d" }],
])

const lastingFor = (request: Request) => {
  const files = request.paths.length > 1 ? "these files" : "this file"
  const scopes = { files, command: "exactly this command", call: "exactly this request" }
  return `${scopes[PermissionRequest.scopeOf(request)]}, in this conversation`
}

const bodyOf =
  (request: Request, cwd: string, { style }: Screen): Body =>
  (columns) => {
    const { agent, kinds, title, description, command, env = {}, paths, diffs, input, content } = request
    const prose = (text: string) => text.split("\n").flatMap((line) => wrap(expandTabs(exact(line)), columns))
    const verbatim = (line: string, lead: string) =>
      split(exact(line).replaceAll("\t", "⇥"), columns - 2).map((row, at) => style.dim(at === 0 ? lead : "↪ ") + row)

    const targets = paths.flatMap(({ path, named, relative, protected: guarded }) => {
      const remarks = [
        ...(relative === undefined ? ["outside the workspace"] : []),
        ...(guarded ? ["can grant rights or run by itself"] : []),
        ...(named === path ? [] : [`reached through ${nearby(named, cwd)}`]),
      ]
      const inDiff = diffs.some((diff) => diff.paths.includes(path) && diff.text.includes(`+++ ${path}\n`))
      if (remarks.length === 0)
        return inDiff || (path === cwd && command !== undefined) ? [] : verbatim(nearby(path, cwd), "• ")
      return [
        ...verbatim(nearby(path, cwd), "• "),
        ...wrap(exact(`  ${remarks.join("; ")}`), columns, 2).map(style.yellow),
      ]
    })
    const commandRows = [
      ...(request.cwd === cwd ? [] : verbatim(`in ${request.cwd}`, "  ")),
      ...Object.entries(env).flatMap(([name, value]) => verbatim(`with ${name}=${value}`, "  ")),
      ...(command?.split("\n").flatMap((line, at) => verbatim(line, at === 0 ? "$ " : "> ")) ?? []),
    ]
    const changes = diffs.map(({ text, fragment }) => [
      ...diffRows(text, cwd, style, columns),
      ...(fragment ? prose("Part of the file; lines count from its start.").map(style.dim) : []),
    ])
    // A command or a diff says it all only for the kind of tool that it is typical of.
    const evident = request.kind === "execute" ? command !== undefined : request.kind !== "other" && diffs.length > 0
    const details = evident
      ? []
      : [input?.split("\n").flatMap((line) => verbatim(line, "  ")) ?? [], content ? prose(content) : []]
    const unseen = kinds.includes("edit") && command === undefined && diffs.length === 0
    const wish = [...new Set(kinds.map((kind) => actions[kind]))].join(" and ")
    // A command may stand in the title alone, and then it must stay as it is.
    const shortTitle = kinds.includes("execute") ? title : title.replaceAll(`${cwd}/`, "")
    const repeats = paths.some(
      ({ relative }) => shortTitle.toLowerCase() === `${request.kind} ${relative}`.toLowerCase(),
    )
    const heading = [
      ...prose(`${agent} wants to ${paths.length > 1 ? wish.replaceAll("a file", "files") : wish}`).map(style.bold),
      ...(title === command || repeats ? [] : prose(shortTitle)),
      ...(description ? prose(description).map(style.dim) : []),
    ]
    const warning = unseen ? prose("The agent did not say what would change.").map(style.yellow) : []
    return [heading, commandRows, targets, ...details, ...changes, warning]
      .filter((part) => part.length > 0)
      .flatMap((part, at) => (at === 0 ? part : ["", ...part]))
  }

type Picked = PermissionRequest.Option | "always" | "reject" | "explain"

/** Each option is labelled by its kind, since its name is only what the agent says of it. */
const choicesOf = (request: Request): ReadonlyArray<Choice<Picked>> => {
  const { allowOptionId } = request
  const lasts = ({ kind }: PermissionRequest.Option) => kind === "allow_always" || kind === "reject_always"
  // "Always" is ours to keep, so the agent's kinds of it all come to the same.
  const options = request.options.filter((it, _, all) => !lasts(it) || it === all.find(({ kind }) => kind === it.kind))
  const isOurs = (option: PermissionRequest.Option) =>
    lasts(option) && options.some(({ kind }) => kind === option.kind.replace("always", "once"))
  const order = [...optionKinds.keys()]
  const rank = ({ kind }: PermissionRequest.Option) => (order.includes(kind) ? order.indexOf(kind) : order.length)
  const sorted = options.toSorted((a, b) => rank(a) - rank(b))
  const refusal = sorted.find(({ kind }) => kind === "reject_once")
  const offered = sorted.map((option): Choice<Picked> => {
    const label = optionKinds.get(option.kind)?.label ?? exact(option.kind)
    const alike = options.filter(({ kind }) => kind === option.kind)
    // Where several allow alike, no letter may stand for one that the user has not looked at.
    const usual = alike.length === 1 || option === refusal || option.optionId === allowOptionId
    const said = option.name.toLowerCase() === label.toLowerCase() ? undefined : exact(option.name)
    const note = isOurs(option) ? lastingFor(request) : said
    return {
      value: option,
      label,
      note,
      whole: lasts(option),
      key: usual ? optionKinds.get(option.kind)?.key : undefined,
    }
  })
  const always: Choice<Picked> = {
    value: "always",
    label: "Always allow",
    note: lastingFor(request),
    whole: true,
    key: "a",
  }
  const lacksAlways = allowOptionId !== undefined && !options.some(({ kind }) => kind === "allow_always")
  const allowing = options.filter(({ kind }) => kind === "allow_once").length
  return [
    ...offered.toSpliced(allowing, 0, ...(lacksAlways ? [always] : [])),
    ...(refusal ? [] : [{ value: "reject", label: "Reject", key: "n" } as const]),
    { value: "explain", label: "Reject and explain", key: "r", leadsToText: true },
  ]
}

export const review = (screen: Screen, cwd: string): Person["review"] =>
  Effect.fnUntraced(function* (request) {
    const { style } = screen
    const choices = choicesOf(request)
    const record = (pick: Picked | undefined) => {
      const kind = typeof pick === "object" ? pick.kind : pick === "always" ? "allow_always" : "reject_once"
      const done = optionKinds.get(kind)?.done ?? "Answered"
      return kind.startsWith("reject") ? style.red(`✗ ${done}`) : style.green(`✓ ${done}`)
    }
    // A stray Enter must not allow anything.
    const start = choices.findIndex(({ key }) => key === "n")
    const size = request.diffs.length > 0 ? `  ${sizeOfDiff(request.diffs.map(({ text }) => text).join(""))}` : ""
    const caption = exact(shorten(subjectOf(request, cwd), 150)) + size
    const pick = yield* choose(screen, {
      body: bodyOf(request, cwd, screen),
      caption,
      choices,
      start,
      guarded: true,
      record,
    })
    if (typeof pick === "object") return { optionId: pick.optionId }
    if (pick !== "explain") return pick ?? "reject"
    const reason = yield* askForWords(screen, "What should it do instead?", "says nothing")
    return reason === undefined ? "reject" : { reason }
  })
