import { Policy } from "@acp-effect/core"
import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"

const outline = (mode: Policy.Mode, ...rules: ReadonlyArray<Policy.Rule>) =>
  Policy.outlineOf(Policy.make({ mode, rules }))

it("a mode could let a write through unless it refuses all of them", () => {
  expect(Policy.modes.filter((mode) => !Policy.mayWrite(outline(mode)))).toEqual(["read-only", "deny-all"])
  expect(outline("allow-edits").loosest).toMatchObject({ read: "allow", edit: "allow", delete: "ask", execute: "ask" })
})

it.each<[Policy.Match, boolean]>([
  [{ kind: "edit", paths: ["src/**"] }, true],
  [{ paths: ["src/**"] }, true],
  [{ commands: ["npm test"] }, true],
  [{ kind: "other" }, true],
  [{ tools: ["tickets/lookup"] }, true],
  [{ kind: ["read", "fetch"] }, false],
])("an allow rule %j under read-only could write: %s", (match, writes) => {
  expect(Policy.mayWrite(outline("read-only", Policy.allow(match)))).toBe(writes)
})

it("only a rule about a whole kind tightens that kind", () => {
  const some = { kind: "delete", paths: ["a"], from: "/work" } as const
  expect(outline("allow-all", Policy.deny({ kind: "edit" }), Policy.deny(some), Policy.ask({ kind: "move" }))).toEqual({
    loosest: expect.objectContaining({ edit: "deny", delete: "allow", move: "ask" }),
    looking: "allow",
    allow: [],
    deny: [{ kind: "edit" }, some],
    ask: [{ kind: "move" }],
    opaque: false,
  })
})

it("code could allow anything that no declared rule or stricter policy denies", () => {
  const code = Policy.rule("code", () => Effect.undefined)
  expect(outline("deny-all", code, Policy.deny({ kind: "edit" }))).toMatchObject({
    loosest: { edit: "deny", execute: "allow" },
    opaque: true,
  })
  const { judge } = Policy.make({ mode: "deny-all" })
  const handMade = { judge, allowsEverything: false }
  expect(Policy.mayWrite(Policy.outlineOf(handMade))).toBe(true)
  const limit = Policy.fromDocument({ version: 1, mode: "read-only", deny: [{ paths: [".env"] }] })
  const both = Policy.outlineOf(Policy.stricter(handMade, limit))
  expect([Policy.mayWrite(both), both.deny, both.opaque]).toEqual([false, [{ paths: [".env"] }], true])
})

it("commands that only look are no reason to expect a write", () => {
  expect(Policy.modes.map((mode) => outline(mode).looking)).toEqual(["allow", "allow", "allow", "allow", "deny"])
  expect(outline("read-only").loosest.execute).toBe("deny")
  expect(outline("read-only", Policy.deny({ kind: "execute" })).looking).toBe("deny")
  expect(outline("deny-all", Policy.allow({ kind: "read" })).looking).toBe("allow")
})

it("a rule about some tools leaves the rest of their kind open", () => {
  expect(outline("review", Policy.deny({ kind: "other", tools: ["tickets/*"] })).loosest.other).toBe("ask")
})
