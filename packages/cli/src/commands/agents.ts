/** `acpe agents`, `acpe info` and `acpe login`. */
import { Agent, type Client, Elicitations, Profile, type SessionState, Supervisor } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Semaphore from "effect/Semaphore"
import * as Config from "../config/Config.ts"
import { resolveSandbox } from "../config/sandbox.ts"
import { parseTime } from "../config/time.ts"
import { chooseAgent, connect } from "../conversation/agent.ts"
import { explain, Failure, usage } from "../Failure.ts"
import { stderr, stdout } from "../stdio.ts"
import type { Stop } from "../Stop.ts"
import { personOnStderr, type TerminalPerson } from "../terminal/index.ts"
import { columns } from "../terminal/layout.ts"
import { harmless, oneLine } from "../text.ts"
import type { Flags } from "../usage/parse.ts"
import { writeJson } from "../views/json.ts"

export const list = Effect.fnUntraced(function* (flags: Flags) {
  const { sources } = yield* Config.load(flags)
  const own = new Map(sources.toReversed().flatMap(({ values }) => Object.entries(values.agents ?? {})))
  const known = yield* Effect.forEach(Profile.known, (profile) =>
    Effect.map(Agent.installed(profile), (path) => {
      const { names, npm, program, tried } = profile
      const status = path ? "installed" : npm ? "via npx" : "missing"
      return { name: names[0], status, tried, runs: path ?? (npm ? `${npm.name}@${npm.version}` : program) }
    }),
  )
  const agents = [
    ...[...own].map(([name, entry]) => {
      return { name, status: "configured", tried: false, runs: typeof entry === "string" ? entry : entry.command }
    }),
    ...[{ name: "demo", status: "built in", tried: true, runs: "acpe sim" }, ...known].filter(
      ({ name }) => !own.has(name),
    ),
  ]
  if (flags.format === "json") return writeJson(agents.map((agent) => `${JSON.stringify(agent)}\n`).join(""))
  const rows = agents.map(({ name, status, tried, runs }) => [oneLine(name), status, tried ? "yes" : "", oneLine(runs)])
  stdout.write(columns([["NAME", "STATUS", "TRIED", "RUNS"], ...rows]))
})

/** A connection that is given no work, and no permission. */
const visit = Effect.fnUntraced(function* (flags: Flags, stop: Stop, purpose: "info" | "login") {
  const config = yield* Config.load(flags)
  yield* stop.after(yield* parseTime(flags.timeout, "The timeout"))
  const choice = yield* chooseAgent(flags, config)
  // In a login, agents print the address to visit on stderr, or open a browser that the user may want to keep.
  const keepDaemons = purpose === "login"
  const showStderr = purpose === "login" || flags.verbose === true
  const onStderr = (text: string) => Effect.sync(() => void (showStderr && stderr.write(harmless(text))))
  // A login may write anywhere, and is given no work.
  const sandbox = purpose === "login" ? "off" : (yield* resolveSandbox(flags, config)).sandbox
  stop.phase = "initialize"
  const connecting = connect(
    { choice, flags, cwd: config.cwd, onStderr, keepDaemons },
    { terminalLogin: true, sandbox },
  )
  const supervisor = yield* Supervisor.make({ mode: "deny-all" })
  return { cwd: config.cwd, client: yield* Effect.provideService(connecting, Supervisor.Supervisor, supervisor) }
})

const optionOf = (option: SessionState.ConfigOption) => ({
  id: option.id,
  value: option.value,
  values: option.type === "select" ? option.choices.map(({ value }) => value) : [true, false],
})

export const info = Effect.fnUntraced(function* (flags: Flags, stop: Stop) {
  const { client, cwd } = yield* visit(flags, stop, "info")
  const { name = null, version = null, protocolVersion, capabilities, authMethods } = client.info
  stop.phase = "auth/status"
  const status = yield* Effect.orElseSucceed(client.authStatus, () => undefined)
  // Only a session tells the options, and whether an agent that reports no login state needs a login.
  stop.phase = "session/new"
  const session = yield* Effect.result(Effect.flatMap(client.newSession({ cwd }), ({ state }) => state))
  const refusal = session._tag === "Failure" ? session.failure : undefined
  const facts = {
    name,
    version,
    protocolVersion,
    login: refusal?._tag === "LoginRequired" ? "unauthenticated" : (status?.state ?? "unknown"),
    loginMethods: authMethods.map(({ id, name }) => ({ id, name })),
    capabilities: Object.entries(capabilities).flatMap(([capability, has]) => (has ? [capability] : [])),
    options: session._tag === "Success" ? session.success.options.map(optionOf) : [],
    sessionError: refusal ? explain(refusal).message : null,
  }
  if (flags.format === "json") return writeJson(`${JSON.stringify(facts)}\n`)
  const rows = [
    ["Agent", `${name ?? "unnamed"} ${version ?? ""}`],
    ["Protocol", `ACP v${protocolVersion}`],
    ["Login", facts.login.replace("_", " ")],
    ["Login methods", authMethods.map(({ id }) => id).join(", ") || "none"],
    ["Capabilities", facts.capabilities.join(", ")],
    ...facts.options.map(({ id, value, values }) => [`Option ${id}`, `${value} (of ${values.join(", ")})`]),
    ...(facts.sessionError ? [["No session", facts.sessionError]] : []),
  ]
  const cells = rows.map((row) => row.map((cell) => oneLine(cell, 4000)))
  stdout.write(columns(cells, { width: stdout.stream.columns }))
}, Effect.scoped)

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

export const login = Effect.fnUntraced(function* (flags: Flags, named: string | undefined, stop: Stop) {
  const person = personOnStderr(process.cwd())
  const oneAtATime = Semaphore.makeUnsafe(1)
  const questions = yield* Layer.build(
    person
      ? Elicitations.layer({ handler: (question) => oneAtATime.withPermit(person.elicit(question)) })
      : Layer.empty,
  )
  const { client } = yield* Effect.provideContext(visit(flags, stop, "login"), questions)
  const method = named ?? (yield* pickMethod(client.info.authMethods, person))
  stop.phase = "the login"
  yield* Effect.catchTag(client.login(method), ["AgentError", "LoginRequired"], (error) => {
    const { message } = error._tag === "AgentError" ? explain(error) : error
    return new Failure({ kind: "login", message })
  })
  stdout.write(`Logged in with ${oneLine(method)}.\n`)
}, Effect.scoped)
