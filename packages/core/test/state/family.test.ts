import { Family, SessionState } from "@acp-effect/core"
import { expect, it } from "@effect/vitest"
import { child, read, say, status, type Step, tool } from "./fold.ts"

type Sent = readonly [sessionId: string, step: Step]

const fold = (from: Family.Family, sent: ReadonlyArray<Sent>) =>
  sent.reduce((family, [id, step]) => Family.apply(family, id, read(2, Family.stateOf(family, id), step)), from)

const times = (count: number, f: (id: string) => ReadonlyArray<Sent>) =>
  Array.from({ length: count }, (_, index) => f(`c${index}`)).flat()

const starts = (id: string, parent = "root"): Sent => [parent, child(id, { state: { state: "running" } })]
const ends = (id: string): Sent => ["root", child(id, { state: { state: "idle" } })]
const edit = (id: string, status: string) => tool(id, { kind: "edit", status, locations: [{ path: `/${id}` }] })
const reads = (id: string, size: number) => tool(id, { status: "completed", rawOutput: "x".repeat(size) })

const held = (family: Family.Family) =>
  JSON.stringify(Family.children(family).map((id) => SessionState.timeline(Family.stateOf(family, id)))).length

it("folds each member's updates into a state of its own, and ignores strangers", () => {
  const before = fold(Family.make("root"), [starts("a"), starts("b", "a"), starts("root", "b"), starts("b")])
  const family = fold(
    before,
    ["root", "a", "b", "stranger"].map((id) => [id, say(id, "m")]),
  )
  const about = (id: string) => [
    Family.has(family, id),
    Family.parentOf(family, id),
    SessionState.textSince(Family.stateOf(family, id), 0).text,
  ]
  expect(["root", "a", "b", "stranger"].map(about)).toEqual([
    [true, undefined, "root"],
    [true, "root", "a"],
    [true, "a", "b"],
    [false, undefined, ""],
  ])
  expect(Family.children(family)).toEqual(["a", "b"])
  expect(SessionState.timeline(Family.stateOf(before, "a"))).toEqual([])
  expect(Family.has(fold(family, [["root", { _tag: "ReplayStarted" }]]), "a")).toBe(false)
})

it.each([
  ["finished", (id: string) => [ends(id)]],
  ["running", () => []],
])("keeps any number of %s children within one size, and their pending edits", (_, after) => {
  const size = 200_000
  let family = fold(Family.make("root", { size }), [starts("first"), ["first", edit("e", "pending")]])
  for (const sent of times(300, (id) => [starts(id), [id, reads("t", 20_000)], ...after(id)])) {
    family = fold(family, [sent])
    if (sent[0] !== "root") expect(SessionState.toolCall(Family.stateOf(family, sent[0]), "t")).toBeDefined()
  }
  expect(held(family)).toBeLessThan(size + 21_000)
  const since = Family.mark(family)
  family = fold(family, [["first", tool("e", { status: "completed" })]])
  expect(Family.changedFilesSince(family, since)).toEqual(["/e"])
})

it("lists the files that children changed since a mark, after their states have given way", () => {
  const before = fold(Family.make("root", { size: 10_000 }), [starts("old"), ["old", edit("old", "completed")]])
  const family = fold(before, [
    ["root", edit("own", "completed")],
    ...times(50, (id) => [starts(id), [id, edit(id, "completed")], [id, reads("t", 2000)], [id, status("idle")]]),
  ])
  expect(Family.children(family)).not.toContain("c0")
  expect(Family.has(family, "c0")).toBe(true)
  expect(Family.changedFilesSince(family, Family.mark(before))).toEqual([
    "/own",
    ...Array.from({ length: 50 }, (_, index) => `/c${index}`),
  ])
})

it("forgets finished children before one that is running", { timeout: 30_000 }, () => {
  const idle = { status: "idle" } as const
  let family = fold(Family.make("root"), [starts("first")])
  for (let index = 0; index < Family.maxChildren; index++)
    family = Family.apply(family, "root", { _tag: "SubagentChanged", sessionId: `c${index}`, foreground: idle })
  expect(["first", "c0", "c1"].map((id) => Family.has(family, id))).toEqual([true, false, true])
  expect(SessionState.subagent(Family.root(family), "first")?.foreground?.status).toBe("running")
})
