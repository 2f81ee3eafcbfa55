import { Journal, Stage } from "@acp-effect/core"
import { describe, expect, it } from "@effect/vitest"
import { Effect, FileSystem } from "effect"
import { spawnSync } from "node:child_process"
import * as fs from "node:fs"
import { join } from "node:path"
import { listed, Place } from "./place.ts"
import { readTree } from "./trees.ts"
import { historyOf, inPlace, lastTurns, lastUndo, openCopy, turn } from "./turns.ts"

const undo = (place: Place, count = 1) => Effect.flatMap(lastTurns(place, { count }), (past) => past.undo)

describe("undo", () => {
  it("goes back turn by turn or several at once, keeps the user's edits between them, and is undone in turn", () => {
    const place = new Place({ a: "1\n2\n3\n4\n" }).commit()
    return inPlace(
      place,
      Effect.gen(function* () {
        yield* turn(place, "sed -i s/1/one/ a")
        place.sh("sed -i s/2/mine/ a")
        yield* turn(place, "true")
        yield* turn(place, "sed -i s/3/three/ a; mkdir -p x/y; echo > x/y/z")
        yield* turn(place, "sed -i s/4/four/ a")
        yield* undo(place)
        expect(listed({ changes: yield* undo(place, 2) })).toEqual(["modified a", "deleted x/y/z"])
        expect(place.sh("cat a; ls")).toBe("1\nmine\n3\n4\na\n")
        expect((yield* Effect.flip(undo(place))).message).toMatch("nothing to undo")

        yield* (yield* lastUndo(place)).undo
        expect(place.sh("cat a")).toBe("one\nmine\nthree\n4\n")
        yield* (yield* lastUndo(place)).undo
        expect((yield* lastUndo(place)).entries).toEqual([])
        expect((yield* lastTurns(place, { count: Infinity })).entries).toHaveLength(3)
      }),
    )
  })

  it("names every conflict, and writes nothing", () => {
    const place = new Place({ a: "1\n2\n", b: "b\n", c: "c\n" })
    return inPlace(
      place,
      Effect.gen(function* () {
        yield* turn(place, "sed -i s/2/two/ a; rm b; echo C > c")
        place.sh("sed -i s/two/mine/ a; echo mine > b")
        const before = readTree(place.cwd)
        expect((yield* Effect.flip(undo(place))).message).toBe(
          "Nothing was written: a has changed since in the same lines, near line 2; b exists already",
        )
        expect(readTree(place.cwd)).toEqual(before)
      }),
    )
  })

  it("restores rights that git does not know, and leaves alone what it has no copy of", () => {
    const place = new Place({ ".gitignore": "deps\n", "deps/x": "x", key: "k", late: "l" })
    place.sh("chmod 600 key")
    place.commit().put({ big: new Uint8Array(11 << 20) })
    return inPlace(
      place,
      Effect.gen(function* () {
        yield* turn(place, "true")
        place.sh("chmod 640 late")
        yield* turn(place, "rm key late big; : > .gitignore; git commit -qam Gone")
        const past = yield* lastTurns(place)
        expect(past.omitted).toEqual([
          { path: ".git/refs/heads/main", reason: "is not kept in snapshots" },
          { path: "big", reason: "was too large to keep" },
        ])
        yield* past.undo
        expect(place.sh("stat -c %a key late; cat deps/x .gitignore")).toBe("600\n640\nxdeps\n")
      }),
    )
  })

  it("moves a large file back, and names an ignored folder that is gone", () => {
    const place = new Place({ ".gitignore": "deps\n", "deps/x": "x" }).commit().put({ big: new Uint8Array(11 << 20) })
    const sum = place.sh("cksum < big")
    return inPlace(
      place,
      Effect.gen(function* () {
        yield* turn(place, "mv big second; mv deps vendor")
        yield* turn(place, "mv second third")
        const past = yield* lastTurns(place, { count: 2 })
        expect(past.omitted).toEqual([{ path: "deps", reason: "is not kept in snapshots" }])
        place.sh("mv third away")
        expect((yield* Effect.flip(past.undo)).message).toMatch("third has been deleted since")
        place.sh("mv away third")
        yield* past.undo
        expect(place.sh("ls; cksum < big")).toBe(`big\n${sum}`)
        yield* (yield* lastUndo(place)).undo
        expect(place.sh("ls; cksum < third")).toBe(`third\nvendor\n${sum}`)
        yield* undo(place)
        yield* undo(place)
        expect(place.sh("ls; cksum < big")).toBe(`big\n${sum}`)
      }),
    )
  })

  it("leaves a note for the session, until it is delivered", () => {
    const place = new Place({ a: "a" })
    return inPlace(
      place,
      Effect.gen(function* () {
        const id = yield* turn(place, "rm a")
        const history = yield* historyOf(place)
        expect(yield* history.noteFor(id)).toBeUndefined()
        yield* undo(place)
        const note = yield* history.noteFor(id)
        expect(note?.text).toMatch('has undone your changes to "a"')
        yield* note!.delivered
        expect(yield* history.noteFor(id)).toBeUndefined()
      }),
    )
  })

  it("a patch from a subfolder has the paths that git apply wants there", () => {
    const place = new Place({ "pkg/a": "a\n" }).commit()
    return inPlace(
      place,
      Effect.gen(function* () {
        const stage = yield* Stage.make({ cwd: join(place.cwd, "pkg"), sandbox: "off" })
        fs.writeFileSync(join(stage.cwd, "a"), "b\n")
        place.put({ "../patch": yield* (yield* stage.changes).patch() })
        expect(place.sh("cd pkg; git apply ../../patch; cat a")).toBe("b\n")
      }),
    )
  })

  it("forgets turns after two weeks, and never a stage that waits", () => {
    const place = new Place({ a: "a" })
    const age = (folder: string) => fs.renameSync(folder, folder.replace(/\/\d{13}-(?=\w+$)/, "/1000000000000-"))
    return inPlace(
      place,
      Effect.gen(function* () {
        yield* Effect.scoped(Effect.map(openCopy(place), ({ cwd }) => fs.rmSync(join(cwd, "a"))))
        yield* turn(place, "echo > b")
        fs.globSync(`${place.store}/history/v1/*/*`).forEach(age)
        place.sh(`find ${place.store} -exec touch -t 200101010000 {} +`)
        const other = new Place({ c: "c" })
        yield* Effect.scoped(Effect.flatMap(other.witness({ store: place.store }), (it) => it.snapshot))
        expect((yield* lastTurns(place)).entries).toEqual([])
        yield* (yield* (yield* Stage.open({ cwd: place.cwd, name: "test" })).changes).apply()
        expect(place.sh("ls")).toBe("b\n")
      }),
    )
  })
})

describe("halfway", () => {
  const staged = async () => {
    const place = new Place({ a: "a\n", "d/gone": "gone\n", z: "z\n" })
    const work = Effect.map(openCopy(place), ({ cwd }) =>
      place.sh(`cd ${cwd}; echo A > a; rm -r d; echo file > d; echo Z > z`),
    )
    await inPlace(place, work)
    return { place, before: readTree(place.cwd) }
  }
  const apply = (place: Place) =>
    Effect.flatMap(
      Effect.flatMap(openCopy(place), (it) => it.changes),
      (it) => it.apply(),
    )
  const killAt = (place: Place, rename: number) => {
    const args = [
      "--conditions=acp-effect-source",
      join(import.meta.dirname, "../fixtures/killedApply.ts"),
      `${rename}`,
    ]
    expect(spawnSync(process.execPath, args, { cwd: place.cwd, env: place.env }).signal).toBe("SIGKILL")
  }

  it.each([0, 2, 3])("an apply that is killed at rename %i is rolled back, and can be done again", async (rename) => {
    const { place, before } = await staged()
    killAt(place, rename)
    expect(readTree(place.cwd)).not.toEqual(before)
    expect(await inPlace(place, Journal.recover())).toEqual([{ workspace: place.cwd, kind: "apply", left: [] }])
    expect(readTree(place.cwd)).toEqual(before)
    await inPlace(place, apply(place))
    expect(place.sh("cat a d z")).toBe("A\nfile\nZ\n")
  })

  it("an apply that is killed after its last write is not done again", async () => {
    const { place } = await staged()
    killAt(place, 4)
    place.sh("echo a > a")
    expect(await inPlace(place, apply(place))).toEqual([])
    expect(place.sh("cat a d z")).toBe("a\nfile\nZ\n")
  })

  it("what the user has written since the kill is kept", async () => {
    const { place } = await staged()
    killAt(place, 2)
    place.sh("echo mine > a")
    expect(await inPlace(place, Journal.recover())).toMatchObject([{ left: [join(place.cwd, "a")] }])
    expect(place.sh("cat a d/gone z; ls -A")).toBe("mine\ngone\nz\na\nd\nz\n")
  })

  it("a file that is saved during the apply stops it, and the rest is rolled back", async () => {
    const { place, before } = await staged()
    const meddling = Effect.updateService(apply(place), FileSystem.FileSystem, (real) => ({
      ...real,
      rename: (from, to) =>
        Effect.map(real.rename(from, to), () => void (to.endsWith("/work/d") && place.sh("echo mine > z"))),
    }))
    expect((await inPlace(place, Effect.flip(meddling))).message).toMatch("z changed while")
    expect(readTree(place.cwd)).toEqual(before.set("z", { data: "mine\n", mode: 0o644 }))
  })
})
