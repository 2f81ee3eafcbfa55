import * as Effect from "effect/Effect"
import type * as Connection from "../../connection/Connection.ts"
import { type CallError, Unsupported } from "../../session/errors.ts"
import type { ConfigOption } from "../../session/state/SessionState.ts"
import { ProfileFailed } from "../errors.ts"
import type { Driver } from "./Driver.ts"
import type { Link } from "./Link.ts"

/** Whether the values in the state are this connection's. After a reconnect they may be those of the last. */
type Known = "fresh" | "stale"

const findOption = ({ journal }: Driver, name: string): ConfigOption | undefined =>
  journal.state.options.find(({ id }) => id === name) ?? journal.state.options.find(({ category }) => category === name)

const findValue = (option: ConfigOption, wanted: string | boolean): string | boolean | undefined => {
  const text = String(wanted)
  if (option.type === "boolean") return text === "true" ? true : text === "false" ? false : undefined
  const named = option.choices.filter(({ name }) => name.toLowerCase() === text.toLowerCase())
  return (option.choices.find(({ value }) => value === text) ?? (named.length === 1 ? named[0] : undefined))?.value
}

/** Sets an option by whichever method the agent has for it, and gives the option's id. */
const change = Effect.fnUntraced(function* (
  session: Driver,
  link: Link,
  name: string,
  wanted: string | boolean,
  known: Known,
): Effect.fn.Return<readonly [id: string, value: string | boolean], CallError | Unsupported> {
  const { journal } = session
  const option = findOption(session, name)
  if (option === undefined)
    return yield* new Unsupported({ feature: `the option ${name}`, offered: journal.state.options.map(({ id }) => id) })
  const value = findValue(option, wanted)
  if (value === undefined) {
    const offered = option.type === "select" ? option.choices.map((choice) => choice.value) : ["true", "false"]
    return yield* new Unsupported({ feature: `the ${name} ${JSON.stringify(wanted)}`, offered })
  }
  if (value === option.value && known === "fresh") return [option.id, value]

  const sessionId = journal.id
  const { adapter } = link
  if (option.setWith === "session/set_config_option")
    yield* session.call(link, option.setWith, adapter.setOption(sessionId, option.id, value), (result) =>
      adapter.reader.setup(result),
    )
  else if (option.setWith === "session/set_mode") {
    const modeId = String(value)
    yield* session.call(link, option.setWith, { sessionId, modeId }, () => [{ _tag: "ModeChanged", modeId }])
  } else {
    const modelId = String(value)
    // The protocol has dropped this method, but an agent that still lists `models` has no other way to choose one.
    const method = option.setWith as Connection.ExtensionMethod
    yield* session.call(link, method, { sessionId, modelId }, () => [{ _tag: "ModelChanged", modelId }], {
      unchecked: true,
    })
  }
  return [option.id, value]
})

/** Sets an option for the application, and remembers it for a reconnect. */
export const setOption = (
  session: Driver,
  link: Link,
  name: string,
  wanted: string | boolean,
  known: Known = "fresh",
) => Effect.map(change(session, link, name, wanted, known), ([id, value]) => void session.settings.set(id, value))

/** Applies the application's settings and then, unless one of them is the mode, the mode in which the agent asks. */
export const configure = Effect.fnUntraced(function* (
  session: Driver,
  link: Link,
  settings: ReadonlyArray<readonly [string, string | boolean]>,
  known: Known,
): Effect.fn.Return<void, CallError | Unsupported | ProfileFailed> {
  for (const [name, value] of settings) yield* setOption(session, link, name, value, known)
  const { profile } = link
  const mode = profile?.ask?.mode
  const option = findOption(session, "mode")
  if (profile === undefined || mode === undefined || (option && session.settings.has(option.id))) return
  if (profile.ask?.stricterModes?.some((stricter) => stricter === option?.value) && known === "fresh") return
  const failed = (why: string, cause?: unknown) =>
    session.allowsEverything
      ? Effect.void
      : Effect.fail(new ProfileFailed({ message: `Cannot make ${profile.names[0]} ask before it acts: ${why}`, cause }))
  yield* change(session, link, "mode", mode, known).pipe(
    Effect.flatMap(([, value]) =>
      findOption(session, "mode")?.value === value ? Effect.void : failed(`it did not enter the mode ${mode}`),
    ),
    Effect.catchTag(["Unsupported", "AgentError", "InvalidResponse"], (error) => failed(error.message, error)),
  )
})
