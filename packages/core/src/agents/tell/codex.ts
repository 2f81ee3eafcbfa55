/** Codex takes configuration as JSON in a variable. */
import * as Effect from "effect/Effect"
import { locate } from "../home.ts"
import type { Situation, Tell } from "../model.ts"
import { decode, merge } from "../settingsFile.ts"

/** It reads rules from files alone, and a command that one allows runs unasked. */
const allowingRules = Effect.fnUntraced(function* ({ checkout, disk, env }: Situation, home: string) {
  const trusted = checkout.settings.filter(({ name }) => checkout.use === "obey" && name.endsWith("rules"))
  const found: Array<string> = []
  for (const folder of [locate(`${home}/rules`, env) ?? [], trusted.map(({ path }) => path)].flat())
    for (const name of yield* disk.list(folder)) {
      const text = name.endsWith(".rules") ? yield* disk.read(`${folder}/${name}`) : undefined
      const rules =
        text
          ?.replace(/^\s*#.*/gm, "")
          .split(/\bprefix_rule\s*\(/)
          .slice(1) ?? []
      // With no decision, a rule allows.
      if (rules.some((rule) => !/\bdecision\s*=\s*["'](prompt|forbidden)["']/.test(rule)))
        found.push(`${folder}/${name}`)
    }
  return found
})

export const tellCodex = (home: string): Tell => ({
  launch: Effect.fnUntraced(function* (situation) {
    const { checkout, env, terms } = situation
    const overruledBy = terms.allowsEverything ? [] : yield* allowingRules(situation, home)
    if (checkout.use !== "ignore") return { overruledBy }
    const projects = Object.fromEntries(checkout.folders.map((folder) => [folder, { trust_level: "untrusted" }]))
    const config = merge(yield* decode(env.CODEX_CONFIG, "CODEX_CONFIG"), { projects })
    return { env: { CODEX_CONFIG: JSON.stringify(config) }, overruledBy }
  }),
})
