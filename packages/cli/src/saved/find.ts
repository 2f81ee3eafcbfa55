/** Which saved conversation the user means. */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import { homedir } from "node:os"
import { dirname, join } from "node:path"
import { Failure } from "../Failure.ts"
import type { Flags } from "../usage/parse.ts"
import * as Head from "./head.ts"

/** The folder, and unless it was named, those above it: up to the checkout's root, and never as far as the home. */
export const workspacesAround = Effect.fnUntraced(function* (cwd: string, flags: Flags) {
  const fs = yield* FileSystem.FileSystem
  const folders = [cwd]
  for (let at = cwd; flags.cwd === undefined; folders.push((at = dirname(at)))) {
    const isTooWide = `${homedir()}/`.startsWith(join(dirname(at), "/"))
    if (isTooWide || (yield* Effect.orElseSucceed(fs.exists(join(at, ".git")), () => true))) break
  }
  return folders
})

const hasId = (word: string) => (saved: Head.Saved) => saved.id === word || saved.head.sessionId === word

/** By its name in the nearest of the folders, or by our id or the agent's, there first and then anywhere. */
export const findByWord = Effect.fnUntraced(function* (word: string, folders: ReadonlyArray<string>, agent?: string) {
  const { all } = yield* Head.list
  const named = folders.map((cwd) =>
    all.find(({ head }) => head.cwd === cwd && head.name?.normalize() === word.normalize()),
  )
  const withId = all
    .filter(hasId(word))
    .filter((it) => it.id === word || (agent ?? it.head.agent.name) === it.head.agent.name)
  return named.find(Boolean) ?? withId.find(({ head }) => folders.includes(head.cwd)) ?? withId[0]
})

export const findLatest = Effect.fnUntraced(function* (folders: ReadonlyArray<string>, agent: string | undefined) {
  const { all } = yield* Head.list
  const latest = all.find(({ head }) => folders.includes(head.cwd) && (agent ?? head.agent.name) === head.agent.name)
  const message = `No conversation${agent ? " with that agent" : ""} is saved for ${folders[0]}`
  return latest ?? (yield* new Failure({ kind: "session", message }))
})
