/** Whether a conversation is new or goes on from an earlier one, and where it is saved. */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Config from "../config/Config.ts"
import { Failure, usage } from "../Failure.ts"
import { findByWord, findLatest, workspacesAround } from "../saved/find.ts"
import * as Head from "../saved/head.ts"
import { type Claim, claim } from "../saved/Keeper.ts"
import type { Flags } from "../usage/parse.ts"
import { View } from "../views/View.ts"

export type Thread =
  | { readonly _tag: "New" }
  | { readonly _tag: "Named"; readonly name: string }
  | { readonly _tag: "Saved"; readonly key: string }
  /** One that only the agent has. */
  | { readonly _tag: "Agents"; readonly sessionId: string }

/** An id that is given as a name means that conversation, and not a new one that is called so. */
const findNamed = Effect.fnUntraced(function* (name: string, cwd: string, agent: string | undefined) {
  const named = yield* Head.readNamed(cwd, name)
  const found = named ? undefined : yield* findByWord(name, [cwd], agent)
  const thread: Thread = found?.head.cwd === cwd ? { _tag: "Saved", key: found.key } : { _tag: "Named", name }
  return thread
})

/** The thread that the flags ask for, and the config of its workspace, which may lie above that of `config`. */
export const locateFrom = Effect.fnUntraced(function* (flags: Flags, config: Config.Config) {
  const { session, resume, agent } = flags
  const here = (thread: Thread) => ({ config, thread })
  if ([session, resume, flags.continue].filter(Boolean).length > 1)
    return yield* usage("Give only one of --session, --continue and --resume")
  if (session !== undefined && flags["no-save"]) return yield* usage("--session saves, so it cannot go with --no-save")
  if (session !== undefined) return here(yield* findNamed(session, config.cwd, agent))
  if (resume === undefined && !flags.continue) return here({ _tag: "New" })

  const folders = yield* workspacesAround(config.cwd, flags)
  const saved = yield* resume === undefined ? findLatest(folders, agent) : findByWord(resume, folders, agent)
  if (saved === undefined) return here({ _tag: "Agents", sessionId: resume ?? "" })
  const thread: Thread = { _tag: "Saved", key: saved.key }
  // One whose folder is gone has been moved, as far as anyone can tell, to where it is asked for.
  const cwd = yield* (yield* FileSystem.FileSystem)
    .realPath(saved.head.cwd)
    .pipe(Effect.orElseSucceed(() => (Config.isUrl(saved.head.agent.name) ? saved.head.cwd : config.cwd)))
  if (!folders.includes(cwd)) {
    const hint = "Run it there, or give that folder as --cwd."
    return yield* new Failure({ kind: "session", message: `That conversation belongs to ${cwd}`, hint })
  }
  return cwd === config.cwd ? here(thread) : { config: yield* Config.moveTo(config, cwd), thread }
})

export const locate = (flags: Flags) => Effect.flatMap(Config.load(flags), (config) => locateFrom(flags, config))

/** Takes its place, if it has or is to have one. A run that did not ask to be saved goes on without. */
export const claimFor = Effect.fnUntraced(function* (thread: Thread, flags: Flags, cwd: string) {
  const view = yield* View
  if (thread._tag === "Named") return yield* claim(yield* Head.keyOf(cwd, thread.name), thread.name)
  if (thread._tag === "Saved")
    return yield* Effect.filterOrFail(
      claim(thread.key),
      ({ earlier }) => earlier !== undefined,
      () => new Failure({ kind: "session", message: "That conversation has just been removed" }),
    )
  if (flags["no-save"]) return undefined
  return yield* Effect.catch(claim(Head.newKey()), ({ message }): Effect.Effect<Claim | undefined> => {
    view.warn(`This conversation is not saved. ${message}`)
    return Effect.undefined
  })
})
