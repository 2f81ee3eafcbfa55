import hljs from "highlight.js/lib/core"
import bash from "highlight.js/lib/languages/bash"
import c from "highlight.js/lib/languages/c"
import cpp from "highlight.js/lib/languages/cpp"
import csharp from "highlight.js/lib/languages/csharp"
import css from "highlight.js/lib/languages/css"
import diff from "highlight.js/lib/languages/diff"
import go from "highlight.js/lib/languages/go"
import ini from "highlight.js/lib/languages/ini"
import java from "highlight.js/lib/languages/java"
import javascript from "highlight.js/lib/languages/javascript"
import json from "highlight.js/lib/languages/json"
import php from "highlight.js/lib/languages/php"
import python from "highlight.js/lib/languages/python"
import ruby from "highlight.js/lib/languages/ruby"
import rust from "highlight.js/lib/languages/rust"
import sql from "highlight.js/lib/languages/sql"
import typescript from "highlight.js/lib/languages/typescript"
import xml from "highlight.js/lib/languages/xml"
import yaml from "highlight.js/lib/languages/yaml"
import type { Paint, Style } from "../terminal/layout.ts"
import { type Span, unpainted } from "./spans.ts"

const languages = {
  bash,
  c,
  cpp,
  csharp,
  css,
  diff,
  go,
  ini,
  java,
  javascript,
  json,
  php,
  python,
  ruby,
  rust,
  sql,
  typescript,
  xml,
  yaml,
}
for (const [name, grammar] of Object.entries(languages)) hljs.registerLanguage(name, grammar)

const colours: ReadonlyArray<readonly [scopes: RegExp, colour: keyof Style]> = [
  [/^(comment|doctag|meta)/, "dim"],
  [/^(keyword|selector-tag|name|section)/, "magenta"],
  [/^(string|regexp|addition)/, "green"],
  [/^deletion/, "red"],
  [/^(number|literal|symbol)/, "yellow"],
  [/^(title|type|built_in|attr|selector)/, "cyan"],
]
const entities: Readonly<Record<string, string>> = {
  "&amp;": "&",
  "&lt;": "<",
  "&gt;": ">",
  "&quot;": '"',
  "&#x27;": "'",
}
const maxOpenLength = 4096
const maxLineLength = 1000

/** Colours one block of code, a line at a time. */
export class Code {
  /** The lines since a comment or a string began that has yet to end. */
  private open = ""
  private readonly language: string | undefined
  private readonly style: Style

  constructor(language: string, style: Style) {
    this.language = hljs.getLanguage(language) && style.cyan("x") !== "x" ? language : undefined
    this.style = style
  }

  /** For a line that may yet grow. */
  preview(line: string): ReadonlyArray<Span> {
    return this.colour(line).spans
  }

  next(line: string): ReadonlyArray<Span> {
    const { spans, staysOpen } = this.colour(line)
    this.open = staysOpen && this.open.length < maxOpenLength ? `${this.open}${line}\n` : ""
    return spans
  }

  private colour(line: string) {
    const { language, open } = this
    if (language === undefined || line.length > maxLineLength) return { spans: [{ text: line, paint: unpainted }] }
    const { value } = hljs.highlight(`${open}${line}\n`, { language, ignoreIllegals: true })
    const scopes: Array<string> = []
    const spans: Array<Span> = []
    let [linesAbove, staysOpen] = [open.split("\n").length - 1, false]
    for (const [piece, scope] of value.matchAll(/<span class="(?:hljs-)?([^"]*)">|<\/span>|\n|[^<\n]+/g)) {
      if (scope !== undefined) scopes.push(scope)
      else if (piece === "</span>") scopes.pop()
      else if (piece === "\n")
        [linesAbove, staysOpen] = [linesAbove - 1, scopes.some((it) => /^(comment|string)/.test(it))]
      else if (linesAbove === 0)
        spans.push({ text: piece.replace(/&[^;]+;/g, (it) => entities[it] ?? it), paint: this.paintOf(scopes) })
    }
    return { spans, staysOpen }
  }

  private paintOf(scopes: ReadonlyArray<string>): Paint {
    const colour = colours.find(([pattern]) => pattern.test(scopes.at(-1) ?? ""))?.[1]
    return colour ? this.style[colour] : unpainted
  }
}
