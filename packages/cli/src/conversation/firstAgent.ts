/** What happens when no agent is named anywhere. */
import { Agent, Profile } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import { usage } from "../Failure.ts"
import type { Person } from "./Person.ts"

/** Someone who has `claude` has Claude, though its adapter for ACP is yet to be fetched. */
const isInstalled = (profile: Profile.Profile) =>
  Effect.map(
    Effect.forEach(profile.npm ? [profile.program, profile.names[0]] : [profile.program], (program) =>
      Agent.installed({ ...profile, program }),
    ),
    (paths) => paths.some(Boolean),
  )

export const offerAgents = Effect.fnUntraced(function* (configured: ReadonlyArray<string>, person: Person | undefined) {
  const installed = (yield* Effect.filter(Profile.known, isInstalled)).map(({ names }) => names[0])
  const names = [...new Set([...configured, ...installed])]
  const [first] = names
  const choices = [
    ...names.map((name) => ({ value: name, label: name })),
    { value: "demo", label: "demo", note: "a simulated agent" },
  ]
  const title = 'Which agent? To keep one, set "agent" in ~/.config/acpe/config.json'
  const picked = person && first !== undefined ? yield* person.choose(title, choices) : undefined
  if (picked !== undefined) return picked
  return yield* usage(
    "No agent is chosen",
    first === undefined
      ? "None is installed. Try `--agent demo`, or one from `acpe agents`, which is fetched when you name it."
      : `You have ${names.join(", ")}. Pass one, as in \`--agent ${first}\`.`,
  )
})
