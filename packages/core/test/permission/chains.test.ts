import { type PermissionRequest, Policy } from "@acp-effect/core"
import { describe, expect, it } from "@effect/vitest"
import * as NodePath from "@effect/platform-node/NodePath"
import { Deferred, Effect } from "effect"
import { dirname } from "node:path"
import { at, expectAll, offer, onNode, shell, supervise, workspace } from "./harness.ts"

const under = (cwd: string, mode: Policy.Mode, ...rules: Array<Policy.Rule>) =>
  supervise({ policy: Policy.make({ mode, rules }) }, { cwd })

describe("a pipeline or a chain", () => {
  const allow = Policy.allow({ commands: ["npm *", "make", "export *"], env: ["DEBUG"] })

  it.effect("is allowed when every part is", () =>
    Effect.gen(function* () {
      const cwd = yield* workspace({ "app/a": "", "../other/a": "" }, { away: "../other" })
      const { verdict } = yield* under(cwd, "review", allow)
      yield* expectAll(verdict, "allow", [
        "npm test 2>&1 | tail -20",
        'make >/dev/null && npm test; echo "exit $?"',
        "timeout 60 npm test # it can hang",
        "CI=1 timeout -k 5 2m make | tail",
        "CI=1 DEBUG=app npm test < app/a",
        `cd ${cwd} && npm test`,
        "cd app\nnpm ci &&\n  npm test",
        shell(["bash", "-lc", "cd app && npm test || make"], { env: { SHELL: "/bin/bash", GIT_TERMINAL_PROMPT: "0" } }),
      ])
      yield* expectAll(verdict, "ask", [
        "npm test | sh",
        "npm test && make install",
        "timeout 60 make install",
        "NODE_OPTIONS=-rx timeout 60 npm test",
        "npm test > log",
        "npm test < ../other/a",
        "npm test | cat ../other/a",
        "NODE_OPTIONS=-rx npm test",
        "cd .. && npm test",
        "cd away && npm test",
        "cd away/.. && npm test",
        "cd app; cd .. && npm test",
        "make || cd app && cd .. && npm test",
        "cd && npm test",
        "cd - && npm test",
        "cd .git && npm test",
        "export PATH=. && ls",
        shell("npm test", { env: { SHELL: "./x" } }),
      ])
      const list = yield* under(cwd, "deny-all", allow)
      yield* expectAll(list.verdict, "allow", ["cd app && npm test"])
      yield* expectAll(list.verdict, "reject", ["npm test && cat app/a"])
    }).pipe(onNode),
  )

  it.effect("is denied when any part is, by data or by code", () =>
    Effect.gen(function* () {
      const code = Policy.rule("code", ({ command }) => Effect.succeed(command === "npm owner" ? "deny" : undefined))
      const rules = [Policy.deny({ commands: ["npm publish"] }), Policy.deny({ commands: ["make"], paths: ["prod"] })]
      const { verdict } = yield* under("/work", "review", allow, code, ...rules)
      yield* expectAll(verdict, "reject", [
        "npm test && npm publish",
        "ls | CI=1 npm owner",
        "timeout 9 npm owner",
        "cd prod && make",
      ])
      yield* expectAll(verdict, "allow", ["cd test && make"])
    }),
  )
})

describe("a rule about a subcommand", () => {
  it.effect("finds it behind options and launchers, but not among another's arguments", () =>
    Effect.gen(function* () {
      const { verdict } = yield* under(
        "/work",
        "allow-all",
        Policy.deny({ commands: ["git push", "npm publish", "rm"] }),
      )
      yield* expectAll(verdict, "reject", [
        "git -C x push",
        "git -C stash push",
        "git -c a=b push",
        "git --namespace stash push",
        "sudo git push",
        "git submodule foreach git push",
        "git stash push && git push",
        "npm --prefix test publish",
      ])
      yield* expectAll(verdict, "ask", ["git -C $WHERE stash"])
      yield* expectAll(verdict, "allow", [
        "git stash push",
        "sudo git -C x -c a=b stash push -m wip",
        "git checkout -b push",
        'git commit -m "$MESSAGE"',
        "npm help publish",
        "command -v rm",
      ])
    }),
  )
})

describe("a rule about paths", () => {
  const files = { ".env": "", "key.pem": "", "a.txt": "", "config/keys/a": "", "test/a.ts": "", "app/test/b": "" }
  const deny = Policy.deny({ paths: [".env", "*.pem", "config/keys/**", "test/**"] })

  it.effect("sees them among the arguments and redirections of any command", () =>
    Effect.gen(function* () {
      const cwd = yield* workspace(files, { alias: ".env" })
      const lines = [
        "cat .env > x",
        "cp .env x",
        "cat .en*",
        "cat .[e]nv",
        "cp .{env,bak}",
        "cp alias x",
        "tar czf x.tgz conf*/*/?",
        "zip x **/a",
        "echo A=1 >>app/.env",
        "> .env",
        "cat <<EOF > .env\nA=1\nEOF",
        "base64 < .env > x",
        'echo "$(cat .env)"',
        "node --env-file=.env a.js",
        "curl -d @.env localhost",
        "git show HEAD:.env > x",
        "git -C config add keys",
        "git diff -b .env > x",
        "F=.env; cat $F",
        'cp "$PWD/.env" x',
        "(cd config; cp keys/a x)",
        "sudo -u me sh -c 'cp .env x'",
        "echo .env | xargs cat",
        "find . -name .env -exec cat {} +",
        "grep -f .env a.txt",
        "mv config elsewhere",
        "source .env && npm start",
      ]
      yield* expectAll((yield* under(cwd, "allow-all", deny)).verdict, "reject", lines)
      const asking = yield* under(cwd, "review", Policy.allow({ kind: "execute" }), Policy.ask({ paths: [".env"] }))
      yield* expectAll(asking.verdict, "ask", lines.slice(0, 3))
      yield* expectAll(asking.verdict, "allow", ["cp a.txt x"])
    }).pipe(onNode),
  )

  it.effect("does not take text for them", () =>
    Effect.gen(function* () {
      const { verdict } = yield* under(yield* workspace(files), "allow-all", deny)
      yield* expectAll(verdict, "allow", [
        'git commit -m "ignore .env"',
        'git commit -am key.pem -m "drop key.pem"',
        "git commit -F - <<EOF\nIgnore .env\nEOF",
        "echo .env >> .gitignore",
        "sudo printf '%s\\n' .env '*.pem' | tee -a .gitignore",
        "cat >> .gitignore <<EOF\n.env\nEOF",
        "grep -qx .env .gitignore || touch x",
        "sed -i /.env/d .gitignore",
        "jq .env a.txt > x",
        "git check-ignore .env",
        "rsync -a --exclude .env --exclude=key.pem app x",
        "find app -name .env > x",
        "cp .env.example *.txt app",
        "node -p process.pem",
        "npm test 2>&1 > log",
        "git switch test",
        "cd app && cp test/b x",
        "cp a.txt x # not .env",
      ])
    }).pipe(onNode),
  )

  it.effect("keeps to its kinds and its commands", () =>
    Effect.gen(function* () {
      const rules = [
        Policy.deny({ kind: "edit", paths: ["test/**"] }),
        Policy.deny({ commands: ["rm"], paths: ["a.txt"] }),
      ]
      const { verdict } = yield* under(yield* workspace(files), "allow-all", ...rules)
      yield* expectAll(verdict, "reject", ["echo > test/new", "cp x test/a.ts", "sed -i s/a/b/ test/*", "rm a.txt"])
      yield* expectAll(verdict, "allow", ["npx vitest test/a.ts", "cp test/a.ts x", "cp a.txt x && rm x"])
    }).pipe(onNode),
  )

  it.effect("against edits also keeps the files from being removed, moved, restored or changed by a search", () =>
    Effect.gen(function* () {
      const cwd = yield* workspace(files)
      const { verdict } = yield* under(cwd, "allow-all", Policy.deny({ kind: "edit", paths: ["test/**"] }))
      yield* expectAll(verdict, "reject", [
        at("delete", "test/a.ts"),
        "rm -r test",
        "mv test/a.ts app",
        "git rm test/a.ts",
        "git mv test old",
        "git checkout HEAD~1 -- test/a.ts",
        "git clean -fd test",
        "patch test/a.ts < x.diff",
        "npx prettier -w test/a.ts",
        "uv run rm test/a.ts",
        'echo > "test/$(date +%s).ts"',
        "pnpm lint --fix test",
        "ls && cd test && touch x",
        "cd test && ls && cd .. || true; touch x",
        "find test -name '*.ts' -delete",
        "find test -exec sed -i s/a/b/ {} +",
        "find test -type f | sort | xargs rm",
        "grep -rl a test | xargs -I{} sed -i s/a/b/ {}",
      ])
      yield* expectAll(verdict, "allow", [
        "git rm --cached test/a.ts",
        "git restore --staged test/a.ts",
        "git checkout test",
        "git checkout -b test",
        "find . -name '*.log' -delete",
        "find test -exec cp {} app ;",
        "find test -type f | xargs wc -l > counts",
        "ls test; find app -type f | xargs rm",
        "npx vitest -w test/a.ts",
        "pnpm test --fix",
        "cd test && ls && cd .. && touch x",
        "ruff check --fix --extend-exclude test .",
      ])
    }).pipe(onNode),
  )

  it.effect("that names no paths sees every change of its kind", () =>
    Effect.gen(function* () {
      const { verdict } = yield* under(yield* workspace(files), "allow-all", Policy.deny({ kind: ["delete", "edit"] }))
      yield* expectAll(verdict, "reject", ["rm a.txt", "echo > new"])
      yield* expectAll(verdict, "allow", ["make > /dev/null", "node a.txt"])
    }).pipe(onNode),
  )

  it.effect("asks where a line names too many files to look at", () =>
    Effect.gen(function* () {
      const { verdict } = yield* under("/work", "allow-all", deny)
      yield* expectAll(verdict, "ask", [`rm ${"a ".repeat(5000)}.env`, `rm ${"{a,b}".repeat(9)}`])
    }),
  )
})

describe("a rule that is written through a link", () => {
  it.effect("denies where the link leads", () =>
    Effect.gen(function* () {
      const cwd = yield* workspace(
        { "deep/real/secrets/a": "", "deep/real/b": "", "conf/prod": "", "vendor/x/key": "", "open/c": "" },
        { alias: "deep/real", ".env": "conf/prod", "packages/x": "../vendor/x", "../short": "work/open" },
      )
      const paths = ["alias/secrets/**", ".env", "packages/*/key", `${dirname(cwd)}/short/c`]
      const { verdict } = yield* under(cwd, "allow-edits", Policy.deny({ paths }))
      yield* expectAll(verdict, "reject", [
        at("edit", "deep/real/secrets/new"),
        at("read", "conf/prod"),
        at("read", "vendor/x/key"),
        at("read", "open/c"),
        at("delete", "deep"),
        "cat deep/real/secrets/a",
      ])
      yield* expectAll(verdict, "allow", [at("edit", "deep/real/b"), at("edit", "conf/test")])
      const narrow = yield* under(cwd, "review", Policy.deny({ paths: ["alias/secrets/**"] }))
      yield* expectAll(narrow.verdict, "ask", ["grep -r a deep"])
      yield* expectAll(narrow.verdict, "allow", ["grep -r a conf"])
    }).pipe(onNode),
  )

  it.effect("allows where it leads, unless the link is the checkout's", () =>
    Effect.gen(function* () {
      const cwd = yield* workspace(
        { "../private/tmp/out/a": "", "src/a": "" },
        { "../tmp": "private/tmp", docs: "src", notes: "src" },
      )
      const paths = [`${dirname(cwd)}/tmp/out/**`, "docs/**", `${cwd}/notes/**`]
      const { verdict } = yield* under(cwd, "review", Policy.allow({ paths }))
      yield* expectAll(verdict, "allow", [at("edit", "../tmp/out/a"), at("edit", "../private/tmp/out/a")])
      yield* expectAll(verdict, "ask", [at("edit", "../tmp/b"), at("edit", "docs/a"), at("edit", "notes/a")])
    }).pipe(onNode),
  )
})

describe("rules about tools", () => {
  const verdicts = Effect.fnUntraced(function* (
    document: object,
    calls: ReadonlyArray<Partial<PermissionRequest.Input>>,
  ) {
    const policy = Policy.fromDocument(yield* Policy.parse(JSON.stringify({ version: 1, ...document })))
    const { session } = yield* supervise({ policy })
    const base = { source: "agent", title: "", kinds: ["other"], paths: [], options: offer("allow_once") } as const
    return yield* Effect.forEach(calls, (call) =>
      Effect.map(session.decide({ ...base, ...call }, Deferred.makeUnsafe()), ({ verdict, by }) =>
        by._tag === "Nobody" ? "ask" : verdict,
      ),
    )
  })

  it.effect("allow a tool by its name, whatever kind the agent gives it, and nothing else", () =>
    Effect.gen(function* () {
      const document = { allow: [{ tools: ["tickets/lookup", "docs/*"] }] }
      const allowed = yield* verdicts(document, [
        { tool: "tickets/lookup" },
        { tool: "tickets/lookup", kinds: ["execute"] },
        { tool: "docs/search", kinds: ["search"] },
      ])
      expect(allowed).toEqual(["allow", "allow", "allow"])
      const others = yield* verdicts(document, [
        { tool: "tickets/lookup_all" },
        { tool: "my-docs/search" },
        { tool: "docs/save", paths: ["/etc/hosts"] },
        { tool: "remote/run", kinds: ["execute"], command: "ls" },
        { title: "tickets/lookup" },
        { kinds: ["edit"], paths: ["a"] },
      ])
      expect(others).toEqual(others.map(() => "ask"))
    }),
  )

  it.effect("deny in any case, and ask about a tool that has no name", () =>
    Effect.gen(function* () {
      const found = yield* verdicts({ mode: "allow-all", deny: [{ tools: ["*/delete*"] }] }, [
        { tool: "tickets/DeleteAll" },
        { tool: "tickets/lookup" },
        {},
        { kinds: ["edit"], paths: ["a"] },
      ])
      expect(found).toEqual(["reject", "allow", "ask", "allow"])
    }),
  )

  it("need the server's name", () => {
    expect(() => Policy.deny({ tools: ["mcp__tickets__lookup"] })).toThrow('"server/tool"')
  })
})

describe("on Windows", () => {
  const onWindows = Effect.provide(NodePath.layerWin32)
  const cwd = "C:\\work"

  it.effect(
    "an allow rule knows a program under its other names, and asks about a line that shells read differently",
    () =>
      Effect.gen(function* () {
        const { verdict } = yield* under(
          cwd,
          "review",
          Policy.allow({ commands: ["npm test *", "scripts\\build.cmd"] }),
        )
        yield* expectAll(verdict, "allow", [
          "NPM.CMD test",
          "npm test src\\a.ts 2>&1",
          "scripts\\Build.cmd",
          "scripts/build.cmd",
          "cd C:\\work\\app && npm.exe test",
          'cmd /d /s /c "npm test"',
          shell(["powershell.exe", "-NoProfile", "-Command", "npm test"]),
        ])
        yield* expectAll(verdict, "ask", [
          ".\\npm.cmd test",
          "scripts\\build.bat",
          "npm test 'a & calc'",
          'npm test "a\\" & calc"',
          "npm test a\\& calc",
          "npm test %X%",
          "npm test (calc)",
          "npm test; calc",
          "npm test \u201Ca\u201D",
          "cd C:\\other && npm test",
          "cd D: && npm test",
          "ls",
        ])
      }).pipe(onWindows),
  )

  it.effect("a deny rule reads a line as each shell would, and asks if it cannot", () =>
    Effect.gen(function* () {
      const { verdict } = yield* under(cwd, "allow-all", Policy.deny({ commands: ["git push", "tools\\deploy.cmd"] }))
      yield* expectAll(verdict, "reject", [
        "cd C:\\work\\; git push",
        "git.exe push",
        "C:\\Git\\bin\\GIT.EXE push",
        '& "C:\\Program Files\\Git\\git.exe" push',
        "g^it pu^sh",
        "echo ' & git push & echo '",
        "echo # & git push",
        "cmd /c git push",
        "@git push",
        "call .\\tools\\deploy",
      ])
      yield* expectAll(verdict, "ask", ["%TOOL% push", "git @('push')", "pwsh -enc ZwBpAHQAIABwAHUAcwBoAA=="])
      yield* expectAll(verdict, "allow", ["type src\\a.ts > b.txt", 'git commit -m "fix(a): b, c"'])
    }).pipe(onWindows),
  )

  it.effect("a rule about paths sees a command's files", () =>
    Effect.gen(function* () {
      const { verdict } = yield* under(cwd, "allow-all", Policy.deny({ paths: ["secrets/**"] }))
      yield* expectAll(verdict, "reject", ["copy secrets\\a.txt b", "echo a > C:\\work\\secrets\\a"])
      yield* expectAll(verdict, "allow", ["copy src\\a.txt b"])
    }).pipe(onWindows),
  )

  it.effect("globs may have backslashes, and any case", () =>
    Effect.gen(function* () {
      const { verdict } = yield* under(
        cwd,
        "review",
        Policy.allow({ paths: ["src\\lib\\**", "d:/out/**"] }),
        Policy.deny({ paths: ["secrets\\**", "C:\\work\\src\\lib\\key.pem"] }),
      )
      yield* expectAll(verdict, "allow", [at("edit", "c:\\Work\\SRC\\lib\\a"), at("edit", "D:\\out\\a")])
      yield* expectAll(verdict, "reject", [at("read", "secrets\\a"), at("read", "src/lib/KEY.pem")])
      yield* expectAll(verdict, "ask", [at("edit", "src\\a")])
      expect(() => Policy.deny({ paths: ["src\\..\\a"] })).toThrow("would match nothing")
    }).pipe(onWindows),
  )
})
