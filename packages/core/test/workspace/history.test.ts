import { Journal, Stage } from "@acp-effect/core"
import { describe, expect, it } from "@effect/vitest"
import { Effect, FileSystem } from "effect"
import { spawnSync } from "node:child_process"
import * as fs from "node:fs"
import { join } from "node:path"
import { onTestFinished } from "vitest"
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
        expect(past.omitted[0]).toEqual({ path: "deps", reason: "is not kept in snapshots" })
        place.sh("mv third away")
        expect((yield* Effect.flip(past.undo)).message).toMatch("third has been deleted since")
        place.sh("mv away third")
        yield* past.undo
        expect(place.sh("ls; cksum < big")).toBe(`big\nvendor\n${sum}`)
        yield* (yield* lastUndo(place)).undo
        expect(place.sh("ls; cksum < third")).toBe(`third\nvendor\n${sum}`)
        yield* undo(place)
        yield* undo(place)
        expect(place.sh("ls; cksum < big")).toBe(`big\nvendor\n${sum}`)
      }),
    )
  })

  it("leaves and names the files that were moved in from where it has no copy", () => {
    const place = new Place({ ".gitignore": "build\ndeps\n", "build/a": "a\n", "build/b": "b\n", "deps/c": "c\n" })
    place.put({ "../d": "d\n", "src/e": "e\n", f: "f\n" }).commit()
    return inPlace(
      place,
      Effect.gen(function* () {
        yield* turn(place, "mv build out; mkdir out/empty; sed -i s/b/B/ out/b; echo new > new")
        yield* turn(place, "mv deps/c ../d .; mv src lib; echo more >> lib/e; echo G > lib/g; cp -p c copy")
        const past = yield* lastTurns(place, { count: 2 })
        const kept = past.omitted.filter(({ reason }) => reason.includes("only copy"))
        expect(kept.map(({ path }) => path)).toEqual(["c", "d", "out/a", "out/b"])
        yield* past.undo
        expect(place.sh("ls; rmdir out/empty; cat out/* c d src/e")).toBe("c\nd\ndeps\nf\nout\nsrc\na\nB\nc\nd\ne\n")
      }),
    )
  })

  it("puts folders back as they were: their rights, and the empty ones", () => {
    const place = new Place({ "private/inner/key": "k" }).commit()
    place.sh("mkdir -p logs/old private/empty; chmod 700 private; chmod 750 private/inner private/empty")
    const folders = () => place.sh("find . -name .git -prune -o -type d -printf '%p %m\\n' | sort")
    return inPlace(
      place,
      Effect.gen(function* () {
        yield* turn(place, "true")
        place.sh("mkdir logs/old/late")
        const before = folders()
        yield* turn(place, "rm -r private; echo a > logs/old/late/a; mkdir -m 700 made made/empty; echo b > made/b")
        yield* turn(place, "echo c > made/c")
        const after = folders()
        yield* undo(place, 2)
        expect(folders()).toBe(before)
        yield* (yield* lastUndo(place)).undo
        expect(folders()).toBe(after)
      }),
    )
  })

  it("an apply gives folders the rights that they have in the stage", () => {
    const place = new Place({ "private/key": "k", "logs/a": "a" })
    place.sh("chmod 700 private")
    return inPlace(
      place,
      Effect.gen(function* () {
        const stage = yield* openCopy(place)
        place.sh(`cd ${stage.cwd}; mv private moved; rm logs/a`)
        yield* (yield* stage.changes).apply()
        expect(place.sh("ls; stat -c %a moved")).toBe("logs\nmoved\n700\n")
        yield* undo(place)
        expect(place.sh("ls; stat -c %a private")).toBe("logs\nprivate\n700\n")
      }),
    )
  })

  it("the patch of several turns leaves out what the user did between them", () => {
    const lines = (name: string) => Array.from({ length: 9 }, (_, at) => `${name}${at + 1}\n`).join("")
    const place = new Place({ a: lines("a"), b: lines("b"), c: lines("c") }).commit()
    return inPlace(
      place,
      Effect.gen(function* () {
        yield* turn(place, "sed -i s/1/one/ a b; mv c d")
        place.sh("sed -i s/2/mine/ a d; sed -i 's/one/both/; s/5/mine/' b")
        yield* turn(place, "sed -i s/3/three/ a b d")
        place.sh("sed -i s/7/mine/ a; chmod +x a")
        yield* turn(place, "sed -i s/9/nine/ a")
        const past = yield* lastTurns(place, { count: 3 })
        const patch = yield* past.patch()
        expect(
          new TextDecoder()
            .decode(patch)
            .match(/^([-+]\w+|new mode)/gm)
            ?.join(" "),
        ).toBe("-a1 +aone -a3 +athree -a9 +anine -b1 +bboth -b3 +bthree -c3 +cthree")
        expect(past.files.map(({ lines }) => lines?.added)).toEqual([3, 2, 1])
        place.put({ "../patch": patch }).sh("git apply -R ../patch")
        expect(place.sh("cat a")).toBe(lines("a").replace(/[27]/g, "mine"))
      }),
    )
  })

  it("on macOS the history is in the state folder that acpe uses", async () => {
    const platform = Object.getOwnPropertyDescriptor(process, "platform")!
    onTestFinished(() => void Object.defineProperty(process, "platform", platform))
    Object.defineProperty(process, "platform", { value: "darwin" })
    const [fresh, upgraded] = [new Place({ a: "a" }), new Place({ a: "a" })]
    upgraded.put({ "../home/Library/Application Support/acpe/config.json": "{}" })
    for (const place of [fresh, upgraded]) await inPlace(place, turn(place, "rm a"))
    const stores = (place: Place) => place.sh("cd; find . -name history")
    expect(stores(fresh)).toBe("./.local/state/acpe/snapshots/history\n")
    expect(stores(upgraded)).toBe("./Library/Application Support/acpe/snapshots/history\n")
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
