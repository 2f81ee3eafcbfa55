/** What an agent may reach, as plain data that names no system's sandbox. All paths are real and absolute. */

/** `private` is an empty folder of the agent's own in place of the real one. */
export type Access = "write" | "read" | "private" | "none"

/** A file or a folder with all that is in it, except for other regions. */
export interface Region {
  readonly path: string
  readonly access: Access
}

/** A copy that takes the place of a root. */
export interface StandIn {
  readonly root: string
  readonly source: string
  /** Folders in it that show `source`, and keep what is written to them in `upper`. */
  readonly overlays: ReadonlyArray<Readonly<Record<"path" | "source" | "upper" | "work", string>>>
  /** Folders that it would hide, and where they can be read instead. */
  readonly shown: ReadonlyArray<Readonly<Record<"path" | "source", string>>>
}

export interface Plan {
  readonly standIn?: StandIn | undefined
  /** The agent is also kept from other processes and from devices. */
  readonly strict: boolean
  /** From `/` downwards. Each differs from the one around it. */
  readonly regions: ReadonlyArray<Region>
}

/** What a plan is made from. All of it exists. */
export interface Facts {
  readonly strict: boolean
  readonly roots: ReadonlyArray<string>
  /** Whether the policy could ever let a write through. */
  readonly mayWrite: boolean
  /** The agent cannot run unless it has these, so no rule applies within them. */
  readonly state?: ReadonlyArray<string>
  readonly temporary?: ReadonlyArray<string>
  /** What the policy denies, and what the caller hides. */
  readonly masks: ReadonlyArray<Region>
  /** Read-only wherever there is a sandbox, but no reason for one. */
  readonly protect?: ReadonlyArray<string>
  /** Hidden wherever there is a sandbox, but no reason for one. */
  readonly conceal?: ReadonlyArray<string>
  /** It is then the only root that can be written. */
  readonly standIn?: StandIn | undefined
  /** These four count only under `strict`. */
  readonly writable?: ReadonlyArray<string>
  readonly readable?: ReadonlyArray<string>
  readonly secret?: ReadonlyArray<string>
  readonly sockets?: ReadonlyArray<string>
}

export const isWithin = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder === "/" ? folder : `${folder}/`)

/** Where a path is once the folder `from` has become `to`. */
export const moved = (path: string, from: string, to: string): string =>
  isWithin(from, path) ? to + path.slice(from.length) : path

export const parentOf = (path: string): string => path.slice(0, path.lastIndexOf("/")) || "/"

const rank = { none: 0, private: 1, read: 2, write: 3 }

/** Where services keep their sockets. */
export const runtimeFolder = "/run"

/** The innermost region that holds the path. */
export const regionAt = ({ regions }: Pick<Plan, "regions">, path: string): Region =>
  regions.findLast((region) => isWithin(region.path, path)) ?? { path: "/", access: "write" }

export const makePlan = (facts: Facts): Plan => {
  const {
    strict,
    roots,
    state = [],
    temporary = [],
    protect = [],
    conceal = [],
    standIn,
    writable = [],
    readable = [],
    secret = [],
    sockets = [],
  } = facts
  const places = new Map<string, Access>([["/", strict ? "read" : "write"]])
  const at = (path: string): Access => places.get(path) ?? at(parentOf(path))
  const set = (paths: ReadonlyArray<string>, access: Access) => paths.forEach((path) => places.set(path, access))
  const inAny = (folders: ReadonlyArray<string>) => (path: string) => folders.some((it) => isWithin(it, path))
  const lower = (path: string, access: Access) => void (rank[access] < rank[at(path)] && places.set(path, access))

  if (strict) {
    set([...temporary, runtimeFolder], "private")
    set(secret, "none")
  } else set(temporary, "write")
  const granted = strict ? writable.filter((path) => facts.mayWrite || !inAny(roots)(path)) : []
  set([...state, ...granted], "write")
  for (const root of roots) set([root], facts.mayWrite && root === (standIn?.root ?? root) ? "write" : "read")
  if (strict) {
    // A program needs what lies beside it, so all of its folder in the temporary one comes back.
    for (const path of readable.filter((it) => at(it) === "private" && !places.has(it))) {
      const folder = temporary.find((it) => isWithin(it, path))
      set([folder === undefined ? path : `${folder}/${path.slice(folder.length + 1).split("/")[0]}`], "read")
    }
    set(
      sockets.filter((path) => at(path) === "read"),
      "none",
    )
  }

  const ownState = state.filter((folder) => !roots.some((root) => isWithin(folder, root)))
  const fixed = [...places.keys()].filter((path) => !inAny(ownState)(path))
  for (const { path, access } of facts.masks.filter((mask) => !inAny(ownState)(mask.path)))
    for (const inner of [path, ...fixed.filter((it) => isWithin(path, it))]) lower(inner, access)

  if ([...places.values()].some((access) => access !== "write")) {
    for (const path of protect) if (!roots.includes(path)) lower(path, "read")
    for (const path of conceal) if (at(path) !== "private") lower(path, "none")
  }

  const regions = [...places]
    .filter(([path, access]) => path === "/" || path === standIn?.root || access !== at(parentOf(path)))
    .map(([path, access]) => ({ path, access }))
  return { strict, standIn, regions: regions.toSorted((a, b) => (a.path < b.path ? -1 : 1)) }
}

/** Whether there is nothing to enforce. */
export const isOpen = ({ regions }: Plan): boolean => regions.every(({ access }) => access === "write")

/** Whether what is found at a path in a root could be changed, if only by moving a folder above it away. */
export const canChange = (plan: Plan, roots: ReadonlyArray<string>, path: string): boolean => {
  const region = regionAt(plan, path)
  if (region.access === "write") return true
  const parent = parentOf(region.path)
  return roots.some((root) => root !== parent && isWithin(root, parent)) && canChange(plan, roots, parent)
}
