import { formats, isObject, resolve } from "./shape.ts"
import type { List, Numeric, Shape, Struct, Text, Variants } from "./shape.ts"

/**
 * The outcome of reading a value. `repaired` names what leniency dropped. Both messages are one short line with a path,
 * and hold nothing of the payload.
 */
export type Decoded<A> =
  | { readonly ok: true; readonly value: A; readonly repaired?: string }
  | { readonly ok: false; readonly problem: string }

/** Reads leniently. The input is never changed, and is itself the result when nothing needs repair. */
export const read = (shape: Shape, input: unknown, root: string): Decoded<unknown> => {
  const walk = new Walk(false, root)
  const value = walk.visit(shape, input)
  if (value instanceof Mismatch) return { ok: false, problem: value.describe() }
  if (walk.repairCount === 0) return { ok: true, value }
  const unnamed = walk.repairCount - walk.repairs.length
  return { ok: true, value, repaired: walk.repairs.join("; ") + (unnamed > 0 ? `; and ${unnamed} more` : "") }
}

/** Says what is wrong with a value that is to be written, if anything. */
export const check = (shape: Shape, input: unknown, root: string): string | undefined => {
  const outcome = new Walk(true, root).visit(shape, input)
  return outcome instanceof Mismatch ? outcome.describe() : undefined
}

const namedRepairs = 3

type Path = ReadonlyArray<string | number>

const showPath = (path: Path): string =>
  path.map((step, index) => (typeof step === "number" ? `[${step}]` : index === 0 ? step : `.${step}`)).join("")

class Mismatch {
  readonly path: Path
  readonly reason: string

  constructor(path: Path, reason: string) {
    this.path = path
    this.reason = reason
  }

  describe(): string {
    return `${showPath(this.path)}: ${this.reason}`
  }
}

const within = (size: number, { min = -Infinity, max = Infinity }: Text | Numeric): boolean =>
  size >= min && size <= max

const showBounds = ({ min, max }: Text | Numeric): string =>
  min === undefined ? `at most ${max}` : max === undefined ? `at least ${min}` : `${min} to ${max}`

/** One pass over one value. No definition is recursive, so the protocol bounds its depth and the input does not. */
class Walk {
  readonly repairs: Array<string> = []
  repairCount = 0
  private readonly strict: boolean
  private readonly path: Array<string | number>

  constructor(strict: boolean, root: string) {
    this.strict = strict
    this.path = [root]
  }

  /** Gives the value, repaired if need be, or a `Mismatch`, in which case its repairs are forgotten. */
  visit(shape: Shape, value: unknown): unknown {
    const before = this.repairCount
    const outcome = this.match(shape, value)
    if (outcome instanceof Mismatch && this.repairCount > before) {
      this.repairCount = before
      this.repairs.length = Math.min(before, namedRepairs)
    }
    return outcome
  }

  private match(shape: Shape, value: unknown): unknown {
    const form = resolve(shape)
    switch (form.is) {
      case "any":
        return value
      case "never":
        return this.fail("not allowed here")
      case "null":
        return value === null ? value : this.fail("expected null")
      case "boolean":
        return typeof value === "boolean" ? value : this.fail("expected a boolean")
      case "string":
        return this.text(form, value)
      case "number":
      case "integer":
        return this.numeric(form, value)
      case "enum":
        return typeof value === "string" && (form.values.includes(value) || (form.open && this.allowsUnknown(value)))
          ? value
          : this.fail(`expected one of ${form.values.join(", ")}${form.open ? " or an _extension" : ""}`)
      case "nullable":
        return value === null ? value : this.match(form.shape, value)
      case "union":
        return this.union(form.members, value)
      case "array":
        return Array.isArray(value) ? this.list(form, value) : this.fail("expected an array")
      default:
        if (!isObject(value)) return this.fail("expected an object")
        if (form.is === "record") return this.record(form.value, value)
        return form.is === "object" ? this.struct(form, value) : this.variant(form, value)
    }
  }

  private text(form: Text, value: unknown): unknown {
    if (typeof value !== "string") return this.fail("expected a string")
    if (!within(value.length, form)) return this.fail(`expected a length of ${showBounds(form)}`)
    return form.format === undefined || formats[form.format](value) ? value : this.fail(`expected a ${form.format}`)
  }

  private numeric(form: Numeric, value: unknown): unknown {
    if (typeof value !== "number" || !Number.isFinite(value)) return this.fail("expected a number")
    if (form.is === "integer" && !Number.isInteger(value)) return this.fail("expected an integer")
    return within(value, form) ? value : this.fail(`expected ${showBounds(form)}`)
  }

  private union(members: ReadonlyArray<Shape>, value: unknown): unknown {
    let deepest: Mismatch | undefined
    for (const member of members) {
      const outcome = this.visit(member, value)
      if (!(outcome instanceof Mismatch)) return outcome
      if (outcome.path.length > (deepest ?? { path: this.path }).path.length) deepest = outcome
    }
    return deepest ?? this.fail("not one of the allowed types")
  }

  private list(form: List, items: ReadonlyArray<unknown>): unknown {
    const skips = form.skipInvalid && !this.strict
    if (!skips && items.length < (form.min ?? 0)) return this.fail(`expected a length of at least ${form.min}`)
    let copy: Array<unknown> | undefined
    for (let index = 0; index < items.length; index++) {
      const item = items[index]
      const outcome = this.child(index, form.item, item)
      if (!Object.is(outcome, item)) copy ??= items.slice(0, index)
      if (!(outcome instanceof Mismatch)) copy?.push(outcome)
      else if (skips) this.repair("dropped", index, outcome)
      else return outcome
    }
    return copy ?? items
  }

  private record(shape: Shape, record: Readonly<Record<string, unknown>>): unknown {
    if (resolve(shape).is === "any") return record
    let copy: Record<string, unknown> | undefined
    for (const [key, entry] of Object.entries(record)) {
      if (entry === undefined) continue
      // A record's keys are payload, so messages leave them out.
      const outcome = this.child("*", shape, entry)
      if (outcome instanceof Mismatch) return outcome
      // The copy owns the key already, so even `__proto__` is assigned as plain data.
      if (outcome !== entry) (copy ??= { ...record })[key] = outcome
    }
    return copy ?? record
  }

  private struct(form: Struct, object: Readonly<Record<string, unknown>>): unknown {
    let copy: Record<string, unknown> | undefined
    for (const { name, shape, required, salvage, nullAs } of form.fields) {
      const entry = object[name]
      if (entry === undefined) {
        if (required) return this.fail("missing", name)
        continue
      }
      const emptied = entry === null && nullAs !== undefined && !this.strict
      const outcome = emptied ? (nullAs === "array" ? [] : {}) : this.child(name, shape, entry)
      if (outcome instanceof Mismatch) {
        if (this.strict || !salvage) return outcome
        this.repair(required ? "emptied" : "dropped", name, outcome)
        copy ??= { ...object }
        if (required) copy[name] = []
        else delete copy[name]
      } else if (!Object.is(outcome, entry)) (copy ??= { ...object })[name] = outcome
    }
    const result = copy ?? object
    return this.unknownField(form, result) ?? this.brokenRule(form, result) ?? result
  }

  private unknownField(form: Struct, object: Readonly<Record<string, unknown>>): Mismatch | undefined {
    if (!this.strict || form.open) return undefined
    for (const key of Object.keys(object)) {
      if (object[key] !== undefined && !form.fields.some((field) => field.name === key)) {
        return this.fail("unknown field", /^[\w$-]{1,40}$/.test(key) ? key : "*")
      }
    }
    return undefined
  }

  private brokenRule({ rule }: Struct, object: unknown): Mismatch | undefined {
    if (rule === undefined || (rule.writeOnly && !this.strict)) return undefined
    if (this.visit(rule.when, object) instanceof Mismatch) return undefined
    const outcome = this.visit(rule.also, object)
    return outcome instanceof Mismatch ? outcome : undefined
  }

  private variant(form: Variants, object: Readonly<Record<string, unknown>>): unknown {
    const tag = object[form.tag]
    if (typeof tag === "string") {
      const known = Object.hasOwn(form.known, tag) ? form.known[tag] : undefined
      if (known !== undefined) return this.match(known, object)
      if (form.unknown !== undefined) {
        return this.allowsUnknown(tag)
          ? this.match(form.unknown, object)
          : this.fail("an unknown variant must start with an underscore", form.tag)
      }
    }
    if (form.untagged !== undefined && (tag === undefined || form.alias === undefined || tag === form.alias)) {
      return this.match(form.untagged, object)
    }
    const reason = tag === undefined ? "missing" : typeof tag === "string" ? "unknown variant" : "expected a string"
    return this.fail(reason, form.tag)
  }

  /** Unknown names without an underscore belong to a later protocol: we may meet them, but not make them up. */
  private allowsUnknown(name: string): boolean {
    return !this.strict || name.startsWith("_")
  }

  private child(step: string | number, shape: Shape, value: unknown): unknown {
    this.path.push(step)
    const outcome = this.visit(shape, value)
    this.path.pop()
    return outcome
  }

  private fail(reason: string, ...steps: Path): Mismatch {
    return new Mismatch([...this.path, ...steps], reason)
  }

  private repair(verb: string, step: string | number, cause: Mismatch): void {
    if (++this.repairCount > namedRepairs) return
    const inner = cause.path.slice(this.path.length + 1)
    const why = inner.length === 0 ? cause.reason : `${showPath(inner)}: ${cause.reason}`
    this.repairs.push(`${verb} ${showPath([...this.path, step])} (${why})`)
  }
}
