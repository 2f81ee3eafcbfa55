import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import * as fs from "node:fs"
import { join } from "node:path"
import { seeded } from "../connection/model/random.ts"
import { onNode } from "../permission/harness.ts"
import { listed, Place } from "./place.ts"

const files = { a: "a\n", b: "b\n", "src/c": "c\n" }
const work = "echo x > a; rm b; echo d > src/d"
const done = ["modified a", "deleted b", "added src/d"]
const test = <E>(name: string, body: () => Generator<Effect.Effect<unknown, E, Needs>, void, never>) =>
  it.effect(name, () => onNode(Effect.gen(body)))
type Needs = Effect.Services<ReturnType<Place["witness"]>>

const seriesIn = ({ store }: Place) => fs.readdirSync(join(store, "v1")).map((name) => join(store, "v1", name))

const setUps: Record<string, (place: Place) => unknown> = {
  "a plain folder": () => {},
  "a checkout": (place) => place.commit(),
  "a checkout with no commit": (place) => place.sh("git init -q; git add a"),
  "a packed checkout": (place) => place.commit().sh("git gc -q"),
  "a checkout with an index of version 4": (place) => place.commit().sh("git update-index --index-version 4"),
  "a checkout with a split index": (place) => place.commit().sh("git update-index --split-index"),
  "a checkout with a damaged index": (place) => place.commit().sh("echo DIRC > .git/index"),
  "a SHA-256 checkout": (place) => (place.sh("git init -q --object-format=sha256"), place.commit()),
  "a checkout that is told to overlook files": (place) =>
    place.commit().sh("git update-index --assume-unchanged a; git update-index --skip-worktree b"),
  "a subfolder of a checkout": (place) => place.sh("cd ..; git init -q; git add work; git commit -qm Start"),
  "a folder that its checkout ignores": (place) => place.sh("cd ..; git init -q; echo '*' > .gitignore"),
}
for (const [name, setUp] of Object.entries(setUps))
  test(`lists what changed in ${name}, and then nothing`, function* () {
    const place = new Place(files)
    setUp(place)
    expect(yield* place.watch(work)).toMatchObject({ list: done, complete: true })
    expect(yield* place.watch("touch a src/c")).toMatchObject({ list: [], complete: true })
  })

test("sees modes, links, a file that becomes a folder, and an edit that keeps size and time", function* () {
  const place = new Place({ ...files, same: "one" }).commit()
  const line = "chmod +x a; rm b; mkdir b; echo > b/in; ln -s nowhere link; sleep 1; printf two > same"
  expect((yield* place.watch(`${line}; touch -t 202001010000 same`)).list).toEqual([
    "modified a",
    "deleted b",
    "added b/in",
    "added link",
    "modified same",
  ])
})

test("takes any name, and does not wait on a pipe", function* () {
  const place = new Place(files).commit()
  const { list } = yield* place.watch(`mkfifo pipe; touch -- -rf ':(x)*' 'é "q"' 'two\nlines' "$(printf 'bad\\377')"`)
  expect(list).toEqual(["-rf", ":(x)*", "bad\udcff", "two\nlines", 'é "q"'].map((name) => `added ${name}`))
})

test("work that was not committed before the turn is no change", function* () {
  const place = new Place(files).commit().put({ a: "mine", untracked: "mine" })
  expect((yield* place.watch("echo x > b")).list).toEqual(["modified b"])
})

test("a moved HEAD or branch, a hook and the configuration are changes; packing and staging are not", function* () {
  const place = new Place(files).commit().put({ a: "mine" })
  expect((yield* place.watch("git add a; git gc -q")).list).toEqual([])
  expect((yield* place.watch("git commit -qm More")).list).toEqual(["modified .git/refs/heads/main"])
  expect((yield* place.watch("git checkout -qb other; git config a.b c; echo > .git/hooks/pre-push")).list).toEqual([
    "modified .git/HEAD",
    "modified .git/config",
    "added .git/hooks/pre-push",
    "added .git/refs/heads/other",
  ])
})

test("in a linked worktree, only its own branch counts", function* () {
  const place = new Place(files).commit()
  place.sh("git worktree add -q ../linked")
  const line = "git commit -qm Main --allow-empty; cd ../linked; echo x > a; git commit -qam Linked"
  expect((yield* place.watch(line, { cwd: join(place.root, "linked") })).list).toEqual([
    "modified ../work/.git/refs/heads/linked",
    "modified a",
  ])
})

test("looks inside submodules and nested repositories, even with no commit", function* () {
  const place = new Place({ a: "", "sub/s": "s" })
  place.sh("cd sub; git init -q; git add s; git commit -qm Sub")
  place.commit().sh("git init -q nested; echo n > nested/n")
  expect((yield* place.watch("echo x > sub/s; rm nested/n; cd sub; git commit -qam More")).list).toEqual([
    "deleted nested/n",
    "modified sub/.git/refs/heads/main",
    "modified sub/s",
  ])
})

test("covers ignored files but not ignored folders, and one that is no longer ignored is not new", function* () {
  const place = new Place({ ".gitignore": ".env\nout/\n", ".env": "a", "out/o": "o" }).commit()
  place.put({ "../home/.config/git/ignore": ".idea/\r\n", ".idea/state": "" })
  const { list, covers } = yield* place.watch("echo b > .env; echo p > out/p; echo > .idea/state; : > .gitignore")
  expect(list).toEqual(["modified .env", "modified .gitignore"])
  const asked = [".env", "new/file", "out/o", "../elsewhere", ".git/objects/x"]
  expect(asked.filter((name) => covers(join(place.cwd, name)))).toEqual([".env", "new/file"])
})

test("a subfolder follows the ignore rules above it", function* () {
  const place = new Place({ ".gitignore": "dist/\n/app/cache/\n/src/\n", "app/src/a": "" }).commit()
  const line = "cd app; mkdir dist cache; touch dist/x cache/x src/b ../outside"
  expect((yield* place.watch(line, { cwd: join(place.cwd, "app") })).list).toEqual(["added src/b"])
})

test("watches further roots, and leaves out what it is told to and its own store", function* () {
  const place = new Place({ log: "", "../more/m": "" }).commit()
  const options = { roots: ["../more"], ignore: ["log", "later/log"], store: "store" }
  const line = "echo x > log; mkdir later; echo x > later/log; echo x > ../more/m"
  expect((yield* place.watch(line, options)).list).toEqual(["modified ../more/m"])
})

test("writes nothing to the user's repository, and runs none of its programs", function* () {
  const place = new Place({ ...files, ".gitattributes": "* filter=spy\n" }).commit()
  place.put({ "../spy": `#!/bin/sh\ntouch ${place.root}/ran\ncat\n` })
  place.sh(`chmod +x ../spy; cp ../spy .git/hooks/post-index-change
    for key in core.fsmonitor filter.spy.clean; do git config $key ${place.root}/spy; git config --global $key ${place.root}/spy; done`)
  const state = () => place.sh("ls -lR --full-time .git | awk '{ $2 = \"\"; print }'")
  const before = state()
  expect((yield* place.watch(`${work}; cp src/c copy`)).changes).toHaveLength(4)
  expect(state()).toBe(before)
  expect(fs.existsSync(join(place.root, "ran"))).toBe(false)
})

test("keeps the very bytes, owner-only, even if the repository is then deleted", function* () {
  const place = new Place({ ".gitattributes": "crlf text\n", crlf: "one\r\n", plain: "two\n" }).commit()
  const ids = place.sh("git hash-object --no-filters crlf plain").trim().split("\n")
  yield* place.watch("rm -rf .git crlf plain")
  const [series = ""] = seriesIn(place)
  const git = `GIT_ALTERNATE_OBJECT_DIRECTORIES=${series}/borrowed git --git-dir=${series}`
  expect(ids.map((id) => place.sh(`${git} cat-file blob ${id}`))).toEqual(["one\r\n", "two\n"])
  expect([place.store, series].map((folder) => fs.statSync(folder).mode & 0o777)).toEqual([0o700, 0o700])
})

test("a file too large to keep is still seen to change", function* () {
  const place = new Place({ large: "x".repeat(200), still: "x".repeat(200), grows: "" })
  const { list } = yield* place.watch("echo >> large; cp still grows", { budget: { fileBytes: 100 } })
  expect(list).toEqual(["modified grows", "modified large"])
})

test("says why there is no snapshot", function* () {
  const place = new Place(files)
  const reason = (options?: Parameters<Place["watch"]>[1]) =>
    Effect.map(place.watch(":", options), ({ complete, reason }) => (complete ? "complete" : reason))
  expect(yield* reason({ budget: { files: 2 } })).toMatch(/more than 2 files/)
  expect(yield* reason({ budget: { bytes: 3 } })).toMatch(/more than 3 bytes/)
  expect(yield* reason({ budget: { time: 0 } })).toMatch(/took more than/)
  for (const cwd of [place.home, place.root, "/"]) expect(yield* reason({ cwd })).toMatch(/home or root folder/)
  expect(yield* reason({ cwd: join(place.root, "missing") })).toMatch(/missing is not a folder/)
  expect(yield* reason({ store: "a/store" })).toMatch(/snapshot failed/)
  place.env.PATH = place.home
  const witness = yield* place.witness()
  expect(yield* witness.snapshot).toEqual({ _tag: "Unavailable", reason: "The git program is not installed." })
})

test("several witnesses share a workspace and a store at once", function* () {
  const place = new Place(files).commit()
  const all = { concurrency: "unbounded" } as const
  const witnesses = yield* Effect.forEach([1, 2, 3, 4], () => place.witness())
  const compare = yield* Effect.forEach(witnesses, (it) => Effect.map(it.snapshot, it.since), all)
  place.sh(work)
  expect((yield* Effect.all(compare, all)).map(listed)).toEqual([done, done, done, done])
})

test("a store that is removed or damaged meanwhile loses no change", function* () {
  const place = new Place(files).commit()
  expect((yield* place.watch(`${work}; rm -rf ${place.store}`)).list).toEqual(done)
  place.sh(`find ${place.store} -name index -exec sh -c 'echo DIRC > "$0"' {} ';'`)
  expect((yield* place.watch("echo y > a")).list).toEqual(["modified a"])
})

test("prunes what has not been used for two weeks", function* () {
  const place = new Place({ "one/a": "", "two/a": "", "three/a": "" })
  const watch = (name: string) => place.watch(":", { cwd: join(place.cwd, name) })
  yield* Effect.forEach(["one", "two"], watch)
  place.sh(`touch -t 202001010000 ${place.store}/v1/one-*`)
  yield* watch("three")
  expect(seriesIn(place).map((folder) => /\/v1\/([a-z]+)/.exec(folder)?.[1])).toEqual(["three", "two"])
})

test("agrees with a model over random edits", function* () {
  const { pick } = seeded(7)
  const place = new Place(files).commit()
  const model = new Map(Object.entries(files))
  const witness = yield* place.witness()
  let before = yield* witness.snapshot
  for (let round = 0; round < 25; round++) {
    const old = new Map(model)
    for (let edit = 0; edit < 4; edit++) {
      const name = Array.from({ length: pick([1, 2, 3]) }, () => pick(["a", "a.b", "src"])).join("/")
      const inTheWay = [...model.keys()].find((it) => name.startsWith(`${it}/`)) ?? name
      fs.rmSync(join(place.cwd, inTheWay), { recursive: true, force: true })
      for (const it of model.keys()) if (`${it}/`.startsWith(`${inTheWay}/`)) model.delete(it)
      const content = pick(["1", "2", "", undefined])
      if (content !== undefined) place.put({ [name]: model.set(name, content).get(name)! })
    }
    const after = yield* witness.snapshot
    const expected = [...new Set([...old.keys(), ...model.keys()])]
      .filter((name) => old.get(name) !== model.get(name))
      .toSorted()
      .map((name) => `${old.has(name) ? (model.has(name) ? "modified" : "deleted") : "added"} ${name}`)
    expect(listed(witness.between(before, after))).toEqual(expected)
    before = after
  }
})
