/** Looks at the disk for all that a plan is made from. Only what exists is kept: a mount on anything else would create it. */
import * as Config from "effect/Config"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import { mayWrite } from "../../permission/outline.ts"
import { locate } from "../snapshot/store.ts"
import { userFolder } from "../userFolder.ts"
import type { Options } from "./model.ts"
import { type Facts, isOpen, isWithin, makePlan, type Region, runtimeFolder } from "./plan.ts"
import { surroundingsOf } from "./repositories.ts"
import { findDenied } from "./search.ts"

const secrets = [
  [".ssh", ".gnupg", ".password-store", ".local/share/keyrings", ".netrc", ".git-credentials", ".pypirc"],
  [".aws", ".azure", ".kube", ".docker", ".config/gcloud", ".config/gh"],
].flat()

const variable = (name: string) => Effect.orElseSucceed(Config.String(name), () => "")

const existing = Effect.fnUntraced(function* (paths: ReadonlyArray<string> = []) {
  const fs = yield* FileSystem.FileSystem
  const real = (path: string) => Effect.orElseSucceed(fs.realPath(path), () => undefined)
  const found = yield* Effect.forEach(new Set(paths.filter((path) => path !== "")), real, { concurrency: 16 })
  return found.filter((path) => path !== undefined)
})

const boundSockets = Effect.gen(function* () {
  const fs = yield* FileSystem.FileSystem
  const table = yield* Effect.orElseSucceed(fs.readFileString("/proc/net/unix"), () => "")
  const paths = yield* existing(Array.from(table.matchAll(/^(?:\S+ +){7}(\/.*)$/gm), ([, path = ""]) => path))
  return yield* Effect.filter(paths, (path) =>
    Effect.match(fs.stat(path), { onSuccess: ({ type }) => type === "Socket", onFailure: () => false }),
  )
})

const strictFacts = Effect.fnUntraced(function* (options: Options, git: ReadonlyArray<string>) {
  const home = yield* variable("HOME")
  // A script may be run by our own Node, which can lie in a temporary folder.
  const named = [
    ...(options.readable ?? []),
    process.execPath,
    home,
    "/etc/resolv.conf",
    ...(yield* variable("PATH")).split(":"),
  ]
  const running = named.filter((path) => isWithin(runtimeFolder, path))
  return {
    writable: [...(yield* existing(options.writable)), ...git],
    // Some systems keep links to their programs among the sockets.
    readable: [
      ...(yield* existing(named)),
      ...(yield* Effect.filter(running, (it) => Effect.map(existing([it]), (real) => real.length > 0))),
    ],
    secret: yield* existing(home === "" ? [] : secrets.map((name) => `${home}/${name}`)),
    sockets: yield* boundSockets,
  }
})

/** The plan for the disk as it is now. `problem` says why it may lack some denied files. */
export const survey = Effect.fnUntraced(function* (options: Options) {
  const fs = yield* FileSystem.FileSystem
  const strict = options.mode === "strict"
  const roots = yield* existing(options.roots)
  const { masks: denied, problem } = yield* findDenied(options.outline.deny, roots)
  const hidden = (yield* existing(options.hide)).map((path): Region => ({ path, access: "none" }))
  const { standIn } = options
  const facts: Facts = { strict, roots, standIn, mayWrite: mayWrite(options.outline), masks: [...denied, ...hidden] }
  const bare = makePlan(facts)
  if (isOpen(bare)) return { plan: bare, roots, problem }

  // The agent could not create its own folders later, and must not be the one to create ours.
  const ours = yield* Effect.orElseSucceed(Effect.all([userFolder("config"), userFolder("state")]), () => [])
  const { state = [], settings = [] } = options.home ?? {}
  const [stores] = yield* Effect.partition([undefined, options.store], locate)
  for (const folder of [...ours, ...stores, ...(strict ? state : [])])
    yield* Effect.ignore(fs.makeDirectory(folder, { recursive: true, mode: 0o700 }))
  const home = yield* variable("HOME")
  // A stage has a repository of its own.
  const around = standIn
    ? []
    : (yield* Effect.forEach(roots, (root) => surroundingsOf(root, home))).filter((it) => it !== undefined)
  const frozen = facts.mayWrite ? [] : around.flatMap(({ all }) => all)
  const git = facts.mayWrite ? around.flatMap((it) => it.git) : []
  const obeyed = [
    ...settings,
    ...roots.flatMap((root) => [`${root}/.git/hooks`, `${root}/.git/config`]),
    ...around.flatMap((it) => it.obeyed),
  ]
  const plan = makePlan({
    ...facts,
    ...(strict && (yield* strictFacts(options, git))),
    state: yield* existing(state),
    temporary: yield* existing(["/tmp", "/var/tmp", strict ? "" : yield* variable("TMPDIR")]),
    conceal: yield* existing([...stores, ...(options.conceal ?? [])]),
    protect: yield* existing([...ours, ...(options.protect ?? []), ...frozen, ...(strict ? obeyed : [])]),
  })
  return { plan, roots, problem }
})
