import { Policy } from "@acp-effect/core"
import { expect, it } from "@effect/vitest"
import { Deferred, Effect } from "effect"
import { at, change, offer, onNode, shell, supervise, workspace } from "./harness.ts"

const table: Record<Policy.Mode, readonly [string, string, string]> = {
  review: ["allow", "ask", "ask"],
  "read-only": ["allow", "reject", "reject"],
  "allow-edits": ["allow", "allow", "ask"],
  "allow-all": ["allow", "allow", "allow"],
  "deny-all": ["reject", "reject", "reject"],
}

const anythingElse = [
  at("read", "/etc/hosts"),
  at("read", "/work-other/a"),
  at("read"),
  at("edit"),
  at("edit", "/work/a", "/tmp/b"),
  at("edit", "~/a"),
  at("edit", "file:///etc/hosts"),
  at("edit", "/work/.git/hooks/pre-commit"),
  at("delete", "/work/a"),
  at("move", "/work/a", "/work/b"),
  at("fetch", "/work/a"),
  shell("make"),
  { title: "Read: README.md" },
  { ...at("read", "/work/a"), rawInput: { command: "cat a; rm a" } },
  { ...at("edit", "/work/a"), rawInput: { file_path: "/etc/hosts" } },
]

for (const mode of Policy.modes)
  it.effect(`${mode} follows its row of the table`, () =>
    Effect.gen(function* () {
      const [look, edit, other] = table[mode]
      const { verdict } = yield* supervise({ mode })
      expect(yield* Effect.forEach([at("read", "/work/a"), at("search", "src")], verdict)).toEqual([look, look])
      const edits = [at("edit", "/work/a"), { ...change("/work/a", "x", "y"), kind: "read" as const }]
      expect(yield* Effect.forEach(edits, verdict)).toEqual([edit, edit])
      expect(yield* Effect.forEach(anythingElse, verdict)).toEqual(anythingElse.map(() => other))
    }),
  )

it.effect("extra roots count as inside, and a root may itself lie in a protected folder", () =>
  Effect.gen(function* () {
    const { verdict } = yield* supervise({ mode: "allow-edits" }, { cwd: "/home/.claude/tree", roots: ["/lib"] })
    const calls = [at("edit", "a"), at("edit", "/lib/a"), at("edit", "/lib/.git/config")]
    expect(yield* Effect.forEach(calls, verdict)).toEqual(["allow", "allow", "ask"])
  }),
)

it.effect("without a file system, a path with .. is not trusted", () =>
  Effect.gen(function* () {
    expect(yield* (yield* supervise()).verdict(at("read", "/work/a/../b"))).toBe("ask")
  }),
)

it.effect("protected files are known under any spelling that a file system accepts", () =>
  Effect.gen(function* () {
    const { verdict } = yield* supervise({ mode: "allow-edits" })
    const guarded = [
      ".GIT/config",
      "sub/.git",
      ".git./config",
      ".g\u200Cit/config",
      "GIT~1/config",
      ".Acpe.json",
      ".acpe.json::$DATA",
      ".claude/settings.json",
      "opencode.json",
      ".github/workflows/ci.yml",
    ]
    for (const path of guarded) expect([path, yield* verdict(at("edit", path))]).toEqual([path, "ask"])
    for (const path of [".gitignore", "my.git/a", ".github/README.md", "..hidden"])
      expect([path, yield* verdict(at("edit", path))]).toEqual([path, "allow"])
    expect(yield* verdict(at("read", ".github/workflows/ci.yml"))).toBe("allow")
    expect(yield* verdict(at("read", ".git/config"))).toBe("ask")
  }),
)

it.effect("paths are judged by where the system would take them", () =>
  Effect.gen(function* () {
    const cwd = yield* workspace(
      { "../out/deep/a": "", ".git/config": "", "src/deep/er/a": "", "conf/agent/settings.json": "" },
      {
        escape: "../out/deep",
        dangling: "../out/new",
        hooks: ".git/hooks",
        loop: "loop",
        inner: "src/deep/er",
        ".claude": "conf/agent",
        "../alias": "work",
      },
    )
    const { verdict } = yield* supervise({ mode: "allow-edits" }, { cwd: `${cwd}/../alias` })
    const asked = [
      "escape/a",
      "dangling",
      "escape/../b",
      "inner/../../b",
      "missing/../escape/a",
      "hooks/new",
      "loop",
      ".claude/settings.json",
      "conf/agent/settings.json",
      "a\0b",
    ]
    for (const path of asked) expect([path, yield* verdict(at("edit", `${cwd}/${path}`))]).toEqual([path, "ask"])
    for (const path of ["inner/a", "new/folder/a", "src/../b", `${cwd}/b`])
      expect([path, yield* verdict(at("edit", path))]).toEqual([path, "allow"])
  }).pipe(onNode),
)

it.effect("client rule 28: the option sent was offered, chosen by kind with once before always", () =>
  Effect.gen(function* () {
    const sent = Effect.fnUntraced(function* (mode: Policy.Mode, ...kinds: Parameters<typeof offer>) {
      const { outcome } = yield* (yield* supervise({ mode })).start(at("edit", "a"), offer(...kinds))
      const answer = yield* Deferred.await(outcome)
      return answer.outcome === "selected" ? answer.optionId : answer.outcome
    })
    expect(yield* sent("allow-all", "allow_always", "allow_once", "reject_once")).toBe("allow_once-1")
    expect(yield* sent("allow-all", "reject_once", "allow_always")).toBe("allow_always-1")
    expect(yield* sent("allow-all", "reject_once")).toBe("reject_once-0")
    expect(yield* sent("allow-all")).toBe("cancelled")
    expect(yield* sent("deny-all", "reject_always", "reject_once")).toBe("reject_once-1")
    expect(yield* sent("deny-all", "allow_once", "reject_always")).toBe("reject_always-1")
    expect(yield* sent("deny-all", "allow_once")).toBe("cancelled")
  }),
)

it.effect("several ways to allow are a person's question unless the profile names the plain one", () =>
  Effect.gen(function* () {
    const options = offer("allow_once", "allow_once", "reject_once")
    const unknown = yield* supervise({ mode: "allow-all" })
    expect(yield* unknown.ask(shell("ls"), options)).toMatchObject({ verdict: "reject", by: { _tag: "Nobody" } })
    const known = yield* supervise({ mode: "allow-all" }, { plainOptionIds: ["allow_once-1"] })
    expect((yield* known.ask(shell("ls"), options)).option?.optionId).toBe("allow_once-1")
  }),
)

it.effect("a v2 request with no subject that we know is allowed only by a policy that allows everything", () =>
  Effect.gen(function* () {
    const all = yield* supervise({ mode: "allow-all" })
    const most = yield* supervise({
      policy: Policy.make({ mode: "allow-all", rules: [Policy.deny({ kind: "delete" })] }),
    })
    for (const subject of [undefined, { type: "_new" as const }]) {
      expect((yield* all.askV2(subject)).verdict).toBe("allow")
      expect((yield* most.askV2(subject)).by._tag).toBe("Nobody")
    }
  }),
)

it.effect("a request too large to judge is rejected in any mode", () =>
  Effect.gen(function* () {
    const { ask } = yield* supervise({ mode: "allow-all" })
    const many = Array.from({ length: 4097 }, (_, index) => `f${index}`)
    for (const call of [at("edit", ...many), at("edit", "a/".repeat(3000)), shell("x".repeat(300_000))])
      expect(yield* ask(call)).toMatchObject({ verdict: "reject", by: { _tag: "Invalid" } })
  }),
)
