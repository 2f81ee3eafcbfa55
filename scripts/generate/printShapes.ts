import type { Flat } from "./flatten.ts"

/** The properties of a shape whose strings are text. Everywhere else a string names a definition. */
const textual = new Set(["is", "name", "values", "format", "nullAs", "tag", "alias"])

const markReferences = (value: unknown, parentKey?: string): unknown => {
  if (typeof value === "string") return { $ref: value }
  if (typeof value !== "object" || value === null) return value
  if (Array.isArray(value)) return value.map((item) => markReferences(item))
  return Object.fromEntries(
    Object.entries(value).map(([key, entry]: [string, unknown]) => {
      if (parentKey === "known") return [key, markReferences(entry)]
      return [key, textual.has(key) ? entry : markReferences(entry, key)]
    }),
  )
}

/** Prints a version's shapes as JSON text, which loads several times faster than the same data as code. */
export const printShapes = (shapes: ReadonlyMap<string, Flat>): string => {
  const rows = [...shapes].map(
    ([name, shape]) => `  ${name}: '${JSON.stringify(markReferences(shape)).replaceAll(/['\\]/g, "\\$&")}',\n`,
  )
  return `import { definitions } from "../shape.ts"\n\nexport const shape = definitions({\n${rows.join("")}})\n`
}
