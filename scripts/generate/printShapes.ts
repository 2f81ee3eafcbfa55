import type { Flat } from "./flatten.ts"

/** Most of any definition is one of these, so they are printed once. */
const common: Readonly<Record<string, string>> = {
  any: `{ is: "any" }`,
  string: `{ is: "string" }`,
  boolean: `{ is: "boolean" }`,
  stringOrNull: `{ is: "nullable", shape: string }`,
  meta: `{ name: "_meta", shape: { is: "nullable", shape: { is: "record", value: any } }, salvage: true }`,
}

/** The properties of a shape whose strings are text. Everywhere else a string names a definition. */
const textual = new Set(["is", "name", "values", "format", "nullAs", "tag", "alias"])

const print = (value: unknown, isText = false): string => {
  if (typeof value === "string" && !isText) return value
  if (typeof value !== "object" || value === null) return JSON.stringify(value)
  if (Array.isArray(value)) return `[${value.map((item) => print(item, isText)).join(", ")}]`
  const properties = Object.entries(value).map(([key, entry]) =>
    key === "known"
      ? `known: ${printKnown(entry as Record<string, Flat>)}`
      : `${key}: ${print(entry, textual.has(key))}`,
  )
  const literal = `{ ${properties.join(", ")} }`
  return Object.keys(common).find((name) => common[name] === literal) ?? literal
}

const printKnown = (known: Record<string, Flat>): string => {
  const lines = Object.entries(known).map(([tag, shape]) => `\n  ${JSON.stringify(tag)}: ${print(shape)},`)
  return `{${lines.join("")}\n}`
}

/** Prints a version's shapes, each behind a function so that loading the module builds none. */
export const printShapes = (shapes: ReadonlyMap<string, Flat>): string =>
  [
    `import type { Definition } from "../shape.ts"\n`,
    ...Object.entries(common).map(([name, literal]) => `const ${name} = ${literal} as const`),
    "",
    ...[...shapes].map(([name, shape]) => `export const ${name}: Definition = () => (${print(shape)})`),
    "",
  ].join("\n")
