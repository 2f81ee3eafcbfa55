import { type Client, Elicitations } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Semaphore from "effect/Semaphore"
import { visit } from "../conversation/visit.ts"
import { explain, Failure, usage } from "../Failure.ts"
import { print } from "../Stdio.ts"
import { Stop } from "../Stop.ts"
import { personOnStderr, type TerminalPerson } from "../terminal/index.ts"
import { oneLine } from "../text.ts"
import type { Flags } from "../usage/parse.ts"

const pickMethod = Effect.fnUntraced(function* (
  methods: ReadonlyArray<Client.AuthMethod>,
  person: TerminalPerson | undefined,
) {
  const [only] = methods
  if (only === undefined) {
    const hint = "Log in with the agent's own program, or set its API key."
    return yield* new Failure({ kind: "login", message: "The agent offers no way to log in from here", hint })
  }
  if (methods.length === 1) return only.id
  if (person === undefined) return yield* usage(`Name a login method: ${methods.map(({ id }) => id).join(", ")}`)
  const choices = methods.map(({ id, name, description }) => ({ value: id, label: name, note: description }))
  return (
    (yield* person.choose("Log in with", choices)) ?? (yield* new Failure({ kind: "login", message: "Not logged in" }))
  )
})

export const login = Effect.fnUntraced(function* (flags: Flags, named: string | undefined) {
  const stop = yield* Stop
  const person = yield* personOnStderr(process.cwd())
  const oneAtATime = Semaphore.makeUnsafe(1)
  const questions = yield* Layer.build(
    person
      ? Elicitations.layer({ handler: (question) => oneAtATime.withPermit(person.elicit(question)) })
      : Layer.empty,
  )
  const { client } = yield* Effect.provideContext(visit(flags, "login"), questions)
  const method = named ?? (yield* pickMethod(client.info.authMethods, person))
  stop.phase = "the login"
  yield* Effect.catchTag(client.login(method), ["AgentError", "LoginRequired"], (error) => {
    const { message } = error._tag === "AgentError" ? explain(error) : error
    return new Failure({ kind: "login", message })
  })
  yield* print(`Logged in with ${oneLine(method)}.\n`)
}, Effect.scoped)
