import { Files, Host, Policy } from "@acp-effect/core"
import { expect, it } from "@effect/vitest"
import { Effect, Fiber, FileSystem, PlatformError, Stream } from "effect"
import { execFileSync } from "node:child_process"
import {
  chmodSync,
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs"
import { next, onNode, supervise, workspace } from "../permission/harness.ts"
import { host } from "./harness.ts"

it.effect("reads a window of lines, with their endings", () =>
  Effect.gen(function* () {
    const { read } = yield* host(yield* workspace({ a: "1\r\n2\r\n3\n4" }), {})
    const windows = [
      {},
      { line: 2, limit: 2 },
      { line: 0, limit: 1 },
      { line: 4, limit: null },
      { line: 2 ** 32 },
      { limit: 0 },
    ]
    expect(yield* Effect.forEach(windows, (window) => read("a", window))).toEqual([
      "1\r\n2\r\n3\n4",
      "2\r\n3\n",
      "1\r\n",
      "4",
      "",
      "",
    ])
  }).pipe(onNode),
)

it.effect("client rule 31: a missing file reads as not found, and writing creates it with its folders", () =>
  Effect.gen(function* () {
    const cwd = yield* workspace()
    const { read, write, onDisk, done } = yield* host(cwd, { mode: "allow-edits" })
    expect(yield* Effect.flip(read("new/a"))).toMatchObject({
      code: -32002,
      message: expect.stringContaining("Resource not found"),
    })
    expect(yield* write("new/a", "")).toEqual({})
    expect(onDisk("new/a")).toBe("")
    expect(done).toEqual([{ _tag: "FileWritten", path: `${cwd}/new/a`, created: true }])
  }).pipe(onNode),
)

it.effect("a write keeps the mode, the byte order mark and links, and leaves nothing behind", () =>
  Effect.gen(function* () {
    const cwd = yield* workspace({ a: "\uFEFFone\r\n" }, { link: "a", dangling: "b" })
    chmodSync(`${cwd}/a`, 0o751)
    const { read, write, onDisk } = yield* host(cwd)
    expect(yield* read("link")).toBe("one\r\n")
    yield* write("link", "two\r\n")
    expect(onDisk("a")).toBe("\uFEFFtwo\r\n")
    yield* write("a", "\uFEFFthree\r\n")
    yield* write("dangling", "b")
    expect([onDisk("a"), onDisk("b"), statSync(`${cwd}/a`).mode & 0o777]).toEqual(["\uFEFFthree\r\n", "b", 0o751])
    expect(["link", "dangling"].map((name) => lstatSync(`${cwd}/${name}`).isSymbolicLink())).toEqual([true, true])
    expect(readdirSync(cwd).toSorted()).toEqual(["a", "b", "dangling", "link"])
  }).pipe(onNode),
)

it.effect("a write that fails leaves the old file whole", () =>
  Effect.gen(function* () {
    const cwd = yield* workspace({ a: "old" })
    const full = PlatformError.systemError({
      _tag: "Unknown",
      module: "FileSystem",
      method: "rename",
      description: "disk full",
    })
    const broken = { ...(yield* FileSystem.FileSystem), rename: () => Effect.fail(full) }
    const files = yield* Effect.provideService(Files.make(), FileSystem.FileSystem, broken)
    expect((yield* Effect.flip(files.write(`${cwd}/a`, "new"))).message).toContain("disk full")
    expect([readdirSync(cwd), readFileSync(`${cwd}/a`, "utf8")]).toEqual([["a"], "old"])
  }).pipe(onNode),
)

it.effect("writes to one file land in the order they came", () =>
  Effect.gen(function* () {
    const reviewed: Array<string | undefined> = []
    const reviewer = ({ diffs }: { diffs: ReadonlyArray<{ text: string }> }) =>
      Effect.sync(() => (reviewed.push(diffs[0]?.text.split("@@\n")[1]), "allow" as const))
    const { write, onDisk } = yield* host(yield* workspace({ a: "0\n" }), { reviewer })
    yield* Effect.forEach([1, 2, 3], (n) => write("a", `${n}\n`), { concurrency: "unbounded" })
    expect([onDisk("a"), reviewed]).toEqual(["3\n", ["-0\n+1\n", "-1\n+2\n", "-2\n+3\n"]])
  }).pipe(onNode),
)

it.effect("FIFOs, folders, binary and large files are refused at once", () =>
  Effect.gen(function* () {
    const cwd = yield* workspace({ large: "x".repeat(11), binary: Uint8Array.of(0xff, 0xfe), "folder/a": "" })
    execFileSync("mkfifo", [`${cwd}/pipe`])
    const { read, write } = yield* host(cwd, { mode: "allow-edits" }, { maxBytes: 10 })
    const refusals = [
      [read("pipe"), "not a regular file"],
      [write("pipe", "a"), "not a regular file"],
      [read("folder"), "not a regular file"],
      [read("binary"), "not UTF-8"],
      [read("large"), "limit of 10 bytes"],
      [write("new", "é".repeat(6)), "limit of 10 bytes"],
    ] as const
    for (const [call, message] of refusals) expect((yield* Effect.flip(Effect.asVoid(call))).message).toContain(message)
    expect(existsSync(`${cwd}/new`)).toBe(false)
  }).pipe(onNode),
)

it.effect("the policy holds for reads and writes, and a refusal does not tell whether a file exists", () =>
  Effect.gen(function* () {
    const cwd = yield* workspace({ a: "old", "../secret": "hunter2" }, { link: "../secret" })
    const { read, write, onDisk, done, events } = yield* host(cwd, {})
    for (const call of [read("link"), read("../missing"), write("a", "new"), write("link", "new")])
      expect((yield* Effect.flip(Effect.asVoid(call))).message).toContain("Permission denied")
    expect([onDisk("a"), onDisk("link"), done]).toEqual(["old", "hunter2", []])
    expect(JSON.stringify(events)).not.toContain("hunter2")
  }).pipe(onNode),
)

it.effect("a rule that allows an edit allows the read before it", () =>
  Effect.gen(function* () {
    const policy = Policy.make({ mode: "deny-all", rules: [Policy.allow({ kind: "edit" })] })
    const { read, write, onDisk } = yield* host(yield* workspace({ a: "old" }), { policy })
    yield* write("a", `${yield* read("a")}er`)
    expect(onDisk("a")).toBe("older")
  }).pipe(onNode),
)

it.effect("an approval does not hold for a file that changed or moved while it waited", () =>
  Effect.gen(function* () {
    const cwd = yield* workspace({ a: "old", "sub/b": "old", "../out/b": "old" })
    const { supervisor, write, onDisk } = yield* host(cwd, { reviewer: "manual" })
    const approveAfter = Effect.fnUntraced(function* (name: string, meanwhile: () => void) {
      const writing = yield* Effect.forkChild(Effect.flip(write(name, "new")))
      const { id } = yield* next(supervisor)
      meanwhile()
      yield* supervisor.answer(id, "allow")
      return (yield* Fiber.join(writing)).message
    })
    expect(yield* approveAfter("a", () => writeFileSync(`${cwd}/a`, "mine"))).toContain("changed while")
    const relink = () => (renameSync(`${cwd}/sub`, `${cwd}/moved`), symlinkSync("../out", `${cwd}/sub`))
    expect(yield* approveAfter("sub/b", relink)).toContain("Cannot be sure")
    expect([onDisk("a"), onDisk("../out/b")]).toEqual(["mine", "old"])
  }).pipe(onNode),
)

it.effect("an editor's buffers take the place of the disk", () =>
  Effect.gen(function* () {
    const cwd = yield* workspace({ open: "saved", closed: "saved" })
    const texts = new Map([[`${cwd}/open`, "unsaved"]])
    const buffers: Files.Buffers = {
      read: (path) => Effect.sync(() => texts.get(path)),
      write: (path, content) => Effect.sync(() => texts.has(path) && Boolean(texts.set(path, content))),
    }
    const { read, write, onDisk } = yield* host(cwd, { mode: "allow-edits" }, { buffers })
    expect([yield* read("open"), yield* read("closed")]).toEqual(["unsaved", "saved"])
    expect(yield* read("open", { limit: 1 })).toBe("unsaved")
    yield* Effect.all([write("open", "new"), write("closed", "new")])
    expect([texts.get(`${cwd}/open`), onDisk("open"), onDisk("closed")]).toEqual(["new", "saved", "new"])
  }).pipe(onNode),
)

it.effect("only the services given are served, and they need no disk", () =>
  Effect.gen(function* () {
    const files: Files.Service = { read: (path) => Effect.succeed(path), write: () => Effect.void }
    const serve = yield* Host.serve({ session: (yield* supervise()).session, files })
    expect([Host.methods({}), Host.methods({ files })]).toEqual([[], ["fs/read_text_file", "fs/write_text_file"]])
    expect(yield* serve("fs/read_text_file", { path: "a" })).toEqual({ content: "/work/a" })
    expect((yield* Effect.flip(serve("terminal/create", { command: "ls" }))).code).toBe(-32601)
  }),
)

it.effect("an allowed write or command that fails is reported, with the path and the system's reason", () =>
  Effect.gen(function* () {
    const cwd = yield* workspace({ file: "" })
    const { write, create, done } = yield* host(cwd)
    const calls = [write("file/a", ""), create("nowhere", { args: ["-l"] }), create("ls", { cwd: `${cwd}/absent` })]
    const errors = yield* Effect.forEach(calls, (call) => Effect.flip(call))
    const reports = [
      { action: "write", subject: `${cwd}/file/a`, message: `Cannot write ${cwd}/file/a: ENOTDIR: not a directory` },
      { action: "run", subject: "nowhere -l", message: "Cannot start nowhere: no such program" },
      { action: "run", subject: "ls", message: `Cannot start ls: the folder ${cwd}/absent does not exist` },
    ]
    expect(done).toMatchObject(reports)
    expect(errors).toMatchObject(reports.map(({ message }) => ({ message })))
  }).pipe(onNode),
)

/** A file that was last changed long ago, and a count of the bytes read from the disk. */
const paging = Effect.fnUntraced(function* (text: string) {
  const cwd = yield* workspace()
  const save = (content: string, time: number) => (
    writeFileSync(`${cwd}/a`, content),
    utimesSync(`${cwd}/a`, time, time)
  )
  save(text, 1000)
  const fs = yield* FileSystem.FileSystem
  const disk = { bytes: 0 }
  const count = (bytes: Uint8Array) => ((disk.bytes += bytes.length), bytes)
  const { read } = yield* Effect.provideService(host(cwd), FileSystem.FileSystem, {
    ...fs,
    readFile: (path) => Effect.map(fs.readFile(path), count),
    stream: (path, options) => Stream.map(fs.stream(path, options), count),
  })
  return { save, disk, page: (line: number, limit?: number) => read("a", { line, limit }) }
})

const numbered = Array.from({ length: 20_000 }, (_, index) => `\uFEFF${index} ${"é".repeat(index % 150)}\r\n`)

it.effect("paging through a file gives each line once, and reads it a few times over at most", () =>
  Effect.gen(function* () {
    const text = `${numbered.join("")}${"x".repeat(50_000)}`
    const { page, disk } = yield* paging(`\uFEFF${text}`)
    let seen = ""
    for (let line = 1; line < 20_500; line += 333) seen += yield* page(line, 333)
    expect(seen === text).toBe(true)
    expect(disk.bytes).toBeLessThan(4 * Buffer.byteLength(text))
    expect(yield* page(20_000)).toBe(text.slice(text.indexOf("\uFEFF19999")))
    for (let line = 110; line < 135; line++)
      expect(yield* page(line + 1, line % 2)).toBe(line % 2 ? numbered[line] : "")
  }).pipe(onNode),
)

it.effect("a window shows the file as it is now, even if its size and time are as they were", () =>
  Effect.gen(function* () {
    const { page, save } = yield* paging(numbered.join(""))
    expect(yield* page(9001, 1)).toBe(numbered[9000])
    const rotated = [...numbered.slice(1), numbered[0]]
    save(rotated.join(""), 2000)
    expect(yield* page(9001, 1)).toBe(numbered[9001])
    save(rotated.join("").replace("9001 ", "nine "), 2000)
    expect(yield* page(9001, 1)).toContain("nine")
    save("abc\n".repeat(Buffer.byteLength(numbered.join("")) / 4).padEnd(Buffer.byteLength(numbered.join(""))), 2000)
    expect(yield* page(9001, 1)).toBe("abc\n")
  }).pipe(onNode),
)

it.effect("a service that replaces the disk's `read` is asked for windows too", () =>
  Effect.gen(function* () {
    const cwd = yield* workspace({ a: "one\nsecret\n" })
    const files = { ...(yield* Files.make()), read: () => Effect.succeed("one\nhidden\n") }
    const serve = yield* Host.serve({ session: (yield* supervise({}, { cwd })).session, files })
    expect(yield* serve("fs/read_text_file", { path: "a", line: 2 })).toEqual({ content: "hidden\n" })
  }).pipe(onNode),
)
