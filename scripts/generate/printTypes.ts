import type { Struct, Variants } from "../../packages/core/src/protocol/shape.ts"
import type { Link, Tree } from "./parse.ts"

const unstable = "/** @unstable */"

const indent = (text: string) => text.replaceAll("\n", "\n  ")

const key = (name: string) => (/^[A-Za-z_$][\w$]*$/.test(name) ? name : JSON.stringify(name))

/** The fields and tags that a definition declares itself, each as a label. */
const labels = (tree: Tree | undefined): ReadonlyArray<string> => {
  if (tree === undefined || typeof tree === "string") return []
  if (tree.is === "all") return tree.parts.flatMap(labels)
  if (tree.is === "object") return tree.fields.map((field) => `.${field.name}`)
  if (tree.is === "enum") return tree.values
  if (tree.is !== "variants") return []
  return [...Object.keys(tree.known), ...[...Object.values(tree.known), tree.unknown, tree.untagged].flatMap(labels)]
}

interface Context {
  readonly trees: ReadonlyMap<string, Tree>
  readonly isUnstable: (label: string) => boolean
  /** Set inside a fallback variant, whose tag must not overlap the known ones or nothing would narrow. */
  readonly fallbackTag?: string
}

const alternatives = (members: ReadonlyArray<string>): string => {
  const line = members.join(" | ")
  return line.length <= 80 && !line.includes("\n") ? line : indent(members.map((m) => `\n| ${indent(m)}`).join(""))
}

const spaced = (type: string) => (type.startsWith("\n") ? type : ` ${type}`)

/** `unknown` swallows the other members of a union, so such a union is printed as what it is. */
const isAny = (tree: Tree, context: Context): boolean => {
  if (typeof tree === "string") return isAny(context.trees.get(tree)!, context)
  if (tree.is === "union") return tree.members.some((member) => isAny(member, context))
  return tree.is === "nullable" ? isAny(tree.shape, context) : tree.is === "any"
}

const print = (tree: Tree, context: Context): string => {
  if (isAny(tree, context)) return "unknown"
  if (typeof tree === "string") return tree
  switch (tree.is) {
    case "integer":
      return "number"
    case "enum": {
      const values = tree.values.map((v) => `${context.isUnstable(v) ? `${unstable} ` : ""}${JSON.stringify(v)}`)
      return alternatives(tree.open ? [...values, "(string & {})"] : values)
    }
    case "nullable":
      return `${print(tree.shape, context)} | null`
    case "record":
      return `{ readonly [key: string]: ${print(tree.value, context)} }`
    case "array":
      return `ReadonlyArray<${print(tree.item, context)}>`
    case "union":
      return alternatives([...new Set(tree.members.map((member) => print(member, context)))])
    case "all":
      return tree.parts
        .map((part) => {
          const isUnion = typeof part !== "string" && (part.is === "union" || part.is === "variants")
          return isUnion ? `(${print(part, context)})` : print(part, context)
        })
        .join(" & ")
    case "variants":
      return printVariants(tree, context)
    case "object":
      return printObject(tree, context)
    default:
      return tree.is
  }
}

const printVariants = ({ tag, known, unknown, untagged }: Variants<Link>, context: Context): string => {
  const members = Object.values(known).map((variant) => print(variant, context))
  if (unknown !== undefined) members.push(print(unknown, { ...context, fallbackTag: tag }))
  if (untagged !== undefined) {
    const absent = labels(untagged).includes(`.${tag}`) ? "" : `{ readonly ${key(tag)}?: undefined } & `
    members.push(absent + print(untagged, context))
  }
  return alternatives(members)
}

const printObject = ({ fields, open }: Struct<Link>, context: Context): string => {
  const lines = fields.flatMap(({ name, shape, required }) => {
    const type = name === context.fallbackTag ? "`_${string}`" : print(shape, context)
    const orOmitted = type === "unknown" ? type : type === "never" ? "undefined" : `${type} | undefined`
    const line = `readonly ${key(name)}${required ? `:${spaced(type)}` : `?:${spaced(orOmitted)}`}`
    return context.isUnstable(`.${name}`) ? [unstable, line] : [line]
  })
  if (open) lines.push("readonly [key: string]: unknown")
  const isOnlyTag = lines.length === 1 && fields[0]?.required
  return isOnlyTag ? `{ ${lines[0]} }` : `{${indent(`\n${lines.join("\n")}`)}\n}`
}

/** Prints a version's public module: a type and a Schema for each definition. */
export const printTypes = (
  version: number,
  trees: ReadonlyMap<string, Tree>,
  stableTrees: ReadonlyMap<string, Tree>,
): string => {
  const definitions = [...trees].map(([name, tree]) => {
    const stable = stableTrees.get(name)
    const stableLabels = labels(stable)
    const added = new Set(stable === undefined ? [] : labels(tree).filter((label) => !stableLabels.includes(label)))
    const type = print(tree, { trees, isUnstable: (label) => added.has(label) })
    const doc = stable === undefined ? `${unstable}\n` : ""
    const isInterface = typeof tree !== "string" && tree.is === "object"
    return `${doc}export ${isInterface ? `interface ${name} ${type}` : `type ${name} =${spaced(type)}`}
${doc}export const ${name}: Codec<${name}, unknown> = /* @__PURE__ */ toSchema(shape, "${name}")
`
  })
  return `/**
 * The definitions of ACP v${version}, each as a type and as a Schema that decodes leniently and keeps unknown fields.
 * The tag of an unknown variant is typed \`_\${string}\` so that known tags narrow; when read, it may be any other string.
 */
import type { Codec } from "effect/Schema"
import { toSchema } from "../toSchema.ts"
import { shape } from "./v${version}Shapes.ts"

${definitions.join("\n")}`
}
