import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import type { Link, World } from "../agent/link.ts"
import { Stage } from "../agent/stage.ts"
import { at, objectsAt, stringAt } from "../json.ts"
import type { ConfigOption, Script } from "../script.ts"
import * as Sim from "../Sim.ts"
import { type Entry, isClientCall, Tape } from "./tape.ts"

/** A recording, read. */
export interface Recording {
  readonly entries: ReadonlyArray<Entry>
  /** The number of the last line, if that is incomplete. */
  readonly cutOffAt?: number | undefined
}

/** The recorded agent's own modes and options, for plausible answers. */
const settingsOf = (entries: ReadonlyArray<Entry>): Script => {
  const first = (path: string) => entries.find(({ dir, msg }) => dir === "in" && at(msg?.result, path))?.msg?.result
  const modes = first("modes")
  const configOptions = objectsAt(first("configOptions"), "configOptions").map((option): ConfigOption => {
    const choices = objectsAt(option, "options").flatMap((choice) => [choice, ...objectsAt(choice, "options")])
    return {
      id: String(option.configId ?? option.id),
      name: String(option.name),
      ...(typeof option.category === "string" && { category: option.category }),
      value: typeof option.currentValue === "boolean" ? option.currentValue : String(option.currentValue),
      values: choices.flatMap((choice) => stringAt(choice, "value") ?? []),
    }
  })
  const ids = objectsAt(modes, "modes.availableModes").map((mode) => stringAt(mode, "id"))
  return {
    configOptions,
    modes: Arr.dedupe([stringAt(modes, "modes.currentModeId"), ...ids].flatMap((id) => id ?? [])),
  }
}

/** Plays a recording as an agent. Calls that it lacks get a plausible answer, or fail the test if `strict`. */
export const replay = (
  { entries, cutOffAt }: Recording,
  options?: { readonly strict?: boolean | undefined },
): Script => {
  const all = Object.values(Arr.groupBy(entries, ({ conn = 1 }) => `connection ${conn}`))
  // Connections that got no further than `initialize` were only the recorded client's way of finding its agent.
  const used = all.filter((tape) => tape.some((entry) => isClientCall(entry) && entry.msg?.method !== "initialize"))
  const connections = used.length > 0 ? used : all.slice(-1)
  const offered = connections[0]
    ?.map(({ dir, msg }) => dir === "in" && at(msg?.result, "protocolVersion"))
    .find(Boolean)
  const version = offered === 2 ? 2 : 1
  const ending = cutOffAt === undefined ? "The recording ends here." : `The recording is cut off in line ${cutOffAt}.`
  const tapes = new WeakMap<Link, Tape>()
  const played = new WeakMap<World, Set<Link>>()

  const start = Stage.use(({ fork, link }) => {
    const index = Math.min(played.get(link.world)?.size ?? 0, connections.length - 1)
    const tape = new Tape(link, connections[index] ?? [])
    tapes.set(link, tape)
    const end = Effect.suspend(() =>
      tape.owes ? link.exit(1, `${ending}\n`) : cutOffAt === undefined ? Effect.void : link.stderr(`${ending}\n`),
    )
    return fork(Effect.andThen(tape.play(), end))
  })

  const handle = Stage.use(
    Effect.fnUntraced(function* (scene) {
      const { call, link, session } = scene
      const { configId, value, protocolVersion, sessionId } = call.params
      if (call.method !== "initialize") played.set(link.world, (played.get(link.world) ?? new Set()).add(link))
      else if (Number(protocolVersion) < version) return yield* Sim.byDefault
      if (typeof configId === "string" && (typeof value === "string" || typeof value === "boolean"))
        session.config[configId] = value
      const tape = tapes.get(link)
      if (tape?.claim(scene)) return void (call.handled = true)
      if (call.method === "session/cancel") yield* tape?.withdraw(sessionId) ?? Effect.void
      if (call.id === undefined) return
      const lacking = `The recording has no ${call.method} at this point.`
      if (options?.strict) {
        link.world.journal.complain(lacking)
        return yield* Sim.fail(lacking)
      }
      if (call.method === "session/prompt" && cutOffAt !== undefined) return yield* Sim.fail(ending)
    }),
  )

  return {
    ...settingsOf(entries),
    name: "replay",
    versions: [version],
    adoptSessions: true,
    onConnect: start,
    handlers: { "*": handle },
    prompt: Sim.say("The recording has no more turns."),
  }
}
