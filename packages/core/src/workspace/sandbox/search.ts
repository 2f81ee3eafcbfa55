/** Finds the files that a policy denies. `find` reads a large tree several times as fast as we could. */
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as ChildProcess from "effect/process/ChildProcess"
import * as Stream from "effect/Stream"
import type { Match } from "../../permission/matching.ts"
import { foldCase } from "../../permission/paths.ts"
import { findExecutable } from "../../transport/findExecutable.ts"
import { sleepReal } from "../../transport/realTime.ts"
import { denialsOf, type Search } from "./denials.ts"
import { isWithin, parentOf, type Region } from "./plan.ts"

/** Each is a mount, and a thousand take two seconds. */
const maxMasks = 1000
const maxSeconds = 10

const child = (folder: string, name: string) => `${folder === "/" ? "" : folder}/${name}`

const descend = Effect.fnUntraced(function* ({ from, through }: Search) {
  const fs = yield* FileSystem.FileSystem
  let places = [from]
  for (const name of through) {
    const found = yield* Effect.forEach(places, (folder) =>
      fs.readDirectory(folder).pipe(
        Effect.map((names) => names.filter((it) => foldCase(it) === foldCase(name))),
        Effect.orElseSucceed(() => [name]),
        Effect.map((names) => names.map((it) => child(folder, it))),
      ),
    )
    places = found.flat()
  }
  return places
})

const find = Effect.fnUntraced(function* (start: string, depth: number, names: ReadonlyArray<string>) {
  const program = (yield* findExecutable("find")) ?? "/usr/bin/find"
  const limit = depth === Infinity ? [] : ["-maxdepth", `${depth}`]
  const tests = names.flatMap((name) => ["-o", "-iname", name]).slice(1)
  const args = ["-H", start, "-mindepth", "1", ...limit, "(", ...tests, ")", "-print0"]
  // A folder that it cannot read is closed to the agent as well.
  const { stdout } = yield* ChildProcess.make(program, args, {
    env: { LC_ALL: "C" },
    stdin: "ignore",
    stderr: "ignore",
  })
  let rest = ""
  return Stream.flatMap(Stream.decodeText(stdout), (text) => {
    const paths = (rest + text).split("\0")
    rest = paths.pop() ?? ""
    return Stream.fromArray(paths)
  })
}, Stream.unwrap)

/** What the rules deny, as it is on the disk now. `problem` says why that may not be all. */
export const findDenied = Effect.fnUntraced(function* (deny: ReadonlyArray<Match>, roots: ReadonlyArray<string>) {
  const fs = yield* FileSystem.FileSystem
  const { searches, accessTo } = denialsOf(deny, roots)
  if (searches.length === 0) return { masks: [], problem: undefined }
  const masks = new Map<string, Region["access"]>()
  let problem: string | undefined

  const isCovered = (path: string, access: Region["access"]): boolean =>
    [access, "none"].includes(masks.get(path) ?? "") || (path !== "/" && isCovered(parentOf(path), access))
  const consider = Effect.fnUntraced(function* (named: string) {
    if (isCovered(parentOf(named), "none") || accessTo(named, named) === undefined) return
    const path = yield* Effect.orElseSucceed(fs.realPath(named), () => undefined)
    if (path === undefined) {
      if (named.includes("\uFFFD")) problem = `The name of the denied file ${named} is not UTF-8`
      return
    }
    // A link would pass its mask on to all that it leads to.
    if (path !== named && (path.startsWith("/dev/") || roots.some((root) => isWithin(path, root)))) return
    const access = accessTo(path, named)
    if (access === undefined || isCovered(path, access)) return
    if (masks.size < maxMasks) masks.set(path, access)
    else
      return yield* Effect.fail(`Deny rules match more than the limit of ${maxMasks} files; name their folders instead`)
  })

  const search = Effect.gen(function* () {
    const places = yield* Effect.forEach(searches, (it) =>
      Effect.map(descend(it), (starts) => starts.map((start) => ({ ...it, start }))),
    )
    yield* Effect.forEach(new Set([...roots, ...places.flat().map(({ start }) => start)]), consider)
    const open = places.flat().filter(({ depth }) => depth > 0)
    for (const group of Object.values(Arr.groupBy(open, ({ start, depth }) => `${depth} ${start}`))) {
      const [{ start, depth }] = group
      const names = Arr.dedupe(group.flatMap((it) => it.names))
      yield* Stream.runForEach(find(start, depth, names), consider)
    }
  })
  const late = Effect.as(sleepReal(maxSeconds * 1000), `The search for denied files took over ${maxSeconds} seconds`)
  const stopped = yield* search.pipe(
    Effect.as(undefined),
    Effect.catch((error) =>
      Effect.succeed(typeof error === "string" ? error : `The search for denied files failed (${error.message})`),
    ),
    Effect.raceFirst(late),
  )
  return { masks: Array.from(masks, ([path, access]): Region => ({ path, access })), problem: stopped ?? problem }
})
