import { Profile, type SessionState, Witness } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import { visit } from "../conversation/visit.ts"
import { explain } from "../Failure.ts"
import { Stdio } from "../Stdio.ts"
import { Stop } from "../Stop.ts"
import { columns } from "../terminal/layout.ts"
import { oneLine } from "../text.ts"
import type { Flags } from "../usage/parse.ts"
import { protectionOf } from "./protection.ts"

const levels = { prevented: "Prevented", noticed: "Only noticed", neither: "Neither", allowed: "Allowed" }

const optionOf = (option: SessionState.ConfigOption) => ({
  id: option.id,
  value: option.value,
  values: option.type === "select" ? option.choices.map(({ value }) => value) : [true, false],
})

export const info = Effect.fnUntraced(function* (flags: Flags) {
  const [{ stdout }, stop] = [yield* Stdio, yield* Stop]
  const print = (rows: ReadonlyArray<ReadonlyArray<string>>) =>
    stdout.write(
      columns(
        rows.map((row) => row.map((cell) => oneLine(cell, 4000))),
        { width: stdout.stream.columns },
      ),
    )
  const { client, cwd, mode, policy, witness } = yield* visit(flags, "info")
  const { name = null, version = null, protocolVersion, capabilities, authMethods } = client.info
  stop.phase = "auth/status"
  const status = yield* Effect.orElseSucceed(client.authStatus, () => undefined)
  // Only a session tells the options, and whether an agent that reports no login state needs a login.
  stop.phase = "session/new"
  const session = yield* Effect.result(Effect.flatMap(client.newSession({ cwd }), ({ state }) => state))
  const refusal = session._tag === "Failure" ? session.failure : undefined
  const snapshot = witness && (yield* (yield* Witness.make({ ...witness, cwd })).snapshot)
  const settings = client.profile ? yield* Profile.settingsOf(client.profile, [cwd], process.env) : []
  const facts = {
    name,
    version,
    protocolVersion,
    login: refusal?._tag === "LoginRequired" ? "unauthenticated" : (status?.state ?? "unknown"),
    loginMethods: authMethods.map(({ id, name }) => ({ id, name })),
    capabilities: Object.entries(capabilities).flatMap(([capability, has]) => (has ? [capability] : [])),
    options: session._tag === "Success" ? session.success.options.map(optionOf) : [],
    sessionError: refusal ? explain(refusal).message : null,
    permissions: mode,
    sandbox: client.sandbox.status,
    protection: protectionOf({
      client,
      policy,
      cwd,
      settings: settings.map(({ path }) => path),
      unwitnessed: snapshot ? snapshot.reason : "The agent does not run on this disk.",
    }),
  }
  if (flags.format === "json") return stdout.writeObjects(facts)
  const { backend, problem } = facts.sandbox
  const inForce = backend
    ? `by ${backend}`
    : problem || facts.sandbox.mode === "off"
      ? "not in force"
      : "with nothing to enforce"
  print([
    ["Agent", `${name ?? "unnamed"} ${version ?? ""}`],
    ["Protocol", `ACP v${protocolVersion}`],
    ["Login", facts.login.replace("_", " ")],
    ["Login methods", authMethods.map(({ id }) => id).join(", ") || "none"],
    ["Capabilities", facts.capabilities.join(", ")],
    ...facts.options.map(({ id, value, values }) => [`Option ${id}`, `${value} (of ${values.join(", ")})`]),
    ...(facts.sessionError ? [["No session", facts.sessionError]] : []),
    ["Permissions", mode],
    ["Sandbox", `${facts.sandbox.mode}, ${inForce}${problem ? `. ${problem}` : ""}`],
  ])
  stdout.write("\n")
  print(
    Object.entries(levels).flatMap(([level, label]) =>
      facts.protection.filter((it) => it.level === level).map(({ risk, how }) => [label, `${risk}. ${how}`]),
    ),
  )
}, Effect.scoped)
