import type { Numeric, Text } from "../../packages/core/src/protocol/shape.ts"
import type { Flat } from "./flatten.ts"

const all = (tests: ReadonlyArray<string | false | undefined>, separator = " && ") =>
  tests.filter((test) => test && test !== "true").join(separator) || "true"

const within = (size: string, { min, max }: Pick<Text | Numeric, "min" | "max">) => [
  min !== undefined && `${size} >= ${min}`,
  max !== undefined && `${size} <= ${max}`,
]

/**
 * Prints straight-line code that recognises values of `root` that need no repair. It may say no to any value, since
 * the general reader then decides, so unknown variants and conditional rules are left out.
 */
export const printGuard = (root: string, shapes: ReadonlyMap<string, Flat>): { name: string; code: string } => {
  const names = new Map<string, string>()

  const declare = (hint: string, body: string): string => {
    let name = names.get(body)
    if (name === undefined) {
      name = [...names.values()].includes(`is${hint}`) ? `is${hint}${names.size}` : `is${hint}`
      names.set(body, name)
    }
    return name
  }

  const test = (shape: Flat, v: string, hint: string): string => {
    if (typeof shape === "string") return test(shapes.get(shape)!, v, shape)
    const call = (body: string) => `${declare(hint, body)}(${v})`
    switch (shape.is) {
      case "any":
        return "true"
      case "never":
        return "false"
      case "null":
        return `${v} === null`
      case "boolean":
        return `typeof ${v} === "boolean"`
      case "string": {
        const format = shape.format && `formats["${shape.format}"](${v})`
        return all([`typeof ${v} === "string"`, ...within(`${v}.length`, shape), format])
      }
      case "number":
      case "integer": {
        if (shape.min !== undefined && shape.min === shape.max) return `${v} === ${shape.min}`
        const kind = `Number.${shape.is === "integer" ? "isInteger" : "isFinite"}(${v})`
        return all([`typeof ${v} === "number"`, kind, ...within(v, shape)])
      }
      case "enum":
        if (shape.open) return `typeof ${v} === "string"`
        return `(${shape.values.map((value) => `${v} === ${JSON.stringify(value)}`).join(" || ")})`
      case "nullable":
        return any([`${v} === null`, test(shape.shape, v, hint)])
      case "union":
        return any(shape.members.map((member) => test(member, v, hint)))
      case "record": {
        const entry = test(shape.value, "v", hint)
        return all([`isObject(${v})`, entry !== "true" && `Object.values(${v}).every(${each(entry, hint)})`])
      }
      case "array": {
        const items = each(test(shape.item, "v", hint), hint)
        return all([`Array.isArray(${v})`, ...within(`${v}.length`, shape), `${v}.every(${items})`])
      }
      case "object": {
        if (shape.rule && !shape.rule.writeOnly) return "false"
        const fields = shape.fields.map(({ name, shape, required }) => {
          const field = `v[${JSON.stringify(name)}]`
          const valid = test(shape, field, hint)
          if (!required) return any([`${field} === undefined`, valid])
          return valid === "true" ? `${field} !== undefined` : valid
        })
        return call(`\n  ${all(["isObject(v)", ...fields], " &&\n  ")}`)
      }
      case "variants": {
        const cases = Object.entries(shape.known).map(
          ([tag, variant]) => `    case ${JSON.stringify(tag)}: return ${test(variant, "v", `${hint}_${word(tag)}`)}\n`,
        )
        const untagged = shape.untagged ? `    case undefined: return ${test(shape.untagged, "v", hint)}\n` : ""
        const choice = `switch (v[${JSON.stringify(shape.tag)}]) {\n${cases.join("")}${untagged}  }`
        return call(` {\n  if (!isObject(v)) return false\n  ${choice}\n  return false\n}`)
      }
    }
  }

  const each = (item: string, hint: string) => /^(\w+)\(v\)$/.exec(item)?.[1] ?? declare(`${hint}Item`, ` ${item}`)

  const name = each(test(root, "v", root), root)
  return { name, code: [...names].map(([body, name]) => `const ${name} = (v: unknown): boolean =>${body}\n`).join("") }
}

const any = (tests: ReadonlyArray<string>) =>
  tests.includes("true") ? "true" : `(${tests.filter((test) => test !== "false").join(" || ")})`

const word = (text: string) => text.replaceAll(/\W/g, "_")
