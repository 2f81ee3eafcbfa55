import { Policy, Sandbox } from "@acp-effect/core"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { describe, expect, it, layer } from "@effect/vitest"
import { Effect } from "effect"
import { spawnSync } from "node:child_process"
import { once } from "node:events"
import * as fs from "node:fs"
import { createServer } from "node:net"
import { join } from "node:path"
import { noBubblewrap } from "../fixtures/bubblewrap.ts"
import { Place } from "./place.ts"

type Rules = Omit<Policy.Document, "version">

const make = (place: Place, rules: Rules, options?: Partial<Sandbox.Options>) => {
  const outline = Policy.outlineOf(Policy.fromDocument({ version: 1, ...rules }))
  return place.asUser(Sandbox.make({ roots: [place.cwd], outline, ...options }))
}

const confined = (place: Place, rules: Rules, options?: Partial<Sandbox.Options>) =>
  make(place, rules, options).pipe(
    Effect.map((sandbox) => {
      const sh = (line: string) => {
        const { command, args } = sandbox.confine({ command: "sh", args: ["-c", line] })
        return spawnSync(command, args, { cwd: place.cwd, env: place.env, encoding: "utf8" })
      }
      const inside = (paths: ReadonlyArray<string>) =>
        paths.flatMap((path) => (path.startsWith(`${place.cwd}/`) ? path.slice(place.cwd.length + 1) : []))
      const { hidden, readOnly } = sandbox.status
      /** Those of the lines that succeed. */
      const works = (...lines: ReadonlyArray<string>) => lines.filter((line) => sh(line).status === 0)
      return { ...sandbox, sh, works, hidden: inside(hidden), readOnly: inside(readOnly) }
    }),
    Effect.provide(NodeServices.layer),
    Effect.runPromise,
  )

const denying = (...paths: ReadonlyArray<string>): Rules => ({ mode: "allow-all", deny: [{ paths }] })

describe.skipIf(noBubblewrap)("with bubblewrap", () => {
  it("the roots are read-only when nothing can allow a write, and only then", async () => {
    const place = new Place({ a: "a", "state/x": "" })
    const box = await confined(
      place,
      { mode: "read-only" },
      { home: { state: [join(place.cwd, "state")], settings: [] } },
    )
    const allowed = ["cat a", "touch ../outside", "touch state/y", "echo > /dev/null"]
    expect(box.works(...allowed, "echo > a", "rm a", "touch b", "mv ../work ../moved")).toEqual(allowed)
    expect(["a", "state/x"].map((name) => box.canChange(join(place.cwd, name)))).toEqual([false, true])
    const loosened = await confined(place, { mode: "read-only", allow: [{ commands: ["npm test"] }] })
    expect(loosened.status).toMatchObject({ backend: null, problem: null })
  })

  it("denied files are hidden at any depth, ignored or not, and the rest of the work goes on", async () => {
    const secrets = [".env", "Secrets/a/b.txt", "node_modules/x/y/.env", "odd name\n/k.PEM", "shared/real"]
    const place = new Place({ ".gitignore": "node_modules\n", "a/secrets/open": "open", ".env.example": "open" })
    place.put(Object.fromEntries(secrets.map((name) => [name, "HERON"]))).sh("ln -s ../shared/real a/.env")
    const before = place.sh("find . | sort")
    const box = await confined(place, denying(".env", "secrets/**", "*.{pem,key}", "missing/file"))
    expect(box.hidden).toEqual(secrets.with(1, "Secrets"))
    expect(box.sh("grep -r HERON .; cat /proc/*/cwd/.env /proc/*/root$PWD/.env").stdout).toBe("")
    const allowed = ["cat a/secrets/open .env.example", "touch new && mv new a/ && rm a/new"]
    const refused = ["echo > .env", "rm .env", "mv Secrets x", "touch Secrets/x", "umount .env", "ln .env x"]
    expect(box.works(...allowed, ...refused)).toEqual(allowed)
    expect(place.sh("find . | sort")).toBe(before)
  })

  it("under auto a user keeps their other processes, and root its rights over the files of others", async () => {
    const box = await confined(new Place({ ".env": "", a: "" }), denying(".env"))
    const line = process.getuid?.() === 0 ? "chown 1:1 a && chmod 600 a && echo > a" : `kill -0 ${process.pid}`
    expect(box.works(line)).toEqual([line])
  })

  it.for([
    ["/top", ["top"]],
    ["./top", ["top"]],
    ["top", ["a/top", "top"]],
    ["a/", ["a"]],
    ["a/*", ["a/[id]", "a/top"]],
    ["a/[id]/é.txt", ["a/[id]/é.txt"]],
    ["**/?.txt", ["a/[id]/é.txt"]],
    ["{a/top,b}", ["a/top"]],
    ["t[a-z]p", ["a/top", "top"]],
    ["**", ["a", "top"]],
  ] as const)("the pattern %s hides %j", async ([pattern, hidden]) => {
    const place = new Place({ top: "", "a/top": "", "a/[id]/é.txt": "" })
    expect((await confined(place, denying(pattern))).hidden).toEqual(hidden)
  })

  it("an absolute pattern reaches outside the roots", async () => {
    const place = new Place({ "../home/keys/a.key": "HERON", "../home/keys/b.txt": "open" })
    const box = await confined(place, denying(`${place.home}/keys/*.key`))
    expect(box.sh("cat ../home/keys/*").stdout).toBe("open")
  })

  it("a rule about edits makes its files read-only, and a rule about less closes nothing", async () => {
    const place = new Place({ lock: "1", "deep/lock": "2", kept: "", run: "" })
    const deny = [
      { kind: "edit", paths: ["lock"] },
      { kind: "delete", paths: ["kept"] },
      { commands: ["cat *"], paths: ["run"] },
    ] as const
    const box = await confined(place, { deny })
    expect([box.readOnly, box.hidden]).toEqual([["deep/lock", "lock"], []])
    expect(box.works("cat lock", "echo > lock", "sed -i s/1/2/ lock", "echo > kept")).toEqual([
      "cat lock",
      "echo > kept",
    ])
    // The folder above the second can be moved away.
    expect(["lock", "deep/lock"].map((name) => box.canChange(join(place.cwd, name)))).toEqual([false, true])
  })

  it("git never takes a hidden folder for a deleted one", async () => {
    const place = new Place({ "secrets/deep/key": "HERON", a: "a" }).commit()
    const box = await confined(place, denying("secrets/**"))
    expect(
      box.sh("echo b > a; git commit -qam All; git add -A; git commit -qm Rest; git commit -qm One a; git show HEAD:a")
        .stdout,
    ).toMatch(/b\n$/)
    expect(place.sh("git ls-tree -r --name-only HEAD")).toBe("a\nsecrets/deep/key\n")
  })

  it("given files are hidden, and acpe's own config and state cannot be written or planted", async () => {
    const place = new Place({ ".agent/settings.json": "HERON", "../store/x": "" })
    const options = {
      hide: [join(place.cwd, ".agent"), join(place.cwd, "absent")],
      protect: [join(place.root, "store")],
    }
    const box = await confined(place, { mode: "allow-all" }, options)
    const refused = [
      "cat .agent/settings.json",
      "ls absent",
      "rm ../store/x",
      "touch ~/.config/acpe/config.json",
      "mkdir -p ~/.local/state/acpe/trust",
    ]
    expect(box.works("touch ~/other", ...refused)).toEqual(["touch ~/other"])
  })

  it("strict keeps writes to the roots, the agent's state and private temporary folders", async () => {
    const place = new Place({
      a: "",
      "../home/.ssh/id": "HERON",
      "../home/.agent/settings": "",
      "../cache/x": "",
    }).commit()
    const other = new Place({ theirs: "" })
    const server = createServer().listen(join(place.home, "service.sock"))
    await once(server, "listening")
    const state = [".agent", ".new"].map((name) => join(place.home, name))
    const home = { state, settings: [join(place.home, ".agent/settings")] }
    const box = await confined(place, {}, { mode: "strict", home, writable: [join(place.root, "cache")] })
    const allowed = [
      "echo b > a && git commit -qam B",
      "touch ~/.agent/x ~/.new/x ../cache/y",
      "cat ~/.gitconfig",
      "mktemp",
    ]
    const refused = [
      ["touch ~/x", "touch ../x", "touch /etc/sandbox-test", "echo > ~/.agent/settings", "touch .git/hooks/pre-commit"],
      ["cat ~/.ssh/id", "test -S ~/service.sock", `ls ${other.cwd}`, `kill -0 ${process.pid}`, "mount -o remount,rw /"],
    ].flat()
    const worked = box.works(...allowed, ...refused)
    server.close()
    expect(worked).toEqual(allowed)
    expect(fs.existsSync(box.sh("mktemp").stdout.trim())).toBe(false)
  })

  it("past the limit of masks auto says so, and strict refuses", async () => {
    const place = new Place(Object.fromEntries(Array.from({ length: 1001 }, (_, n) => [`${n}.key`, ""])))
    const box = await confined(place, denying("*.key"))
    expect([box.hidden.length, box.status.problem]).toEqual([1000, expect.stringContaining("limit of 1000")])
    await expect(confined(place, denying("*.key"), { mode: "strict" })).rejects.toThrow("limit of 1000")
  })
})

layer(NodeServices.layer)("without bubblewrap", (it) => {
  const bare = () => {
    const place = new Place({ a: "" })
    place.env.PATH = join(place.root, "bin")
    return place
  }
  const remedy = process.platform === "linux" ? /apt install bubblewrap/ : /only on Linux/

  it.effect("auto goes on and says why, but only if it had something to enforce", () =>
    Effect.gen(function* () {
      expect((yield* make(bare(), { mode: "read-only" })).status).toMatchObject({
        backend: null,
        problem: expect.stringMatching(remedy),
      })
      expect((yield* make(bare(), denying("absent/file"))).status.problem).toBeNull()
      expect((yield* make(bare(), { mode: "read-only" }, { mode: "off" })).status.problem).toBeNull()
    }),
  )

  it.effect("strict fails, and so does any mode that has something to hide", () =>
    Effect.gen(function* () {
      const place = bare()
      const hide = [join(place.cwd, "a")]
      expect((yield* Effect.flip(make(place, {}, { mode: "strict" }))).message).toMatch(remedy)
      expect((yield* Effect.flip(make(place, {}, { hide }))).message).toContain(`Cannot hide ${hide[0]}`)
      expect((yield* Effect.flip(make(place, {}, { hide, mode: "off" }))).message).toContain("The sandbox is off")
    }),
  )

  it.effect.runIf(process.platform === "linux")("the probe gives the remedy for Ubuntu 24.04", () =>
    Effect.gen(function* () {
      const place = bare().put({
        "../bin/bwrap": "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1",
      })
      fs.chmodSync(join(place.root, "bin/bwrap"), 0o755)
      expect((yield* Effect.flip(place.asUser(Sandbox.probe))).message).toMatch(
        /uid map: Permission denied.*bwrap-userns-restrict/,
      )
    }),
  )
})
