import * as Effect from "effect/Effect"
import { oneLine } from "../text.ts"
import { clip, wrap } from "./layout.ts"
import { promptRows, readLine } from "./lineEditor.ts"
import { Pager } from "./Pager.ts"
import type { Frame, Screen } from "./Screen.ts"

export interface Choice<A> {
  readonly value: A
  readonly label: string
  readonly note?: string | undefined
  /** A letter that chooses it. */
  readonly key?: string | undefined
  /** Its note is a limit on what it does, so it is never cut. */
  readonly whole?: boolean
  /** It asks for text, which may follow its key at once. */
  readonly leadsToText?: boolean
}

/** What a question is about: a heading and the rows under it, for a given width. */
export type Body = (columns: number) => ReadonlyArray<string>

export interface Menu<A> {
  readonly body: Body
  /** What stays beside the choices while the body is paged. */
  readonly caption?: string
  readonly choices: ReadonlyArray<Choice<A>>
  readonly start?: number | undefined
  /** For a question that a stray key must not answer, since it comes unasked or lets something be changed. */
  readonly guarded?: boolean
  /** Leaves the body on the screen once it is answered, above the line that this gives. */
  readonly record?: (answer: A | undefined) => string | undefined
  /** Makes it a multiple choice, which changes this set. */
  readonly checked?: Set<A>
}

const quietMillis = 350

/** A question's rows, with a rail down their left side that no text of the agent's can draw in colour. */
export const railed = ({ style }: Screen, rows: ReadonlyArray<string>, ends: "top" | "bottom" | "both") =>
  rows.map((row, at) => {
    const mark = at === 0 && ends !== "bottom" ? "╭" : at === rows.length - 1 && ends !== "top" ? "╰" : "│"
    return row === "" ? style.yellow(mark) : `${style.yellow(mark)} ${row}`
  })

const choiceRows = <A>({ style, columns }: Screen, menu: Menu<A>, at: number, active: boolean) => {
  const { value, label, note, key, whole } = menu.choices[at]!
  const mark = menu.checked ? (menu.checked.has(value) ? "[x]" : "[ ]") : (key ?? (at < 9 ? `${at + 1}` : " "))
  const head = `${active ? "›" : " "} ${mark}  ${oneLine(label)}`
  const text = note ? `${head} · ${oneLine(note)}` : head
  // All of an option can be read by moving onto it.
  const rows = active || whole ? wrap(text, columns - 2, mark.length + 4) : [clip(text, columns - 2)]
  if (active) return rows.map((row) => style.bold(style.cyan(row)))
  return rows.map((row, n) => (n > 0 ? style.dim(row) : row.slice(0, head.length) + style.dim(row.slice(head.length))))
}

/** Asks for one of the choices. Escape gives `undefined`. */
export const choose = <A>(screen: Screen, menu: Menu<A>): Effect.Effect<A | undefined> =>
  screen.open((done) => {
    const { choices, checked, guarded = false } = menu
    let selected = Math.max(menu.start ?? 0, 0)
    let listening = !guarded
    let pending: Choice<A> | undefined
    let strayed = false
    let timer: NodeJS.Timeout | undefined
    let body = { columns: 0, rows: [] as ReadonlyArray<string> }
    let printed = false
    let paged = false
    const pager = new Pager()

    // A key counts only with a pause in typing before it and after it, so that no letter of a word is an answer.
    const awaitQuiet = (pressed?: Choice<A>) => {
      clearTimeout(timer)
      listening = false
      pending = pressed
      timer = setTimeout(() => {
        listening = true
        if (pressed) answer(pressed.value)
        screen.draw()
      }, quietMillis)
    }
    if (guarded) awaitQuiet()

    const printBody = () => {
      if (!printed) screen.print(body.rows)
      printed = true
    }
    const answer = (value: A | undefined) => {
      const last = menu.record?.(value)
      if (last !== undefined) {
        printBody()
        screen.print(railed(screen, [last], "bottom"))
      }
      done(value)
    }

    const draw = (): Frame => {
      const { columns, style } = screen
      if (body.columns !== columns)
        body = { columns, rows: ["", ...railed(screen, [...menu.body(columns - 2), ""], "top")] }
      const room = Math.max(Math.min(screen.rows - 5, 12), 1)
      const first = Math.max(Math.min(selected - (room >> 1), choices.length - room), 0)
      const list = choices
        .slice(first, first + room)
        .flatMap((choice, at) =>
          choiceRows(screen, menu, first + at, pending ? choice === pending : first + at === selected),
        )
      const position = choices.length > room ? `${selected + 1} of ${choices.length} · ` : ""
      const keys =
        position +
        (strayed ? "Typing is dropped here. " : "") +
        (checked ? "Space marks, Enter confirms" : "Press a key, or ↑↓ and Enter")
      const foot = (hint: string) =>
        railed(screen, [...list, style.dim(listening ? clip(hint, columns - 2) : "…")], "bottom")
      const caption = menu.caption
        ? wrap(menu.caption, columns - 2).map((row) => `${style.yellow("│")} ${style.bold(row)}`)
        : []
      const free = screen.rows - list.length - 1
      const height = free - caption.length - 1
      paged = body.rows.length > free && !checked && height > 0
      if (body.rows.length <= free) return { rows: [...body.rows, ...foot(keys)] }
      if (!paged) {
        // With no room for a page it goes to the scrollback whole: nobody should approve what they could not read.
        printBody()
        return { rows: foot(`The start is above · ${keys}`) }
      }
      const page = pager.window(body.rows.slice(1, -1), height)
      const more = page.below > 0 ? `${page.below} more lines` : "The end"
      const ruler = clip(`${more} · Space for the next page, b for the one before`, columns - 3)
      return { rows: [...page.rows, style.yellow(`├─ ${ruler}`), ...caption, ...foot(keys)] }
    }

    return {
      draw,
      close: () => clearTimeout(timer),
      press: (key) => {
        const { name, text, ctrl, meta, pasted } = key
        const isEnter = name === "return" || name === "enter"
        if (pending && isEnter && !pasted) return answer(pending.value)
        strayed ||= !listening && text !== undefined
        if (!listening) return awaitQuiet()
        if (name === "escape") return answer(undefined)
        if (pasted || ctrl || meta) return
        const current = choices[selected]
        const picked = choices.find(({ key }, at) => (key ?? `${at + 1}`) === text?.toLowerCase())
        if (paged && !picked && pager.press(key)) return
        if (name === "up") selected = (selected + choices.length - 1) % choices.length
        else if (name === "down" || name === "tab") selected = (selected + 1) % choices.length
        else if (isEnter) answer(current?.value)
        else if (checked) {
          if (name === "space" && current && !checked.delete(current.value)) checked.add(current.value)
        } else if (picked && (!guarded || picked.leadsToText)) answer(picked.value)
        else if (guarded && text !== undefined) awaitQuiet(picked)
      },
    }
  })

/** Asks for a message to the agent, and leaves it on the screen. `undefined` if there is none. */
export const askForWords = Effect.fnUntraced(function* (
  screen: Screen,
  title: string,
  onEscape: string,
  gap: ReadonlyArray<string> = [],
) {
  const rail = (text: string, end: "top" | "bottom") => railed(screen, [clip(text, screen.columns - 2)], end)
  const lead = `${screen.style.yellow("│")} `
  const text = yield* readLine(screen, {
    lead: [lead, lead],
    above: () => [...gap, ...rail(title, "top")],
    below: () => rail(`Enter sends, Esc ${onEscape}`, "bottom"),
  })
  if (!text?.trim()) return undefined
  screen.print(["", ...promptRows(screen, text)])
  screen.draw()
  return text
})
