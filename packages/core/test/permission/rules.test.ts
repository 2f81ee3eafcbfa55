import { Policy, Supervisor } from "@acp-effect/core"
import { describe, expect, it } from "@effect/vitest"
import { Context, Effect } from "effect"
import { at, expectAll, onNode, open, shell, supervise, workspace } from "./harness.ts"

const under = (mode: Policy.Mode, ...rules: Array<Policy.Rule>) => supervise({ policy: Policy.make({ mode, rules }) })

describe("command rules", () => {
  it.effect("allow the command and nothing joined to it", () =>
    Effect.gen(function* () {
      const { verdict } = yield* under("review", Policy.allow({ commands: ["npm test", "git diff *"], env: ["DEBUG"] }))
      yield* expectAll(verdict, "allow", [
        "npm test",
        " npm  'test'\n",
        "git diff",
        `git diff "a;b" 'c && $d'`,
        "/bin/bash -lc 'npm test'",
        shell(["git", "diff", "a; b"]),
        shell("npm test", { env: { DEBUG: "1", CI: "1" } }),
        shell("npm test", { cwd: "/work/sub" }),
      ])
      yield* expectAll(verdict, "ask", [
        "npm test --watch",
        "npm testing",
        "./npm test",
        "git diff && touch x",
        "git diff; touch x",
        "git diff | tee x",
        "git diff & touch x",
        "git diff a\ntouch x",
        "git diff > x",
        "git diff <(touch x)",
        "git diff $(touch x)",
        'git diff "`touch x`"',
        "git diff $X",
        "git diff 'a",
        "git diff #'\ntouch x #'",
        "PATH=. npm test",
        "sh -c 'git diff; touch x'",
        "./sh -c 'npm test'",
        shell(["sh", "-c", "git diff a\ntouch x"]),
        shell("npm test", { env: { NODE_OPTIONS: "-r ./x" } }),
        shell("npm test", { env: [{ name: "PATH", value: "." }] }),
        shell("npm test", { args: ["--watch"] }),
        shell("npm test", { cwd: "/elsewhere" }),
        { kind: "execute", title: "npm test" },
      ])
    }),
  )

  it.effect("deny the command wherever it stands in a line", () =>
    Effect.gen(function* () {
      const { verdict } = yield* under("allow-all", Policy.deny({ commands: ["rm *", "git push"] }))
      yield* expectAll(verdict, "reject", [
        "rm a",
        "/bin/rm a",
        "r''m a",
        "\\rm a",
        "ls && rm a",
        "ls\nrm a",
        "(rm a)",
        "echo $(rm a)",
        'echo "a `rm a`"',
        "A=1 rm a",
        ">log rm a",
        "2>&1 rm a",
        "if true; then rm a; fi",
        "sudo -u root rm a",
        "ls | xargs rm",
        "find . -exec rm {} +",
        "sh -c 'ls; rm a'",
        `bash -lc "sh -c 'rm a'"`,
        "eval 'rm a'",
        "git push origin main",
        "git -C sub push",
        shell(["bash", "-c", "rm a"]),
        "ls # it's\nrm a",
      ])
      yield* expectAll(verdict, "ask", [
        "$X a",
        "$(echo rm) a",
        "echo cm0= | base64 -d | sh",
        "git $VERB",
        "git {push,origin}",
        "/bin/r? a",
        "{rm,a}",
        "sudo -u root /bin/r? a",
        "find . -exec /bin/r? {} +",
        'sh -c "$X"',
        "echo 'rm a' | sh /dev/stdin",
        { kind: "execute", title: "ls" },
      ])
      yield* expectAll(verdict, "allow", [
        "echo rm",
        "git commit -m 'rm a; git push'",
        "rmdir a",
        "git add src/{a,b}.ts",
        "echo $HOME",
        "[ -f a ] && ls",
        "sh build.sh",
        "find . -name '*.ts' -not -path './node_modules/*'",
        "timeout 60 pytest tests/*",
        at("edit", "rm"),
      ])
    }),
  )

  it.effect("deny the command behind a program that we do not know, but not a word that only looks like it", () =>
    Effect.gen(function* () {
      const { verdict } = yield* under("allow-all", Policy.deny({ commands: ["git push", "rm -rf", "curl"] }))
      yield* expectAll(verdict, "reject", [
        "pnpm -r exec git push",
        "npm exec -c 'git push'",
        "uv run curl localhost",
        "vault exec prod -- curl localhost",
        "conda run -n x git push",
        "retry 3 /usr/bin/git push",
        "git submodule foreach 'git push'",
        "git rebase -x 'make && git push' main",
        "fd dist -x rm -rf",
        "npx -y curl@latest",
        "npx --registry r curl",
        "npx -c 'git push'",
        "npx dotenv -- git push",
        "pnpm dlx curl@8",
        "pnpm --filter web curl",
        "yarn workspace web curl",
        "deno run -A npm:curl",
        "pipx run git==2.0 push",
        "npm exec --call='git push'",
        "docker run image sh -c 'git push'",
      ])
      yield* expectAll(verdict, "ask", ["conda run -n x curl localhost", "npx $TOOL"])
      yield* expectAll(verdict, "allow", [
        "apt-get install curl",
        "npm run curl",
        "pnpm add curl",
        "pnpm --filter curl build",
        "npx eslint src/curl $FILE",
        "npx -y jest curl",
        "npx vitest run -t 'git push'",
        "gh pr create --title x --body 'Merge, git push the tag'",
        "man git push",
        "gh pr create --title 'git push'",
        "uv run pytest $FILE tests/* tests/curl",
        `python -c "print('git push isn\\'t run')"`,
        "grep -c curl notes",
      ])
    }),
  )

  it.effect("deny short flags however they are grouped", () =>
    Effect.gen(function* () {
      const { verdict } = yield* under("allow-all", Policy.deny({ commands: ["rm -rf"] }))
      yield* expectAll(verdict, "reject", ["rm -fr a", "rm -r -f a", "rm a -vrf"])
      yield* expectAll(verdict, "allow", ["rm -r a", "rm -f rf"])
    }),
  )

  it.effect("deny a common flag in any of its spellings", () =>
    Effect.gen(function* () {
      const { verdict } = yield* under("allow-all", Policy.deny({ commands: ["rm -rf", "git push --force"] }))
      yield* expectAll(verdict, "reject", ["rm -Rf a", "rm --recursive --force a", "git push -uf", "git push --force"])
      yield* expectAll(verdict, "allow", ["rm --force a", "git push --follow-tags"])
    }),
  )

  it.effect("read a here-document as text, unless something could run it", () =>
    Effect.gen(function* () {
      const { verdict } = yield* under("allow-all", Policy.deny({ commands: ["git push"] }))
      yield* expectAll(verdict, "allow", [
        `git add . && git commit -m "$(cat <<'EOF'\nDon't \`git push\` (yet)\nEOF\n)"`,
        "cat > a.md <<'EOF'\ngit push\nEOF",
        "cat <<EOF >> a.md\ngit push\nEOF\nls",
      ])
      yield* expectAll(verdict, "reject", [
        "cat <<'EOF'\nit's\nEOF\ngit push",
        `git "$(cat <<'EOF'\npush\n\nEOF\n)"`,
        "cat <<EOF\n$(git push)\nEOF",
        "sh <<'EOF'\ngit push\nEOF",
        "cat <<'EOF' | sh\ngit push\nEOF",
        "cat > a <<'EOF'\ngit push\nEOF\nsh a",
        `eval "$(cat <<'EOF'\ngit push\nEOF\n)"`,
        "echo $(cat <<'EOF'\nEOF)\ngit push\nEOF",
        "((cat <<2\n))\ngit push\n2",
        "true <<'A'\ncat <<'B'\nA\ngit push\nB",
      ])
    }),
  )

  it.effect("never take a title for the command", () =>
    Effect.gen(function* () {
      const policy = Policy.make({ rules: [Policy.allow({ commands: ["npm test"] })] })
      const { verdict } = yield* supervise({ policy })
      expect(yield* verdict({ kind: "execute", title: "npm test" })).toBe("ask")
      expect(yield* verdict({ kind: "other", title: "npm test" })).toBe("ask")
    }),
  )
})

describe("path rules", () => {
  it.effect("allow only when every path is covered, and protected files only by name", () =>
    Effect.gen(function* () {
      const { verdict } = yield* under(
        "deny-all",
        Policy.allow({ kind: "edit", paths: ["./src/", "/tmp/out/**", ".vscode/*.json"] }),
      )
      yield* expectAll(verdict, "allow", [
        at("edit", "src/a/.b"),
        at("read", "src/a"),
        at("edit", "/tmp/out/a", "src/b"),
        at("edit", ".vscode/tasks.json"),
      ])
      yield* expectAll(verdict, "reject", [
        at("edit", "src/a", "b"),
        at("edit", "lib/src/a"),
        at("edit", "src/.git/config"),
        at("delete", "src/a"),
        at("edit"),
      ])
    }),
  )

  it.effect("a kind alone stays inside the roots, and paths alone allow no command", () =>
    Effect.gen(function* () {
      const { verdict } = yield* under("review", Policy.allow({ kind: "delete" }), Policy.allow({ paths: ["docs/**"] }))
      yield* expectAll(verdict, "allow", [at("delete", "a"), at("edit", "docs/a")])
      yield* expectAll(verdict, "ask", [
        at("delete", "/etc/a"),
        at("delete", ".git"),
        at("delete", "/work"),
        at("execute", "docs/a"),
      ])
    }),
  )

  it.effect("deny by any path, in any case, through links, and for a folder above", () =>
    Effect.gen(function* () {
      const cwd = yield* workspace(
        { ".env": "", "../vault/key": "" },
        { harmless: ".env", "config/keys": "../../vault" },
      )
      const policy = Policy.make({ mode: "allow-all", rules: [Policy.deny({ paths: [".env", "config/keys/**"] })] })
      const { verdict } = yield* supervise({ policy }, { cwd })
      yield* expectAll(verdict, "reject", [
        at("read", "a", ".env"),
        at("read", "sub/.ENV"),
        at("read", "/other/.env"),
        at("read", "harmless"),
        at("read", "config/keys/key"),
        at("delete", "config"),
      ])
      yield* expectAll(verdict, "allow", [at("read", ".env.example"), at("search", "config")])
      yield* expectAll(verdict, "ask", [at("edit")])
    }).pipe(onNode),
  )
})

describe("combining", () => {
  it.effect("deny beats allow in either order, and the decision names the rule", () =>
    Effect.gen(function* () {
      const rules = [Policy.allow({ kind: "edit" }), Policy.deny({ name: "no locks", paths: ["*.lock"] })]
      for (const order of [rules, rules.toReversed()]) {
        const { ask } = yield* under("review", ...order)
        expect(yield* ask(at("edit", "a.lock"))).toMatchObject({
          verdict: "reject",
          by: { _tag: "Rule", rule: "no locks" },
        })
        expect(yield* ask(at("edit", "a"))).toMatchObject({
          verdict: "allow",
          by: { _tag: "Rule", rule: "allow edit" },
        })
        expect((yield* ask(at("read", "a"))).verdict).toBe("allow")
        expect((yield* ask(at("search", "a"))).by).toEqual({ _tag: "Mode", mode: "review" })
      }
    }),
  )

  it.effect("an ask rule only tightens", () =>
    Effect.gen(function* () {
      const { verdict } = yield* under("read-only", Policy.ask({ paths: [".env"] }))
      expect(yield* Effect.forEach([at("read", ".env"), at("edit", ".env")], verdict)).toEqual(["ask", "reject"])
    }),
  )

  it.effect("a rule may be any Effect, with services; one that fails rejects only that request", () =>
    Effect.gen(function* () {
      class Trusted extends Context.Service<Trusted, string>()("Trusted") {}
      const rule = Policy.rule("lookup", ({ command }) =>
        command === "boom"
          ? Effect.die(new Error("broken"))
          : Trusted.useSync((name) => (command === name ? "allow" : undefined)),
      )
      const supervisor = yield* Effect.provideService(
        Supervisor.make({ policy: Policy.make({ rules: [rule] }) }),
        Trusted,
        "make",
      )
      const { ask, verdict } = yield* open(supervisor)
      expect(yield* ask(shell("boom"))).toMatchObject({
        verdict: "reject",
        by: { _tag: "RuleFailed", rule: "lookup", message: "broken" },
      })
      expect(yield* Effect.forEach([shell("make"), shell("id")], verdict)).toEqual(["allow", "ask"])
    }),
  )

  it.effect("the stricter of two policies cannot be widened by either", () =>
    Effect.gen(function* () {
      const all = Policy.make({ mode: "allow-all" })
      const checkout = Policy.make({ mode: "allow-all", rules: [Policy.deny({ paths: ["secret"] })] })
      const { verdict } = yield* supervise({ policy: Policy.stricter(Policy.make(), checkout) })
      expect(yield* Effect.forEach([at("read", "a"), at("edit", "a"), at("read", "secret")], verdict)).toEqual([
        "allow",
        "ask",
        "reject",
      ])
      expect(
        [all, checkout, Policy.stricter(all, checkout), Policy.stricter(all, all)].map((it) => it.allowsEverything),
      ).toEqual([true, false, false, true])
    }),
  )
})

describe("policy files", () => {
  it.effect("read as editors save them", () =>
    Effect.gen(function* () {
      const text =
        '\uFEFF{\r\n  // "deny": {\r\n  "version": 1, "mode": "read-only",\r\n  "allow": [{ "commands": ["ls"], }, { "commands": ["pwd"] }],\r\n  /* x */ "deny": [{ "paths": ["**/*.pem"] }],\r\n}\r\n'
      const { verdict } = yield* supervise({ policy: Policy.fromDocument(yield* Policy.parse(text)) })
      expect(yield* Effect.forEach([shell("ls"), shell("id"), at("read", "a"), at("read", "a.pem")], verdict)).toEqual([
        "allow",
        "reject",
        "allow",
        "reject",
      ])
    }),
  )

  it.effect.each([
    ['{"version":1,"denny":[]}', "denny"],
    ['{"version":1,"deny":[{"kind":"edit","path":["a"]}]}', '["deny"][0]["path"]'],
    ['{"version":1,"mode":"readonly"}', '"readonly"'],
    ['{"version":1,"deny":[{"kind":"exec"}]}', '"exec"'],
    ['{"version":1,"deny":[{"kind":["edit","exec"]}]}', '"exec"'],
    ['{"version":1,"allow":[{}]}', "A rule needs"],
    ['{"version":1,"deny":[{"paths":[]}]}', "paths"],
    ['{"version":1,"deny":[{"paths":["~/.ssh"]}]}', "~/.ssh"],
    ['{"version":1,"allow":[{"commands":["a && b"]}]}', "a && b"],
    ['{"version":1,"deny":[{"kind":"edit"}],"deny":[]}', '"deny" appears twice'],
    ['{"version":2}', "version"],
    ["{}", "version"],
    ['{"version":1', "not JSON"],
  ] as const)("name the mistake in %j", ([text, named]) =>
    Effect.gen(function* () {
      expect((yield* Effect.flip(Policy.parse(text))).message).toContain(named)
    }),
  )

  it.effect("have a size limit", () =>
    Effect.gen(function* () {
      expect((yield* Effect.flip(Policy.parse(`{"version":1}${" ".repeat(Policy.maxLength)}`))).message).toContain(
        "1 MiB",
      )
    }),
  )

  it("hold rules from code to the same checks", () => {
    expect(() => Policy.allow({ commands: ["ls | wc"] })).toThrow(Policy.PolicyError)
  })
})

it.effect.each([
  { glob: "/secrets/**", path: "secrets/key", other: "src/secrets/key" },
  { glob: "app/[id]/page.tsx", path: "app/[id]/page.tsx", other: "app/id/page.tsx" },
  { glob: "/app/[id]/*.{ts,tsx}", path: "app/[id]/page.ts", other: "app/[id]/page.js" },
  { glob: "{a,b}/**", path: "{a,b}/a", other: "c/a" },
])("a deny rule reads $glob as its author may have meant it, and an allow rule does not", ({ glob, path, other }) =>
  Effect.gen(function* () {
    const under = (mode: Policy.Mode, rule: Policy.Rule) => supervise({ policy: Policy.make({ mode, rules: [rule] }) })
    const { verdict } = yield* under("allow-edits", Policy.deny({ paths: [glob] }))
    expect([yield* verdict(at("edit", path)), yield* verdict(at("edit", other))]).toEqual(["reject", "allow"])
    expect(yield* (yield* under("review", Policy.allow({ paths: [glob] }))).verdict(at("edit", path))).toBe("ask")
  }),
)

it("a command pattern that ends in :* is an error with a hint, unless it is quoted", () => {
  expect(() => Policy.deny({ commands: ["git push:*"] })).toThrow('write "git push *"')
  expect(Policy.allow({ commands: ["npm run 'test:*'"] }).name).toContain("test:*")
})

it.effect("globs start from the folder that a rule names", () =>
  Effect.gen(function* () {
    const rules = [
      Policy.deny({ from: "/repo", paths: ["sub/secrets/**", "/sub/keys", "*.pem"] }),
      Policy.allow({ from: "/repo", paths: ["sub/src/**", "docs/**"] }),
    ]
    const { verdict } = yield* supervise({ policy: Policy.make({ rules }) }, { cwd: "/repo/sub" })
    const paths = ["secrets/a", "keys/a", "src/a.pem", "src/a", "docs/a"]
    const verdicts = yield* Effect.forEach(paths, (path) => verdict(at("edit", path)))
    expect(verdicts).toEqual(["reject", "reject", "reject", "allow", "ask"])
  }),
)

it.effect("more files can be protected, and a rule allows one only by its name", () =>
  Effect.gen(function* () {
    const policy = Policy.make({ mode: "allow-edits", rules: [Policy.allow({ paths: ["**", "b.json"] })] })
    const { verdict } = yield* supervise({ policy, protect: ["/work/a.json", "/work/b.json"] })
    const verdicts = yield* Effect.forEach(["a.json", "A.json", "b.json", "c.json"], (path) =>
      verdict(at("edit", path)),
    )
    expect(verdicts).toEqual(["ask", "ask", "allow", "allow"])
  }),
)
