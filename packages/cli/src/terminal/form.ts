/** An agent's own questions: a form, or a page to visit. */
import { Elicitations } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import { exact } from "../text.ts"
import { expandTabs, type Paint, split, wrap } from "./layout.ts"
import { readLine } from "./lineEditor.ts"
import { type Body, choose, railed } from "./menu.ts"
import type { Screen } from "./Screen.ts"

type Value = Elicitations.Value | undefined

/** `undefined` where the user pressed Escape. */
type Entered = { readonly value: Value } | undefined

const paragraphs =
  (...parts: ReadonlyArray<readonly [text: string | undefined, paint?: Paint]>): Body =>
  (columns) =>
    parts.flatMap(([text, paint = String]) =>
      (text?.split("\n") ?? []).flatMap((line) => wrap(expandTabs(exact(line)), columns)).map((row) => paint(row)),
    )

const enter = Effect.fnUntraced(function* (screen: Screen, field: Elicitations.Field, body: Body, old: Value) {
  const choices = (field.choices ?? []).map(({ value, title, description }) => ({
    value,
    label: title,
    note: description,
  }))
  if (field.type === "multi-select") {
    const checked = new Set(typeof old === "object" ? old : [])
    if ((yield* choose(screen, { body, choices, checked })) === undefined) return undefined
    const value = choices.map((choice) => choice.value).filter((it) => checked.has(it))
    return { value: value.length === 0 && !field.required ? undefined : value } satisfies Entered
  }
  if (field.type === "select" || field.type === "boolean") {
    const yesOrNo = [
      { value: true, label: "Yes", key: "y" },
      { value: false, label: "No", key: "n" },
    ]
    const all = [
      ...(field.type === "boolean" ? yesOrNo : choices),
      ...(field.required ? [] : [{ value: undefined, label: "Leave out" }]),
    ]
    const start = all.findIndex(({ value }) => value === old)
    return yield* choose<Entered>(screen, {
      body,
      start,
      choices: all.map((it) => ({ ...it, value: { value: it.value } })),
    })
  }
  const lead = `${screen.style.yellow("│")} `
  const text = yield* readLine(screen, {
    lead: [lead, lead],
    initial: old?.toString(),
    above: () => ["", ...railed(screen, [...body(screen.columns - 2), ""], "top")],
    below: () =>
      railed(screen, paragraphs(["Enter confirms, Esc dismisses", screen.style.dim])(screen.columns - 2), "bottom"),
  })
  if (text === undefined) return undefined
  return { value: text.trim() === "" ? undefined : field.type === "text" ? text : Number(text) } satisfies Entered
})

const fillIn = Effect.fnUntraced(function* (screen: Screen, field: Elicitations.Field, old: Value) {
  const { bold, dim, red } = screen.style
  for (let problem: string | undefined, value = old; ;) {
    const title = field.required ? field.title : `${field.title} (optional)`
    const body = paragraphs([title, bold], [field.description, dim], [problem && `This ${problem}`, red])
    const entered: Entered = yield* enter(screen, field, body, Number.isNaN(value) ? undefined : value)
    if (entered === undefined) return undefined
    value = entered.value
    problem = Elicitations.checkField(field, value)
    if (problem === undefined) return entered
  }
})

const refusals = [
  { value: "decline", label: "Decline", key: "n" },
  { value: "cancel", label: "Dismiss", key: "d" },
] as const

const outcomes = { accept: "✓ Accepted", decline: "✗ Declined", cancel: "– Dismissed" }

export const elicit = Effect.fnUntraced(function* (
  screen: Screen,
  question: Elicitations.Elicitation,
): Effect.fn.Return<Elicitations.Answer> {
  const { bold, dim, cyan } = screen.style
  const heading = paragraphs([`${question.agent} asks`, bold], [question.message])
  if (question.mode === "url") {
    const action = yield* choose(screen, {
      body: (columns) => [...heading(columns), "", ...split(exact(question.url), columns).map(cyan)],
      choices: [{ value: "accept" as const, label: "I will open this page", key: "y" }, ...refusals],
      start: 1,
      guarded: true,
      record: (answer) => outcomes[answer ?? "cancel"],
    })
    // Unbroken, so that it can be copied or clicked.
    if (action === "accept") screen.print([exact(question.url)])
    screen.draw()
    return { action: action ?? "cancel" }
  }

  const { fields } = question
  const content = new Map<string, Value>(fields.map((field) => [field.name, field.default]))
  const about = paragraphs([question.title], [question.description, dim])
  for (let filled = fields.length === 0, guarded = true; ; filled = true, guarded = false) {
    const answers = paragraphs(
      ...fields.map(({ name, title }) => [`${title}: ${[content.get(name) ?? "–"].flat().join(", ")}`] as const),
    )
    const action = yield* choose<"accept" | "decline" | "cancel" | "edit">(screen, {
      body: (columns) => [...heading(columns), ...about(columns), ...(filled ? ["", ...answers(columns)] : [])],
      choices: [
        filled ? { value: "accept", label: "Send", key: "y" } : { value: "edit", label: "Answer", key: "y" },
        ...(guarded ? [] : [{ value: "edit", label: "Change the answers", key: "e" } as const]),
        ...refusals,
      ],
      guarded,
      record: (answer) => (answer === "edit" ? undefined : outcomes[answer ?? "cancel"]),
    })
    if (action === "accept") return { action, content: Object.fromEntries(content) }
    if (action !== "edit") return { action: action ?? "cancel" }
    for (const field of fields) {
      const entered = yield* fillIn(screen, field, content.get(field.name))
      if (entered === undefined) return { action: "cancel" }
      content.set(field.name, entered.value)
    }
  }
})
