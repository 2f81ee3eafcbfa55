import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import type * as Connection from "../../connection/Connection.ts"
import { type CallError, Unsupported } from "../../session/errors.ts"
import { findOption } from "../../session/state/options.ts"
import type { ConfigOption } from "../../session/state/SessionState.ts"
import { waitAtMost } from "../../transport/realTime.ts"
import { ProfileFailed } from "../../agents/errors.ts"
import type { Driver } from "./Driver.ts"
import type { Link } from "./Link.ts"

/** Whether the values in the state are this connection's. After a reconnect they may be those of the last. */
type Known = "fresh" | "stale"

const findValue = (option: ConfigOption, wanted: string | boolean): string | boolean | undefined => {
  const text = String(wanted)
  if (option.type === "boolean") return text === "true" ? true : text === "false" ? false : undefined
  const named = option.choices.filter(({ name }) => name.toLowerCase() === text.toLowerCase())
  return (option.choices.find(({ value }) => value === text) ?? (named.length === 1 ? named[0] : undefined))?.value
}

/** Agents list these in part, or a moment after the session has opened. */
const isOpenEnded = (name: string | undefined) => name === "model" || name === "mode"

const awaitListing = ({ journal }: Driver, name: string) =>
  waitAtMost(
    Stream.runDrain(Stream.takeWhile(journal.changesOf(journal.id), (state) => !findOption(state, name))),
    "1 second",
  )

/** Sets an option by whichever method the agent has for it. */
const send = (
  session: Driver,
  link: Link,
  { id, setWith }: Pick<ConfigOption, "id" | "setWith">,
  value: string | boolean,
) => {
  const sessionId = session.journal.id
  const { adapter } = link
  if (setWith === "session/set_config_option")
    return Effect.asVoid(session.call(link, setWith, adapter.setOption(sessionId, id, value), adapter.reader.setup))
  const text = String(value)
  if (setWith === "session/set_mode")
    return Effect.asVoid(
      session.call(link, setWith, { sessionId, modeId: text }, () => [{ _tag: "ModeChanged", modeId: text }]),
    )
  // The protocol has dropped this method, but an agent that still lists `models` has no other way to choose one.
  const method = setWith as Connection.ExtensionMethod
  const changes = () => [{ _tag: "ModelChanged", modelId: text } as const]
  return Effect.asVoid(session.call(link, method, { sessionId, modelId: text }, changes, { unchecked: true }))
}

/** Sets an option, and gives its id and value. With `ask`, a model or a mode that is not listed is for the agent to refuse. */
const change = Effect.fnUntraced(function* (
  session: Driver,
  link: Link,
  name: string,
  wanted: string | boolean,
  known: Known,
  unlisted: "ask" | "refuse",
): Effect.fn.Return<readonly [id: string, value: string | boolean], CallError | Unsupported> {
  const { journal } = session
  if (isOpenEnded(name) && !findOption(journal.state, name)) yield* awaitListing(session, name)
  const option = findOption(journal.state, name)
  const listed = option && findValue(option, wanted)
  const feature = `the ${name} ${JSON.stringify(wanted)}`
  const unsupported = (reason?: string) => {
    if (!option)
      return new Unsupported({ feature: `the option ${name}`, offered: journal.state.options.map(({ id }) => id) })
    const offered = option.type === "select" ? option.choices.map((choice) => choice.value) : ["true", "false"]
    return new Unsupported({ feature, offered, reason })
  }
  const choosing = option?.type !== "boolean" && (isOpenEnded(name) || isOpenEnded(option?.category))
  if (listed === undefined && !(choosing && unlisted === "ask")) return yield* unsupported()
  const value = listed ?? String(wanted)
  const { id } = option ?? { id: name }
  if (value === option?.value && known === "fresh") return [id, value]

  yield* Effect.catchIf(
    send(session, link, { id, setWith: option?.setWith ?? "session/set_config_option" }, value),
    (error) => listed === undefined && error._tag === "AgentError" && error.limit === undefined,
    (error) => unsupported(`It said: ${error.message}`),
  )
  const now = findOption(journal.state, id)?.value
  // An agent may show a full id, which it does not list, by a short name that is part of it.
  const isShortFor = (shown: string) => shown !== option?.value || String(value).split(/\W/).includes(shown)
  const took = now === value || (listed === undefined && typeof now === "string" && isShortFor(now))
  if (choosing && !took)
    return yield* option ? new Unsupported({ feature, reason: `It took the request, but kept ${now}` }) : unsupported()
  return [id, value]
})

/** Sets an option for the application, and remembers it for a reconnect. */
export const setOption = (
  session: Driver,
  link: Link,
  name: string,
  wanted: string | boolean,
  known: Known = "fresh",
) =>
  Effect.map(change(session, link, name, wanted, known, "ask"), ([id, value]) => void session.settings.set(id, value))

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
  const option = findOption(session.journal.state, "mode")
  if (profile === undefined || mode === undefined || (option && session.settings.has(option.id))) return
  if (profile.ask?.stricterModes?.some((stricter) => stricter === option?.value) && known === "fresh") return
  const failed = (why: string, cause?: unknown) =>
    session.overseer.allowsEverything
      ? Effect.void
      : Effect.fail(new ProfileFailed({ message: `Cannot make ${profile.names[0]} ask before it acts: ${why}`, cause }))
  yield* Effect.catchTag(
    change(session, link, "mode", mode, known, "refuse"),
    ["Unsupported", "AgentError", "InvalidResponse"],
    (error) => failed(error.message, error),
  )
})
