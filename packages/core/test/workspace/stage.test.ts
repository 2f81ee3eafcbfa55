import { Client, Policy, Stage, Supervisor } from "@acp-effect/core"
import { Sim, SimAgent } from "@acp-effect/testkit"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Exit, Fiber, Schedule, Scope } from "effect"
import * as fs from "node:fs"
import { join } from "node:path"
import { noBubblewrap } from "../fixtures/bubblewrap.ts"
import { listed, Place } from "./place.ts"
import { readTree } from "./trees.ts"
import { inPlace, lastTurns, openCopy } from "./turns.ts"

const project = () => {
  const place = new Place({ ".gitignore": "node_modules\n.env\ndist\n", a: "a\n", gone: "x" }).commit()
  place.put({ "node_modules/dep/index.js": "dep\n", ".env": "KEY=1\n", a: "uncommitted\n", new: "new\n" }).sh("rm gone")
  return place
}

const pathsOf = ({ files }: Stage.Changes) => listed({ changes: files })

describe.each(["off", "strict"] as const)("a stage with the sandbox %s", (sandbox) => {
  it.skipIf(sandbox === "strict" && noBubblewrap)(
    "has all of the user's work, and nothing in it reaches the original",
    () => {
      const place = project()
      const [before, status] = [readTree(place.cwd), place.sh("git status --porcelain; git rev-parse HEAD")]
      return inPlace(
        place,
        Effect.gen(function* () {
          const stage = yield* Stage.make({ cwd: place.cwd, sandbox })
          expect(stage.cwd === place.cwd).toBe(sandbox === "strict")
          const look = yield* stage.check(
            "git status --porcelain; git rev-parse HEAD; cat .env node_modules/dep/index.js",
          )
          expect(look.output).toBe(`${status}KEY=1\ndep\n`)
          const commit = "git -c user.name=A -c user.email=a@example.com commit -qam Mine"
          const write = yield* stage.check(
            `echo x > a; echo x > made; echo x > node_modules/dep/index.js; ${commit} && exit 3`,
          )
          expect(write).toMatchObject({ exitCode: 3, output: "" })
          expect(readTree(place.cwd)).toEqual(before)
          expect(place.sh("git status --porcelain; git rev-parse HEAD")).toBe(status)
          expect(pathsOf(yield* stage.changes)).toEqual([])
        }),
      )
    },
  )
})

it.skipIf(noBubblewrap)("in a sandbox, what the policy denies is hidden, and so are the other stages", () => {
  const place = project()
  return inPlace(
    place,
    Effect.gen(function* () {
      const [stage, other] = [yield* Stage.make({ cwd: place.cwd }), yield* openCopy(place)]
      const policy = Policy.make({ rules: [Policy.deny({ paths: [".env"] })] })
      const line = `cat .env ${other.cwd}/.env a; touch ../escaped`
      const { output } = yield* stage.check(line, { policy, readable: [place.home] })
      expect(output).toMatch(/uncommitted/)
      expect(output).not.toMatch(/KEY/)
      expect(fs.existsSync(join(place.root, "escaped"))).toBe(false)
    }),
  )
})

it.skipIf(noBubblewrap)("where bubblewrap has no overlays, ignored folders are copied and the path stays", () => {
  const place = project()
  const bwrap = place.sh("command -v bwrap").trim()
  place.put({ "../bin/bwrap": `#!/bin/sh\ncase "$*" in *--overlay*) exit 1;; esac\nexec ${bwrap} "$@"\n` })
  place.sh("chmod +x ../bin/bwrap")
  place.env.PATH = `${place.root}/bin:${place.env.PATH}`
  return inPlace(
    place,
    Effect.gen(function* () {
      const stage = yield* Stage.make({ cwd: place.cwd })
      const { output } = yield* stage.check("echo more >> node_modules/dep/index.js; cat node_modules/dep/*; pwd")
      expect([output, place.sh("cat node_modules/dep/*")]).toEqual([`dep\nmore\n${place.cwd}\n`, "dep\n"])
    }),
  )
})

it.each(noBubblewrap ? (["off"] as const) : (["off", "strict"] as const))(
  "git works in a copy of a linked worktree with a submodule (%s)",
  (sandbox) => {
    const place = project()
    place.sh("git clone -q . ../lib; git worktree add -q ../linked; cd ../linked")
    place.sh(
      "cd ../linked; git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm Lib; echo x >> lib/a",
    )
    const look = "git status --porcelain; git log --format=%s; git -C lib status --porcelain"
    const expected = place.sh(`cd ../linked; ${look}`)
    return inPlace(
      place,
      Effect.gen(function* () {
        const stage = yield* Stage.make({ cwd: join(place.root, "linked"), sandbox })
        expect((yield* stage.check(`${look}; git -C lib branch made; git branch made`)).output).toBe(expected)
        expect(place.sh("cd ../linked; git branch --list made; git -C lib branch --list made")).toBe("")
      }),
    )
  },
)

it("a file that is moved into an ignored folder is not deleted by an apply", () => {
  const place = project()
  return inPlace(
    place,
    Effect.gen(function* () {
      const stage = yield* openCopy(place)
      place.sh(`cd ${stage.cwd}; mkdir -p dist/old; mv new dist/old/moved; rm a`)
      const changes = yield* stage.changes
      expect(pathsOf(changes)).toEqual(["deleted a"])
      expect(changes.omitted).toContainEqual({ path: "new", reason: expect.stringContaining("moved") })
    }),
  )
})

it.each(["merge", "rebase"])("a %s that is under way can be finished in a stage", (verb) => {
  const place = project().commit()
  const change = (text: string) => `echo ${text} > a; git commit -qam ${text}`
  place.sh(
    `git checkout -qb side; ${change("side")}; git checkout -q -; ${change("main")}; git ${verb} side 2>&1 || true`,
  )
  return inPlace(
    place,
    Effect.gen(function* () {
      const git = "git -c user.name=A -c user.email=a@example.com"
      const finish = `echo both > a; git add a; GIT_EDITOR=true ${git} ${verb} --continue`
      expect(yield* (yield* openCopy(place)).check(finish)).toMatchObject({ exitCode: 0 })
    }),
  )
})

it("a check's chmod does not go into the workspace along with an edit", () => {
  const place = project()
  place.sh("chmod 600 a")
  return inPlace(
    place,
    Effect.gen(function* () {
      const stage = yield* openCopy(place)
      place.sh(`cd ${stage.cwd}; umask 022; echo b > a; mkdir made; echo > made/file`)
      yield* stage.check("chmod -R a+rwX .")
      yield* (yield* stage.changes).apply()
      const modes = ["a", "made", "made/file"].map((it) => fs.statSync(join(place.cwd, it)).mode & 0o777)
      expect(modes).toEqual([0o600, 0o755, 0o644])
    }),
  )
})

it("a stage waits across Scopes, is applied in parts, and goes once nothing is left", async () => {
  const place = project()
  const list = () => inPlace(place, Stage.list({ cwd: place.cwd }))
  const work =
    "echo b > a; mv new moved; mkdir -p .github/workflows dist; echo > .github/workflows/ci.yml; echo > dist/x"
  await inPlace(
    place,
    Effect.map(openCopy(place), ({ cwd }) => place.sh(`cd ${cwd}; ${work}; head -c 11000000 /dev/zero > big`)),
  )
  expect(await list()).toMatchObject([{ name: "test", workspace: place.cwd, files: 4 }])

  await inPlace(
    place,
    Effect.gen(function* () {
      const stage = yield* Stage.open({ cwd: place.cwd, name: "test" })
      expect((yield* Effect.flip(Stage.open({ cwd: place.cwd, name: "test" }))).reason._tag).toBe("Busy")
      const changes = yield* stage.changes
      expect(pathsOf(changes)).toEqual(["added .github/workflows/ci.yml", "modified a", "added big", "renamed moved"])
      expect(changes.files.map((file) => file.protected)).toEqual([true, false, false, false])
      expect(changes.omitted).toEqual([{ path: "dist", reason: "is ignored" }])
      expect((yield* Effect.flip(changes.apply(["typo"]))).message).toBe("The change does not touch typo")
      // What is applied is what was shown.
      place.sh(`echo later > ${stage.cwd}/a`)
      expect(listed({ changes: yield* changes.apply(["a", "moved"]) })).toEqual([
        "modified a",
        "added moved",
        "deleted new",
      ])
      expect(place.sh("cat a")).toBe("b\n")
    }),
  )
  expect(await list()).toMatchObject([{ files: 3 }])
  await inPlace(
    place,
    Effect.flatMap(
      Effect.flatMap(openCopy(place), (it) => it.changes),
      (it) => it.apply(),
    ),
  )
  expect(place.sh("cat a; wc -c < big")).toBe("later\n11000000\n")
  expect(await list()).toEqual([])
  await inPlace(
    place,
    Effect.flatMap(lastTurns(place), (past) => past.undo),
  )
  expect(place.sh("cat a; ls")).toBe("b\na\nmoved\nnode_modules\n")
})

it("nothing in a stage makes us write outside the workspace, or obey its git configuration", () => {
  const place = project().put({ "d/file": "inside\n", "../outside/file": "inside\n", "../outside/keep": "" })
  const ran = join(place.root, "ran")
  const settings = `git config core.fsmonitor 'touch ${ran}'; git config filter.x.clean 'touch ${ran}'; git config diff.external 'touch ${ran}'`
  return inPlace(
    place,
    Effect.gen(function* () {
      const stage = yield* openCopy(place)
      const outside = readTree(join(place.root, "outside"))
      place.sh(`cd ${stage.cwd}; rm -r d; ln -s ../outside d; mkdir e sub .GIT; echo > e/file; echo > .GIT/config`)
      place.sh(
        `cd ${stage.cwd}; ${settings}; echo '* filter=x' > .gitattributes; cd sub; git init -q; ${settings}; echo > f`,
      )
      const changes = yield* stage.changes
      yield* changes.patch()
      expect(changes.omitted).toEqual([{ path: ".GIT/config", reason: "belongs to git" }])

      place.sh("ln -s ../outside e")
      expect((yield* Effect.flip(changes.apply())).message).toMatch(
        "e/file has a file or a link where its folder should be",
      )
      place.sh("rm e")
      yield* changes.apply()
      yield* (yield* lastTurns(place)).undo
      expect(place.sh("cat d/file; git config core.fsmonitor || ls -A")).not.toMatch(/touch|sub/)
      expect(readTree(join(place.root, "outside"))).toEqual(outside)
      expect(fs.existsSync(ran)).toBe(false)
    }),
  )
})

it("edits in a stage need no question, unless a rule asks or the file is protected, and sessions must keep to it", () => {
  const place = project()
  const edits = ["a", "asked", "denied", ".vscode/tasks.json", join(place.cwd, "a")].map((path) =>
    Sim.edit(path, "edited\n"),
  )
  return inPlace(
    place,
    Effect.gen(function* () {
      const stage = yield* openCopy(place)
      const rules = [Policy.ask({ paths: ["asked"] }), Policy.deny({ paths: [join(place.cwd, "denied")] })]
      const supervisor = stage.supervisor({ policy: Policy.make({ rules }) })
      const client = yield* Effect.provideServiceEffect(Client.make({ stage }), Supervisor.Supervisor, supervisor)
      expect((yield* Effect.flip(client.newSession({ cwd: place.cwd }))).message).toMatch(`must have ${stage.cwd}`)
      const result = yield* (yield* client.newSession({ cwd: stage.cwd })).ask("Go")
      expect([listed(result), result.changesComplete]).toEqual([["modified a"], true])
      expect(pathsOf(yield* stage.changes)).toEqual(["modified a"])
      expect((yield* lastTurns(place)).entries).toEqual([])
    }).pipe(Effect.provide(SimAgent.layer(Effect.all(edits)))),
  )
})

it("goes back to a checkpoint that an earlier Scope took", async () => {
  const place = project()
  const inCopy = <A, E>(line: string, then: (stage: Stage.Stage) => Effect.Effect<A, E>) =>
    inPlace(
      place,
      Effect.flatMap(openCopy(place), (stage) => (place.sh(`cd ${stage.cwd}; ${line}`), then(stage))),
    )
  const checkpoint = await inCopy("echo kept > a", (stage) => stage.checkpoint)
  const later = "echo half > a; rm new; echo out >> .gitignore; mkdir out; echo half > out/b"
  await inCopy(later, (stage) => stage.rollBack(checkpoint))
  expect(pathsOf(await inCopy("grep -q kept a", (stage) => stage.changes))).toEqual(["modified a"])
  const refused = await inCopy("true", (stage) => Effect.flip(stage.rollBack("../other")))
  expect(refused.message).toMatch(/has no checkpoint/)
})

it("a stage has the empty folders, and its changes to large files can be applied", () => {
  const names = ["0", "1", "2", "3"].map((it) => `${it}.db`)
  const place = new Place({ ".gitignore": "*.db\ndeps\n", "only/deps/x": "x" }).commit()
  place.put(Object.fromEntries(names.map((name) => [name, new Uint8Array(2 << 20)])))
  place.sh(`mkdir -p logs/old; ${names.map((name, at) => `touch -d @1798877656.24${at + 1}5 ${name}`).join("; ")}`)
  return inPlace(
    place,
    Effect.gen(function* () {
      const stage = yield* openCopy(place)
      place.sh(`cd '${stage.cwd}'; cat only/deps/x > logs/old/new; rm 0.db; for f in *.db; do echo x >> $f; done`)
      expect(listed({ changes: yield* (yield* stage.changes).apply() })).toEqual([
        "deleted 0.db",
        ...names.slice(1).map((name) => `modified ${name}`),
        "added logs/old/new",
      ])
    }),
  )
})

it("closing a stage stops its check", () => {
  const place = project()
  return inPlace(
    place,
    Effect.gen(function* () {
      const scope = yield* Scope.make()
      const stage = yield* Scope.provide(Stage.make({ cwd: place.cwd, sandbox: "off" }), scope)
      const checking = yield* Effect.forkChild(Effect.flip(stage.check("touch started; sleep 600")))
      const hasStarted = Effect.sync(() => fs.existsSync(join(stage.cwd, "started")))
      yield* Effect.repeat(hasStarted, { until: Boolean, schedule: Schedule.spaced(5) })
      yield* Scope.close(scope, Exit.void)
      expect((yield* Fiber.join(checking)).message).toMatch(/is closed$/)
    }),
  )
})
