/** Requests that come in together share a look at the disk, and no verdict may be the staler for it. */
import { type PermissionRequest, Policy } from "@acp-effect/core"
import { Sim } from "@acp-effect/testkit"
import { expect, it } from "@effect/vitest"
import { Effect, FileSystem, Latch } from "effect"
import { rmSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { opened } from "../client/harness.ts"
import { at, onNode, supervise, workspace } from "./harness.ts"

const policy = Policy.make({ rules: [Policy.deny({ paths: ["secret"] })] })

it.live("a request that comes while another's look is under way sees the disk as it is then", () =>
  Effect.gen(function* () {
    const cwd = yield* workspace({ notes: "", secret: "" })
    const real = yield* FileSystem.FileSystem
    const [seen, release] = [yield* Latch.make(), yield* Latch.make()]
    const slowly = Effect.tap(Effect.andThen(seen.open, release.await))
    const lstat: typeof real.lstat = (file) => (file.endsWith("notes") ? slowly(real.lstat(file)) : real.lstat(file))
    const { start } = yield* Effect.provideService(supervise({ policy }, { cwd }), FileSystem.FileSystem, {
      ...real,
      lstat,
    })
    const first = yield* start(at("read", "notes"))
    yield* seen.await
    rmSync(join(cwd, "notes"))
    symlinkSync("secret", join(cwd, "notes"))
    const second = yield* start(at("read", "notes"))
    yield* release.open
    expect([(yield* first.decision).verdict, (yield* second.decision).verdict]).toEqual(["allow", "reject"])
  }).pipe(onNode),
)

it.live("a copy of a policy that denies more is heard when a read is audited", () =>
  Effect.gen(function* () {
    const cwd = yield* workspace({ secret: "" })
    const { complete } = yield* supervise({ policy: { ...Policy.make(), judge: policy.judge } }, { cwd })
    expect(yield* complete(at("read", "secret"))).toMatchObject({ reads: [join(cwd, "secret")] })
  }).pipe(onNode),
)

it.live("a replacement is shown as the whole file if it is, whatever the file's line ends", () =>
  Effect.gen(function* () {
    const cwd = yield* workspace({ whole: "\ufeffé\r\nb\r\n", part: "é\nb\nand more\n" })
    const prompt = Effect.forEach(["whole", "part"], (name) =>
      Sim.tool({
        title: name,
        kind: "edit",
        input: { path: name, old_string: "é\nb\n", new_string: "c\n" },
        ask: true,
      }),
    )
    const fragments: Array<unknown> = []
    const reviewer = ({ diffs }: PermissionRequest.PermissionRequest) =>
      Effect.sync(() => (fragments.push(diffs[0]?.fragment), "reject" as const))
    const { session } = yield* opened({ prompt }, { protocol: 1 }, { cwd, supervisor: { reviewer } })
    yield* session.ask("Go")
    expect(fragments).toEqual([false, true])
  }).pipe(onNode),
)
