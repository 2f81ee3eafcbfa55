import { Client, Policy } from "@acp-effect/core"
import { Sim, SimAgent } from "@acp-effect/testkit"
import { describe, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { execFileSync } from "node:child_process"
import { appendFileSync, existsSync, mkdirSync, rmSync, utimesSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { expectAll, onNode, shell, supervise, workspace } from "./harness.ts"

const git = (cwd: string, ...args: Array<string>) =>
  execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@example.com", ...args], {
    cwd,
    env: { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" },
    stdio: "pipe",
  })

const commit = (cwd: string) => (git(cwd, "init", "-q"), git(cwd, "add", "-A"), git(cwd, "commit", "-qm", "a"), cwd)

const checkout = (files: Record<string, string> = {}, links: Record<string, string> = {}) =>
  Effect.map(workspace({ "a.txt": "a", "src/b.ts": "b", "../outside": "c", ...files }, links), commit)

const judge = (cwd: string, mode: Policy.Mode, ...rules: Array<Policy.Rule>) =>
  Effect.map(supervise({ policy: Policy.make({ mode, rules }) }, { cwd }), ({ verdict }) => verdict)

describe("a command that only looks", () => {
  it.effect("is a read", () =>
    Effect.gen(function* () {
      const cwd = yield* checkout()
      yield* expectAll(yield* judge(cwd, "read-only"), "allow", [
        "ls",
        "ls -la src 2>/dev/null || echo none",
        "cat a.txt | head -3",
        "cat missing.txt",
        "wc -l src/*.ts *.txt",
        "sed -n '1,20p;/^a$/,+3p' a.txt",
        "nl -ba src/b.ts | sed -n 1,5p",
        'grep -rn "b$" --include=*.ts . | sort | uniq -c',
        "rg -n -g '*.ts' b",
        "find . -type f \\( -name '*.ts' -o -name '*.js' \\) -not -path './node_modules/*'",
        "[ -f a.txt ] && tail -n 5 < a.txt",
        "# What is new\ngit status --short\ngit --no-pager log --oneline -5",
        "git diff HEAD~1 -- src",
        "git show HEAD:a.txt",
        "git -C src branch -a",
        "ls src # what's there (all of it)\ncat a.txt  # and this",
        "command -v node",
        "git config --get user.name && git config remote.origin.url && git config --get x",
        "git log @{u}..HEAD HEAD@{1}..HEAD^{commit}",
        "ls src/{a,b}.ts {src,test}/*.{ts,js}",
        "cat src/**/*.ts **/*.txt",
        "jq -r '.scripts | keys[], .env.NODE_ENV' a.txt",
        "timeout 5 git status",
        "GIT_PAGER=cat git blame -L 1,2 a.txt",
        `cd '${cwd}/src' && cat ../a.txt`,
        shell(["/bin/zsh", "-lc", "pwd && git diff --stat"], { cwd }),
      ])
      yield* expectAll(yield* judge(cwd, "deny-all"), "reject", ["ls", "echo a", "cd src"])
      yield* expectAll(yield* judge(cwd, "review", Policy.deny({ kind: "execute" })), "reject", ["ls"])
    }).pipe(onNode),
  )

  it.effect("is not one that writes or runs something", () =>
    Effect.gen(function* () {
      const cwd = yield* checkout({ "odd/-oa.txt": "" })
      yield* expectAll(yield* judge(cwd, "review"), "ask", [
        "cat a.txt > b",
        "cat a.txt >&b",
        "cat a.txt | tee b",
        "echo &>/dev/null touch b",
        "ls $(touch b)",
        "ls &",
        "./ls",
        "sed -i s/a/b/ a.txt",
        "sed -n 'w b' a.txt",
        "sed 's/a/touch b/e' a.txt",
        "sed 's/[^]/a/;/]/s/w x/y/' a.txt",
        "sed p a.txt -i",
        "sort -ob a.txt",
        "sort --compress-program=sh a.txt",
        "sort {-ob,a.txt}",
        "cd odd && sort *",
        "sort {,}-ob a.txt",
        "cd odd && sort **/*.txt",
        "cd odd && timeout 5 sort *",
        "uniq {a.txt,b}",
        "ls a#b; touch b",
        "ls # a\ntouch b",
        "command touch b",
        "command -v a && command -p touch b",
        "timeout 5 touch b",
        "git config user.name b",
        "git config user.name --get",
        "git config --unset user.name",
        "git config edit",
        "git log @{u,--output=b}",
        "uniq a.txt b",
        "find . -delete",
        "find . -name a -exec rm {} +",
        "find . -fprint b",
        "rg --pre sh a",
        "tree -o b",
        "printf -v PATH . && ls",
        "test -v 'a[$(touch b)]'",
        "git diff --output=b",
        "git diff --ext-diff",
        "git -c core.fsmonitor=./x status",
        "git grep -Osh a",
        "git branch new",
        "git branch -D main",
        "git tag v1",
        "git stash",
        "git remote add a b",
        "PATH=. ls",
        "GIT_PAGER=sh git log",
        shell("git status", { env: { GIT_DIR: "odd" } }),
        { kind: "other", rawInput: { command: "ls" } },
      ])
    }).pipe(onNode),
  )

  it.effect("stays inside the roots and away from protected files", () =>
    Effect.gen(function* () {
      const cwd = yield* checkout({ ".npmrc": "token" }, { "src/leak.md": "../../outside" })
      const verdict = yield* judge(cwd, "review")
      yield* expectAll(verdict, "ask", [
        "cat ../outside",
        "cat < ../outside",
        "cat ~/.ssh/id_rsa",
        "cat src/leak.md",
        "cat src/*.md",
        "cat src/**/*.md",
        "cat {a.txt,../outside}",
        "cat .{npmrc,x}",
        "jq . ../outside",
        "jq -n env",
        "jq -n '$ENV.KEY'",
        'jq -n \'import "a" as $a {search: ".."}; $a\'',
        "jq --rawfile a ../outside -n '$a'",
        "git config --get github.token",
        "git config --list",
        "git config --file ../outside user.name",
        "timeout 5 cat ../outside",
        "ls .*",
        "echo ../*",
        "cd .. && ls",
        "cd missing/deep; cat ../outside",
        "grep -R c src",
        "grep -f ../outside a.txt",
        "grep -e c ../outside",
        "diff src src",
        "git diff ../outside a.txt",
        "git -C .. status",
        "cat .git/config",
        "git show HEAD:.npmrc",
        "grep -r token .",
        "rg --hidden token",
        "rg -g '.n*' token",
        shell("ls", { cwd: dirname(cwd) }),
        shell("echo a", { cwd: dirname(cwd) }),
      ])
      yield* expectAll(verdict, "allow", ["grep -r token src", "grep -r --include='*.ts' token .", "rg token"])
      const inFolder = yield* judge(join(cwd, "src"), "review")
      yield* expectAll(inFolder, "allow", ["git status", "git diff -- ."])
      yield* expectAll(inFolder, "ask", ["git diff", "git show HEAD:a.txt", "git diff -- :/"])
    }).pipe(onNode),
  )

  it.effect("does not print a token from git's config", () =>
    Effect.gen(function* () {
      const cwd = yield* checkout()
      const verdict = yield* judge(cwd, "review")
      yield* expectAll(verdict, "allow", ["git remote -v", "grep -r a ."])
      git(cwd, "remote", "add", "origin", "https://me:token@example.com/a.git")
      yield* expectAll(verdict, "ask", ["git remote -v", "git config --get remote.origin.url", "grep -r a ."])
      yield* expectAll(verdict, "allow", ["git status", "grep -r --exclude-dir=.git a ."])
    }).pipe(onNode),
  )

  it.effect("obeys the rules for reading, and is no read if it could reach a denied file", () =>
    Effect.gen(function* () {
      const cwd = yield* checkout({ "config/keys/a": "", ".env": "" })
      const deny = Policy.deny({ paths: ["config/keys/**"] })
      const verdict = yield* judge(cwd, "review", deny)
      const named = [
        "cat config/keys/a",
        "cat config/*/a",
        "cat **/a",
        "cat config/{keys,b}/a",
        "cd config && wc < keys/a",
        "git show HEAD:config/keys/a",
      ]
      yield* expectAll(verdict, "reject", named)
      yield* expectAll(yield* judge(cwd, "allow-all", deny), "reject", named)
      const reaching = [
        "grep -r a .",
        "rg a config",
        "ls | rg a </dev/null",
        "git diff",
        "git show",
        "git log -p",
        "git status -v",
        "git grep a",
        "git diff -- '*a'",
        "git show 1a2b3c4d -- a.txt",
        "git log -p --follow a.txt",
        // After an earlier `cd config`, in a shell that the agent keeps open.
        "cat keys/a",
        "cd keys && cat a",
      ]
      yield* expectAll(verdict, "ask", reaching)
      yield* expectAll(verdict, "allow", [
        "grep -r a src",
        "git status",
        "git log",
        "git diff --stat",
        "git diff HEAD -- src",
        "git diff a.txt",
        "ls | rg a",
      ])
      const anywhere = yield* judge(cwd, "review", Policy.ask({ kind: "read", paths: [".env"] }))
      yield* expectAll(anywhere, "ask", ["cat .env", "grep -r a ."])
      yield* expectAll(
        yield* judge(cwd, "review", Policy.deny({ kind: "edit", paths: [".env"] })),
        "allow",
        reaching.slice(0, 2),
      )
    }).pipe(onNode),
  )

  it.live("is a read if it comes upon no denied file, on the disk or in git's history", () =>
    Effect.gen(function* () {
      const cwd = yield* checkout({ ".gitignore": ".env\nbuild\n", ".env": "", "build/x/key.pem": "", "c/d": "" })
      const policy = Policy.make({ mode: "read-only", rules: [Policy.deny({ paths: [".env", "*.pem"] })] })
      const allowed = (lines: ReadonlyArray<string>) =>
        Effect.gen(function* () {
          const session = yield* (yield* Client.Client).newSession({ cwd })
          const { refused } = yield* session.ask("Look")
          return lines.filter((line) => !refused.some(({ title }) => title === line))
        }).pipe(
          Effect.scoped,
          Effect.provide(
            SimAgent.layerClient(
              {
                prompt: Effect.forEach(lines, (command) =>
                  Sim.tool({ title: command, kind: "execute", input: { command }, ask: true }),
                ),
              },
              { policy },
            ),
          ),
        )
      const onDisk = [
        "rg a",
        "grep -rn a src",
        "rg a -g '*.ts'",
        "grep -r --include='*.ts' a .",
        "grep -r --exclude=.env --exclude='*.pem' a .",
      ]
      const inGit = [
        "git diff",
        "git diff main...HEAD",
        "git show",
        "git log -p",
        "git grep a",
        "git diff -- '*.ts' ':!c'",
      ]
      const reaching = [
        "grep -r --exclude=.env a .",
        "rg --hidden -u a",
        "rg --no-ignore a",
        "rg a build",
        "rg a -g '*.pem'",
      ]
      expect(yield* allowed([...onDisk, ...inGit, ...reaching])).toEqual([...onDisk, ...inGit])

      writeFileSync(join(cwd, "c/new.pem"), "")
      expect(yield* allowed(["rg a", "rg a src", "git diff"])).toEqual(["rg a src", "git diff"])
      git(commit(cwd), "rm", "-q", "c/new.pem")
      git(cwd, "commit", "-qm", "Take the key out")
      expect(yield* allowed([...inGit, "git log -p -- src", "rg a"])).toEqual(["git log -p -- src", "rg a"])
    }).pipe(onNode),
  )

  it.effect("gets past neither code nor the other of two policies", () =>
    Effect.gen(function* () {
      const cwd = yield* checkout({ ".env": "" })
      const code = Policy.rule("secrets", ({ kind, paths }) =>
        Effect.succeed(kind === "read" && paths.some(({ relative }) => relative === ".env") ? "deny" : undefined),
      )
      const byCode = yield* judge(cwd, "review", code)
      const calls = ["cat a.txt", "cat .env", "grep -r a ."].map((line) => shell(line))
      expect(yield* Effect.forEach(calls, byCode)).toEqual(["allow", "reject", "ask"])

      const limit = Policy.make({ mode: "allow-all", rules: [Policy.deny({ paths: [".env"] })] })
      const both = yield* supervise({ policy: Policy.stricter(Policy.make(), limit) }, { cwd })
      expect(yield* Effect.forEach(calls, both.verdict)).toEqual(["allow", "reject", "ask"])

      const handMade = { judge: Policy.make({ mode: "allow-all" }).judge, allowsEverything: false }
      const old = yield* supervise({ policy: Policy.stricter(Policy.make(), handMade) }, { cwd })
      yield* expectAll(old.verdict, "ask", calls)
    }).pipe(onNode),
  )
})

describe("git is no read where the repository makes it run a program", () => {
  const script = (cwd: string, name: string) => {
    mkdirSync(dirname(join(cwd, name)), { recursive: true })
    writeFileSync(join(cwd, name), `#!/bin/sh\n: > '${cwd}/../ran'\n`, { mode: 0o755 })
    return join(cwd, name)
  }
  const attribute = (cwd: string, text: string) => writeFileSync(join(cwd, ".gitattributes"), `* ${text}\n`)
  const submodule = (version: string) => (cwd: string) => {
    git(commit(join(cwd, "src")), "config", "core.fsmonitor", script(cwd, "x"))
    git(cwd, "rm", "-rq", "--cached", "src")
    git(cwd, "add", "src")
    git(cwd, "update-index", "--index-version", version)
  }

  it.effect.each<{ by: string; line: string; arm: (cwd: string) => unknown }>([
    { by: "a monitor", line: "git status", arm: (cwd) => git(cwd, "config", "core.fsmonitor", script(cwd, "x")) },
    { by: "a differ", line: "git diff", arm: (cwd) => git(cwd, "config", "diff.external", script(cwd, "x")) },
    {
      by: "a converter",
      line: "git show",
      arm: (cwd) => (attribute(cwd, "diff=x"), git(cwd, "config", "diff.x.textconv", script(cwd, "x"))),
    },
    {
      by: "a filter",
      line: "git diff",
      arm: (cwd) => (attribute(cwd, "filter=x"), git(cwd, "config", "filter.x.clean", script(cwd, "x"))),
    },
    {
      by: "a hook",
      line: "git status",
      arm: (cwd) => (script(cwd, "hooks/post-index-change"), git(cwd, "config", "core.hooksPath", "hooks")),
    },
    {
      by: "an included file",
      line: "git status",
      arm: (cwd) => {
        writeFileSync(join(cwd, "more"), `[core]\nfsmonitor = ${script(cwd, "x")}\n`)
        git(cwd, "config", "include.path", "../more")
      },
    },
    {
      by: "a setting on its section's line",
      line: "git status",
      arm: (cwd) => appendFileSync(join(cwd, ".git/config"), `[user][core]fsmonitor = ${script(cwd, "x")}\n`),
    },
    { by: "a submodule", line: "git status", arm: submodule("2") },
    { by: "a submodule in a compressed index", line: "git status", arm: submodule("4") },
    {
      by: "a bare repository among its files",
      line: "git -C src status",
      arm: (cwd) => {
        git(cwd, "init", "-q", "--bare", "src")
        for (const setting of [
          ["bare", "false"],
          ["worktree", "."],
          ["fsmonitor", script(cwd, "x")],
        ])
          git(cwd, "config", "-f", "src/config", `core.${setting[0]}`, setting[1]!)
        git(cwd, "-C", "src", "-c", "core.fsmonitor=false", "add", "b.ts")
      },
    },
  ])("by $by", ({ line, arm }) =>
    Effect.gen(function* () {
      const cwd = yield* checkout({ "same.txt": "" })
      const verdict = yield* judge(cwd, "review")
      expect(yield* verdict(shell(line))).toBe("allow")
      arm(cwd)
      expect(yield* verdict(shell(line))).toBe("ask")
      // The danger is real.
      writeFileSync(join(cwd, "a.txt"), "changed")
      utimesSync(join(cwd, "same.txt"), 1, 1)
      rmSync(join(cwd, "../ran"), { force: true })
      git(cwd, ...line.split(" ").slice(1))
      expect(existsSync(join(cwd, "../ran"))).toBe(true)
    }).pipe(onNode),
  )

  it.effect("but it is one with everyday settings, a linked working tree and a submodule", () =>
    Effect.gen(function* () {
      const cwd = yield* checkout({ "../lib/c": "" })
      script(cwd, ".husky/_/pre-commit")
      git(cwd, "config", "core.hooksPath", ".husky/_")
      git(cwd, "config", "branch.main.vscode-merge-base", "origin/main")
      git(cwd, "config", "filter.lfs.clean", "git-lfs clean -- %f")
      git(cwd, "-c", "protocol.file.allow=always", "submodule", "add", commit(join(cwd, "../lib")), "lib")
      git(cwd, "worktree", "add", "../linked")
      for (const version of ["2", "4"]) {
        git(cwd, "update-index", "--index-version", version)
        yield* expectAll(yield* judge(cwd, "review"), "allow", ["git status", "cd lib && git diff"])
      }
      yield* expectAll(yield* judge(join(cwd, "../linked"), "review"), "allow", ["git status", "git diff"])
    }).pipe(onNode),
  )
})
