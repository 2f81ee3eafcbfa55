import * as Base64 from "effect/encoding/Base64"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import * as Result from "effect/Result"
import { mapStrings } from "../json.ts"

export const hidden = "[redacted]"

const secretWord =
  "token|secret|passw(?:or)?d|passphrase|api[-_]?key|access[-_]?key|private[-_]?key|authorization|credentials?|cookie"
const secretName = new RegExp(`(?:${secretWord}|[-_](?:key|pw|pass|pat|dsn))$`, "i")
const secretFlag = new RegExp(`^--?[\\w-]*(?:${secretWord}|header)$`, "i")
/** A word, a number, a path or a bare address. Hiding those wherever they recur would garble a recording. */
const ordinaryValue =
  /^(?:[A-Z]?[a-z]+(?:[-_ ][a-z]+)*|[A-Z_]+|[\d.:]+|[a-z]+_[A-Z]+\.[\w-]+|(?:[~.]*\/|[A-Z]:\\).*|\w+:\/\/[\w.:-]+\/?)$/
const personal = new Set(["email", "name", "organization", "label", "description"])

// Each keeps its first group. Counted runs are bounded, since an open one overflows the stack on very long text.
const patterns = [
  new RegExp(
    `((?:${secretWord})\\\\?["']?(?:=|: ?\\\\?["']| = \\\\?["'])\\\\?["']?(?:Bearer |Basic )?)[^\\s"'&\\\\]+`,
    "gi",
  ),
  /(\bBearer |\bAuthorization: (?:\w{1,16} )?)[\w.~+/=-]{8,8192}/gi,
  /(:\/\/)[^\s/@"]{1,512}(?=@)/g,
  /()\b(?:sk-[\w-]{20,8192}|gh[opsur]_\w{20,8192}|github_pat_\w{20,8192}|xox[abprs]-[\w-]{10,8192}|AKIA[A-Z0-9]{16}|AIza[\w-]{35})/g,
]

const maxKnown = 1000

/** Hides credentials, header values and environment values. A secret that it has seen is hidden wherever it recurs. */
export class Redactor {
  private readonly known = new Set<string>()

  /** Short values are left alone where they recur: they would match ordinary text. */
  learn(secret: string) {
    for (const form of [secret, secret.replace(/^\w+ /, "")])
      if (form.length >= 8 && form.length <= 8192 && this.known.size < maxKnown) this.known.add(form)
  }

  learnEnvironment(env: Readonly<Record<string, unknown>>) {
    for (const [name, value] of Object.entries(env))
      if (typeof value === "string" && secretName.test(name)) this.learn(value)
  }

  /** Where the secrets in a text start and end, in order and apart from each other. */
  spans(text: string): ReadonlyArray<readonly [from: number, to: number]> {
    const found: Array<[number, number]> = []
    for (const secret of this.known)
      for (let at = text.indexOf(secret); at !== -1; at = text.indexOf(secret, at + secret.length))
        found.push([at, at + secret.length])
    for (const pattern of patterns)
      for (const { 0: all, 1: lead = "", index } of text.matchAll(pattern))
        found.push([index + lead.length, index + all.length])
    const joined: Array<[number, number]> = []
    for (const span of found.sort(([a], [b]) => a - b)) {
      const last = joined.at(-1)
      if (last && span[0] < last[1]) last[1] = Math.max(last[1], span[1])
      else joined.push(span)
    }
    return joined
  }

  text(text: string): string {
    const spans = this.spans(text)
    if (spans.length === 0) return text
    return (
      spans.map(([from], at) => text.slice(spans[at - 1]?.[1], from) + hidden).join("") + text.slice(spans.at(-1)?.[1])
    )
  }

  /** Hides all strings in the value, and keeps its shape. */
  private all(value: unknown, learn: boolean): unknown {
    return mapStrings(value, (text) => {
      if (learn) this.learn(text)
      return hidden
    })
  }

  /** Headers or variables, as a map or as a list of names and values. */
  private named(value: unknown, allSecret: boolean): unknown {
    const hide = (name: unknown, item: unknown) =>
      this.all(
        item,
        allSecret || secretName.test(String(name)) || (typeof item === "string" && !ordinaryValue.test(item)),
      )
    if (Array.isArray(value))
      return value.map((item: unknown) =>
        Predicate.isObject(item) ? { ...item, value: hide(item.name, item.value) } : this.all(item, allSecret),
      )
    return Predicate.isObject(value) ? Record.map(value, (item, name) => hide(name, item)) : this.all(value, allSecret)
  }

  private field(key: string, value: unknown, parent: string): unknown {
    if (/^(?:env|environment|headers)$/i.test(key)) return this.named(value, key.toLowerCase() === "headers")
    // A form's properties describe its fields; they hold no values.
    if (secretName.test(key) && parent !== "properties") return this.all(value, true)
    if (parent === "accounts" && personal.has(key)) return this.all(value, false)
    if (key === "url" && parent === "mcpServers" && typeof value === "string")
      return this.text(value.replace(/([?&][^=&]*=)[^&]*/g, `$1${hidden}`))
    if (key === "data" && parent === "output" && typeof value === "string") {
      // A v2 terminal's output. Encoding it again could damage a character that the chunk cuts, so only if need be.
      const output = Result.getOrElse(Base64.decodeString(value), () => "")
      const clean = this.text(output)
      return clean === output ? value : Base64.encode(clean)
    }
    if (key === "args" && Array.isArray(value))
      return value.map((arg: unknown, n) =>
        secretFlag.test(String(value[n - 1])) ? this.all(arg, true) : this.value(arg),
      )
    return this.value(value, key)
  }

  value(value: unknown, key = ""): unknown {
    if (typeof value === "string") return this.text(value)
    if (Array.isArray(value)) return value.map((item: unknown) => this.value(item, key))
    return Predicate.isObject(value) ? Record.map(value, (item, name) => this.field(name, item, key)) : value
  }
}
