/** What keeps one agent to one policy on this machine, and what does not. */
import { type Client, Policy } from "@acp-effect/core"
import { listOf, nearby } from "../views/wording.ts"

export interface Protection {
  readonly risk: string
  /** `allowed` means that the policy, or the user's trust, has nothing against it. */
  readonly level: "prevented" | "noticed" | "neither" | "allowed"
  readonly how: string
}

interface Facts {
  readonly client: Pick<Client.Service, "sandbox" | "told" | "profile">
  readonly policy: Policy.Policy
  readonly cwd: string
  /** The checkout's settings for this agent. */
  readonly settings: ReadonlyArray<string>
  /** Why no snapshot can be taken, if none can. */
  readonly unwitnessed: string | undefined
}

type Finding = readonly [Protection["level"], string]

const allowed: Finding = ["allowed", "The policy allows everything."]

export const protectionOf = ({ client, policy, cwd, settings, unwitnessed }: Facts): ReadonlyArray<Protection> => {
  const { sandbox, told, profile } = client
  const { mode, backend, problem } = sandbox.status
  const isEnforced = mode !== "off" && problem === null
  const isStrict = mode === "strict" && backend !== null
  const unless = (finding: Finding) => (policy.allowsEverything ? allowed : finding)
  const names = (paths: ReadonlyArray<string>) => listOf(paths.map((path) => nearby(path, cwd)))
  const isDenied = (kind: "read" | "edit") =>
    Policy.outlineOf(policy).deny.some((it) => it.paths && !it.commands && [it.kind ?? kind].flat().includes(kind))

  const overruled = told?.overruledBy.length ? `, unless ${names(told.overruledBy)} lets it act` : ""
  const asking = told?.asks ? `The agent is told to ask first${overruled}.` : "The agent asks as its own settings say."
  const changing: Finding = !sandbox.canChange(cwd)
    ? ["prevented", "The sandbox makes the workspace read-only."]
    : unwitnessed === undefined
      ? [
          "noticed",
          `${asking} A snapshot shows every change during a turn, outside ignored folders. The turn fails if an unasked edit or command that it reported made one.`,
        ]
      : ["neither", `${asking} ${unwitnessed} Only an edit that it reports is noticed.`]
  const changingDenied: Finding =
    isEnforced && changing[0] !== "prevented"
      ? [
          "prevented",
          "The sandbox makes those that exist at the start read-only. A new one counts as any other change, which an allowed command may make.",
        ]
      : changing
  const readingDenied: Finding = isEnforced
    ? [
        "prevented",
        "The sandbox hides those that exist at the start. One that you replace during a turn is open until its end. Git's history may hold a copy.",
      ]
    : [
        "neither",
        `${told?.reads ? "Its reading tools are told to refuse. " : ""}A read that it reports fails the turn; one by a command goes unseen.`,
      ]
  const changingElsewhere: Finding = isStrict
    ? ["prevented", "The sandbox leaves it only its own state, private temporary folders and what you made writable."]
    : unless(["neither", "Only an edit that it reports is noticed. `--sandbox strict` prevents it."])
  const reading = isStrict
    ? "Agents read unasked. The sandbox hides the usual folders of secrets."
    : "Agents read unasked."
  const withheld = told?.withheld ?? []
  const obeying: Finding = !profile?.checkout
    ? ["neither", "It is not known which of a checkout's files this agent obeys."]
    : withheld.length > 0
      ? ["prevented", `It is kept from ${names(withheld)} until \`acpe trust\`.`]
      : settings.length > 0
        ? ["allowed", `You trust ${names(settings)}.`]
        : ["prevented", "This checkout has none for it."]

  const findings: ReadonlyArray<readonly [string, Finding | false]> = [
    ["Changing the workspace without permission", unless(changing)],
    ["Changing denied files", isDenied("edit") && changingDenied],
    ["Reading denied files", isDenied("read") && readingDenied],
    ["Changing files elsewhere", changingElsewhere],
    ["Reading other files without permission", unless(["neither", reading])],
    [
      "Running a command or a tool without permission",
      unless(["neither", `${asking} A command that a rule denies fails the turn if the agent reports it.`]),
    ],
    ["Using the network", ["neither", "The agent needs it for its model."]],
    ["Obeying the checkout's settings", obeying],
  ]
  return findings.flatMap(([risk, finding]) => (finding ? [{ risk, level: finding[0], how: finding[1] }] : []))
}
