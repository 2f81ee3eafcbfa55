/** The permission rules in the configuration of OpenCode, and of agents that are built on it. */
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import { locate, systemFolders } from "../home.ts"
import type { Disk, Situation } from "../model.ts"
import { at, decode, type Json, merge, objectAt } from "../settingsFile.ts"

/** The last rule that matches decides. */
export interface Rule {
  readonly tool: string
  readonly pattern: string
  readonly action: string
}

/** The rules of a configuration, or of one agent in it. */
export const rulesOf = (section: unknown): ReadonlyArray<Rule> => {
  const spelled = (value: unknown): Json => (typeof value === "string" ? { "*": value } : objectAt(value))
  const switches = Object.entries(objectAt(section, "tools")).map(([tool, on]) => {
    return [tool.replace(/^(write|patch)$/, "edit"), on ? "allow" : "deny"] as const
  })
  return Object.entries(merge(Object.fromEntries(switches), spelled(at(section, "permission")))).flatMap(
    ([tool, value]) =>
      Object.entries(spelled(value)).flatMap(([pattern, action]) =>
        Predicate.isString(action) ? [{ tool, pattern, action }] : [],
      ),
  )
}

/** The agents that are defined in Markdown files below a folder. */
const markdownAgents = Effect.fnUntraced(function* (disk: Disk, folder: string) {
  const agents: Array<readonly [string, Json]> = []
  for (const kind of ["agent", "agents", "mode", "modes"])
    for (const file of (yield* disk.list(`${folder}/${kind}`)).filter((name) => name.endsWith(".md"))) {
      const [, head = ""] =
        /^\uFEFF?---\r?\n([^]*?)\r?\n---/.exec((yield* disk.read(`${folder}/${kind}/${file}`)) ?? "") ?? []
      // It forgives a description that is not YAML, so only the fields that matter are parsed.
      const fields = head.match(/^(name|mode|tools|permission):.*(\r?\n([ \t#].*)?$)*/gm) ?? []
      const Yaml = yield* Effect.promise(() => import("effect/encoding/Yaml"))
      const values = objectAt(Result.getOrUndefined(Yaml.parse(fields.join("\n"))))
      const name = Predicate.isString(values.name) ? values.name : file.slice(0, -3).replaceAll("\\", "/")
      agents.push([name, kind.startsWith("mode") ? { ...values, mode: "primary" } : values])
    }
  return { agent: Object.fromEntries(agents) }
})

/** The names by which one such agent finds its configuration. */
export interface Naming {
  /** That of its folders; in capitals, the start of its variables. */
  readonly name: string
  readonly files: ReadonlyArray<string>
  readonly folders: ReadonlyArray<string>
}

/** The configuration that it will obey, merged in its own order, and the part of it that came in a variable. */
export const readConfig = Effect.fnUntraced(function* (
  { checkout, disk, env }: Situation,
  { name, files, folders }: Naming,
) {
  const variable = (suffix: string) => `${name.toUpperCase()}_${suffix}`
  const fill = (text: string | undefined) => text?.replace(/\{env:([^}]+)\}/g, (_, key: string) => env[key] ?? "")
  const file = (path: string) => Effect.flatMap(disk.read(path), (text) => decode(fill(text), path))
  const filesIn = (folder: string) => files.map((each) => file(`${folder}/${each}`))
  const allIn = (folder: string) => [...filesIn(folder), markdownAgents(disk, folder)]
  const present = (...paths: ReadonlyArray<string | undefined>) =>
    paths.flatMap((path) => (path && locate(path, env)) || [])

  const project =
    checkout.use === "obey" && !/^(1|true)$/i.test(env[variable("DISABLE_PROJECT_CONFIG")] ?? "")
      ? checkout.folders
      : []
  const user = present(`\${XDG_CONFIG_HOME:-~/.config}/${name}`)
  const dotted = [...project.toReversed(), "~"].flatMap((folder) => folders.map((each) => `${folder}/${each}`))
  const inline = yield* decode(fill(env[variable("CONFIG_CONTENT")]), variable("CONFIG_CONTENT"))
  const layers = yield* Effect.all([
    ...user.flatMap((folder) => [file(`${folder}/config.json`), ...filesIn(folder)]),
    ...present(env[variable("CONFIG")]).map(file),
    ...project.flatMap(filesIn),
    ...user.map((folder) => markdownAgents(disk, folder)),
    ...present(...dotted, env[variable("CONFIG_DIR")]).flatMap(allIn),
    Effect.succeed(inline),
    ...systemFolders(env, name).flatMap(filesIn),
    Effect.map(decode(env[variable("PERMISSION")], variable("PERMISSION")), (permission) => ({ permission })),
  ])
  const config = layers.map(spelledOut).reduce(merge)
  return { config: merge(config, { agent: objectAt(config, "mode") }), inline: spelledOut(inline) }
})

/** `"permission": "deny"` stands for `{"*": "deny"}`, and would be lost in a merge. */
const spelledOut = (section: Json): Json =>
  Object.fromEntries(
    Object.entries(section).map(([key, value]) => {
      if (key === "permission" && typeof value === "string") return [key, { "*": value }]
      if ((key !== "agent" && key !== "mode") || !Predicate.isObject(value)) return [key, value]
      return [
        key,
        Object.fromEntries(Object.entries(value).map(([name, agent]) => [name, spelledOut(objectAt(agent))])),
      ]
    }),
  )
