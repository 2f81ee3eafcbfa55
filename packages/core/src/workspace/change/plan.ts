/** Works out, three ways, what some steps come to on the disk as it is now. It writes nothing there. */
import * as ByteSize from "effect/ByteSize"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Option from "effect/Option"
import { foldCase } from "../../permission/paths.ts"
import { encodeName } from "../snapshot/names.ts"
import { stampOf } from "../snapshot/repository.ts"
import { type Delta, fileOf, isKept, isLarge, type Kept, largeMoves, linkMode, type Side } from "./delta.ts"
import { fingerprintOf, foldersOf, type Found, hollow, lookAt, type Place, refusalOf } from "./disk.ts"
import { isText, merge } from "./merge.ts"
import type { Objects } from "./objects.ts"

/** One path: what the disk has there, and what it is to have. */
export interface Slot extends Place {
  found: Found
  before: Kept | undefined
  after: Kept | undefined
}

export interface Plan {
  /** Only those that change. */
  readonly slots: ReadonlyArray<Slot>
  /** The reasons, by absolute path. */
  readonly conflicts: ReadonlyMap<string, string>
}

export interface Options {
  readonly objects: Objects
  /** The object folder that takes what is on the disk now, and what is merged. `objects` must read it. */
  readonly into: string
  /** Merges nothing, so that doing it twice is the same as doing it once. */
  readonly exact?: boolean
}

const maxMergeMebibytes = 10
const atOnce = { concurrency: 32 }

export const isPlainFile = (side: Side | undefined): side is Kept => isKept(side) && side.mode !== linkMode

const holdsSame = (a: Kept | undefined, b: Kept | undefined) => a?.id === b?.id && isPlainFile(a) === isPlainFile(b)

/** The bits that the step changes are its own, and the rest stay as the user has them. */
export const modeAfter = (before: Side | undefined, now: Kept | undefined, after: Kept): number => {
  if (!isPlainFile(now) || !isPlainFile(after) || isLarge(before)) return after.mode
  const changed = isPlainFile(before) ? before.mode ^ after.mode : 0
  return (now.mode & ~changed) | (after.mode & changed)
}

const survey = Effect.fnUntraced(function* (places: ReadonlyArray<Place>, { objects, into }: Options) {
  const fs = yield* FileSystem.FileSystem
  const look = ({ root, name }: Place) =>
    Effect.map(lookAt({ root, name }), (found): Slot => ({ root, name, found, before: undefined, after: undefined }))
  const slots = yield* Effect.forEach(places, look, atOnce)
  const present = slots.filter(({ found }) => found.info?.type === "File" || found.info?.type === "SymbolicLink")
  const contentOf = (slot: Slot): Effect.Effect<string | Uint8Array, Effect.Error<ReturnType<typeof fs.readLink>>> =>
    slot.found.info?.type === "File" ? Effect.succeed(fileOf(slot)) : Effect.map(fs.readLink(fileOf(slot)), encodeName)
  const ids = yield* objects.store(into, yield* Effect.forEach(present, contentOf, atOnce))
  for (const [at, slot] of present.entries()) {
    const { type, mode } = slot.found.info!
    slot.before = slot.after = { id: ids[at]!, mode: type === "File" ? mode & 0o777 : linkMode }
  }
  return new Map(slots.map((slot) => [fileOf(slot), slot]))
})

/** Where names ignore case, a file that is renamed to another spelling is also found under its new name. */
const forgetAliases = (slots: ReadonlyMap<string, Slot>, step: ReadonlyArray<Delta>) => {
  const identityOf = (delta: Delta) =>
    `${foldCase(fileOf(delta))} ${fingerprintOf(slots.get(fileOf(delta))?.found.info)}`
  const deleted = new Set(step.filter(({ after }) => after === undefined).map(identityOf))
  for (const delta of step) {
    const slot = slots.get(fileOf(delta))
    if (slot?.before && delta.before === undefined && deleted.has(identityOf(delta)))
      Object.assign(slot, { found: { folder: slot.found.folder }, before: undefined, after: undefined })
  }
}

/** The content of three sides that have been extracted, or why they cannot be merged. */
export const textsOf = Effect.fnUntraced(function* (objects: Objects, sides: readonly [Kept, Kept, Kept]) {
  const fs = yield* FileSystem.FileSystem
  const files = sides.map(({ id }) => objects.fileOf(id))
  const sizes = yield* Effect.forEach(files, (file) => fs.stat(file))
  if (sizes.some(({ size }) => ByteSize.toNumberUnsafe(size) > maxMergeMebibytes * 2 ** 20))
    return `has changed since, and is over the ${maxMergeMebibytes} MiB that can be merged`
  const texts = yield* Effect.forEach(files, (file) => fs.readFile(file))
  return texts.every(isText) ? ([texts[0]!, texts[1]!, texts[2]!] as const) : "has changed since, and is not text"
})

/** For each file that the step renames, the delta that adds it. */
export const renamesIn = Effect.fnUntraced(function* (objects: Objects, step: ReadonlyArray<Delta>) {
  const keptOf = (side: Side | undefined) => (isKept(side) ? side : undefined)
  const pairs = step.map(({ before, after }, at) => ({ name: `${at}`, before: keptOf(before), after: keptOf(after) }))
  const counts = yield* objects.count(pairs.filter((_, at) => !step[at]!.before || !step[at]!.after))
  return new Map(counts.flatMap(({ from, name }) => (from ? [[step[Number(from)]!, step[Number(name)]!]] : [])))
})

/** Each step is played on the result of the one before. Every `after` in them is kept, absent or moved. */
export const plan = Effect.fnUntraced(function* (steps: ReadonlyArray<ReadonlyArray<Delta>>, options: Options) {
  const fs = yield* FileSystem.FileSystem
  const { objects, into, exact = false } = options
  const conflicts = new Map<string, string>()
  const places = new Map(steps.flat().map((delta) => [fileOf(delta), delta]))
  for (const root of new Set(Array.from(places.values(), (place) => place.root)))
    if ((yield* Effect.orElseSucceed(fs.realPath(root), () => undefined)) !== root)
      conflicts.set(root, `(the workspace ${root}) has been moved, removed or replaced`)
  for (const [file, { root, name }] of places) {
    const refusal = refusalOf(name)
    if (refusal !== undefined) conflicts.set(file, refusal)
    if (refusal !== undefined || conflicts.has(root)) places.delete(file)
  }
  const slots = yield* survey([...places.values()], options)

  // The stamps of large files go by their content, which an earlier step may have moved.
  const stamped = new Map<string, Set<string>>()
  const stamps = new Set(
    steps.flat().flatMap(({ before, after }) => [before, after].filter(isLarge).map((it) => it.stamp)),
  )
  for (const slot of slots.values()) {
    const { info } = slot.found
    if (!slot.before || !info || !stamps.has(stampOf(info))) continue
    slot.before = slot.after = { ...slot.before, time: Option.getOrUndefined(info.mtime)?.getTime() }
    stamped.set(slot.before.id, (stamped.get(slot.before.id) ?? new Set<string>()).add(stampOf(info)))
  }

  const isAt = (slot: Slot, side: Side | undefined) =>
    isLarge(side)
      ? slot.after !== undefined && stamped.get(slot.after.id)?.has(side.stamp) === true
      : holdsSame(slot.after, side)

  /** Gives the merged content, or why there is none. */
  const mergeFiles = Effect.fnUntraced(function* (...sides: readonly [base: Kept, ours: Kept, theirs: Kept]) {
    const texts = yield* textsOf(objects, sides)
    const merged = typeof texts === "string" ? texts : merge(...texts)
    return typeof merged === "number" ? `has changed since in the same lines, near line ${merged}` : merged
  })

  for (const whole of steps) {
    const step = whole.filter((delta) => slots.has(fileOf(delta)) && !conflicts.has(fileOf(delta)))
    forgetAliases(slots, step)
    const slotOf = (delta: Delta) => slots.get(fileOf(delta))!
    const diverged = new Set(step.filter((it) => !isAt(slotOf(it), it.before) && !isAt(slotOf(it), it.after)))
    const renames =
      !exact && [...diverged].some((it) => !it.after) ? yield* renamesIn(objects, step) : new Map<Delta, Delta>()
    const merges: Array<{ from: Slot; to: Slot; sides: readonly [Kept, Kept, Kept] }> = []

    for (const delta of diverged) {
      const slot = slotOf(delta)
      const renamed = renames.get(delta)
      // An edit follows its file to a new name.
      const target = renamed && slotOf(renamed).after === undefined ? renamed : delta
      const [base, now, next] = [delta.before, slot.after, target.after]
      if (!exact && isPlainFile(base) && isPlainFile(now) && isPlainFile(next))
        merges.push({ from: slot, to: slotOf(target), sides: [base, now, next] })
      else
        conflicts.set(
          fileOf(slot),
          now === undefined ? "has been deleted since" : base === undefined ? "exists already" : "has changed since",
        )
    }
    // The content of a large file that is moved comes from where it is now.
    const moved = Array.from(largeMoves(step), ([from, to]) => ({ from, to, content: slotOf(from).after })).filter(
      ({ to }) => !isAt(slotOf(to), to.after),
    )
    for (const { from } of moved)
      if (!diverged.has(from) && !isAt(slotOf(from), from.before)) conflicts.set(fileOf(from), "has been deleted since")
    for (const delta of step) {
      const [slot, { before, after }] = [slotOf(delta), delta]
      if (!diverged.has(delta) && !isLarge(after))
        slot.after = after && { ...after, mode: modeAfter(before, slot.after, after) }
    }
    for (const { to, content } of moved) slotOf(to).after = content

    yield* objects.extract(merges.flatMap(({ sides }) => sides.map(({ id }) => id)))
    for (const { from, to, sides } of merges) {
      const [base, now, next] = sides
      const merged = base.id === next.id ? undefined : yield* mergeFiles(...sides)
      if (typeof merged === "string") conflicts.set(fileOf(from), merged)
      else {
        const [id = now.id] = yield* objects.store(into, merged ? [merged] : [])
        from.after = undefined
        to.after = { id, mode: modeAfter(base, now, next) }
      }
    }
  }

  const changing = [...slots.values()].filter(({ before: a, after: b }) => a?.id !== b?.id || a?.mode !== b?.mode)
  const goes = (file: string) => slots.get(file)?.before !== undefined && slots.get(file)?.after === undefined
  for (const slot of changing.filter(({ after }) => after !== undefined)) {
    const { blocker, info } = slot.found
    const blocked = (blocker !== undefined && !goes(blocker)) || foldersOf(slot).some((it) => slots.get(it)?.after)
    const occupied = info?.type === "Directory" ? !(yield* hollow(fileOf(slot), goes)) : info && !slot.before
    if (blocked) conflicts.set(fileOf(slot), "has a file or a link where its folder should be")
    else if (occupied) conflicts.set(fileOf(slot), "has a folder or a special file in its place")
  }
  const result: Plan = { slots: changing.filter((slot) => !conflicts.has(fileOf(slot))), conflicts }
  return result
})
