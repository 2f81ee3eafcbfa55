import type { Field, Form, Shape, Struct, Variants } from "../../packages/core/src/protocol/shape.ts"
import { unsupported } from "./jsonSchema.ts"
import type { Tree } from "./parse.ts"

/** A shape whose references are names. */
export type Flat = Shape<string>

const mapVariants = <A, B>(variants: Variants<A>, f: (shape: Shape<A>) => Shape<B>): Variants<B> => {
  const { known, unknown, untagged, ...rest } = variants
  return {
    ...rest,
    known: Object.fromEntries(Object.entries(known).map(([tag, shape]) => [tag, f(shape)])),
    ...(unknown !== undefined && { unknown: f(unknown) }),
    ...(untagged !== undefined && { untagged: f(untagged) }),
  }
}

/** Removes intersections by moving shared fields into each branch, so that one object lists all of a value's fields. */
export const flatten = (trees: ReadonlyMap<string, Tree>): ReadonlyMap<string, Flat> => {
  const done = new Map<string, Flat>()
  const pending: Array<string> = []
  const refuse = (what: string) => unsupported(pending.join(" > "), what)

  const define = (name: string): Flat => {
    const known = done.get(name)
    if (known !== undefined) return known
    // Readers count on this to bound their depth.
    if (pending.includes(name)) refuse(`the recursive reference to ${name}`)
    pending.push(name)
    const shape = visit(trees.get(name) ?? refuse("a reference to a missing definition"))
    pending.pop()
    done.set(name, shape)
    return shape
  }

  const resolve = (shape: Flat): Form<string> => (typeof shape === "string" ? resolve(define(shape)) : shape)

  const visit = (tree: Tree): Flat => {
    if (typeof tree === "string") {
      define(tree)
      return tree
    }
    switch (tree.is) {
      case "all":
        return tree.parts.map(visit).reduce(intersect)
      case "nullable":
        return { ...tree, shape: visit(tree.shape) }
      case "record":
        return { ...tree, value: visit(tree.value) }
      case "array":
        return { ...tree, item: visit(tree.item) }
      case "union":
        return { ...tree, members: separate(tree.members.map(visit)) }
      case "variants":
        return mapVariants(tree, visit)
      case "object": {
        const { fields, rule, ...rest } = tree
        return {
          ...rest,
          fields: fields.map((field) => ({ ...field, shape: visit(field.shape) })),
          ...(rule && { rule: { ...rule, when: visit(rule.when), also: visit(rule.also) } }),
        }
      }
      default:
        return tree
    }
  }

  const intersect = (left: Flat, right: Flat): Flat => {
    const [a, b] = [resolve(left), resolve(right)]
    if (b.is === "variants") return mapVariants(b, (branch) => intersect(a, branch))
    if (b.is === "union") return { ...b, members: b.members.map((member) => intersect(a, member)) }
    if (a.is !== "object" || b.is !== "object") return refuse(`an intersection of ${a.is} and ${b.is}`)
    if (a.rule && b.rule) refuse("two conditions on one object")
    // A branch narrows a shared field, such as its tag, and inherits its leniency.
    const fields = new Map<string, Field<string>>()
    for (const field of [...a.fields, ...b.fields]) fields.set(field.name, { ...fields.get(field.name), ...field })
    return { ...a, ...b, fields: [...fields.values()] }
  }

  /**
   * Callers tell untagged objects apart with `in`. Unknown fields are kept, so a blob with `text: null` would pass for
   * text; each member therefore drops the fields that mark its siblings.
   */
  const separate = (members: ReadonlyArray<Flat>): ReadonlyArray<Flat> => {
    const objects = members.map(resolve)
    if (!objects.every((form): form is Struct<string> => form.is === "object")) return members
    const marks = new Set(objects.flatMap(({ fields }) => fields.filter((f) => f.required).map((f) => f.name)))
    return objects.map((object) => {
      const foreign = [...marks].filter((name) => !object.fields.some((field) => field.name === name))
      const dropped = foreign.map((name): Field<string> => ({ name, shape: { is: "never" }, salvage: true }))
      return { ...object, fields: [...object.fields, ...dropped] }
    })
  }

  return new Map([...trees.keys()].map((name) => [name, define(name)]))
}
