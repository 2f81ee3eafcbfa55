import { Lexer, type MarkedToken, type Token } from "marked"
import type { Paint, Style } from "../terminal/layout.ts"
import { type Span, unpainted } from "./spans.ts"

const spansOf = (tokens: ReadonlyArray<Token>, style: Style, paint: Paint): Array<Span> =>
  // Without extensions, the lexer gives only its own tokens.
  (tokens as ReadonlyArray<MarkedToken>).flatMap((token) => {
    const within = (inner: Paint) => (text: string) => paint(inner(text))
    switch (token.type) {
      case "strong":
        return spansOf(token.tokens, style, within(style.bold))
      case "em":
        return spansOf(token.tokens, style, within(style.italic))
      case "codespan":
        return { text: style.cyan("x") === "x" ? token.raw : token.text, paint: within(style.cyan) }
      case "link":
      case "image": {
        // Where a link leads is never hidden behind its text.
        const target = token.href.endsWith(token.text) ? [] : [{ text: ` (${token.href})`, paint: within(style.dim) }]
        const label = target.length > 0 || token.raw === token.text ? token.text : token.href
        const inner =
          label === token.text ? spansOf(token.tokens, style, within(style.underline)) : [{ text: label, paint }]
        return [...inner, ...target]
      }
      case "escape":
        return { text: token.text, paint }
      // Struck text keeps its marks, since not every terminal can show it.
      default:
        return { text: token.raw, paint }
    }
  })

/** One line's emphasis, code and links. */
export const inline = (text: string, style: Style, paint: Paint = unpainted): ReadonlyArray<Span> =>
  /[*_`[<\\]/.test(text) ? spansOf(Lexer.lexInline(text, { gfm: true }), style, paint) : [{ text, paint }]
