import type { Weighed } from "../permission/audit.ts"
import { unwrap } from "../permission/commands/parse.ts"
import type { Deed } from "../permission/deeds.ts"
import type { PermissionRequest } from "../permission/model.ts"
import { keepNewest } from "../queue/keepNewest.ts"

/** What one report of a tool call amounts to. */
export interface Reported extends Omit<Weighed, "deed"> {
  readonly deeds: ReadonlyArray<Deed>
  /** Absent for what a request was allowed, which no later answer alters. */
  readonly completed?: boolean
}

const maxEntries = 10_000

/** What the agent did, and what it was allowed and refused, while turns were open. */
export const makeLedger = () => {
  const entries = new Map<unknown, { reported: Reported }>()
  const commands = new Set<string>()
  /** Past the limit, one allowed deed and one unasked stand for all the rest. */
  const surplus = new Map<boolean, Deed>()

  /** For each tool call, its latest request that was allowed. */
  const requests = new Map<string, string>()
  const written = new Set<string>()

  const answered = ({ id, toolCallId, command }: PermissionRequest, allowed: boolean) => {
    if (allowed && toolCallId !== undefined) keepNewest(requests.set(toolCallId, id), maxEntries)
    if (allowed && command !== undefined) commands.add(unwrap(command))
    keepNewest(commands, maxEntries)
  }

  const hasAllowed = (command: string | undefined) => command !== undefined && commands.has(unwrap(command))

  const withAnswers = ({ deeds, command, completed, answer: answerNow }: Reported) =>
    deeds.flatMap((deed): Array<Deed> => {
      const answer = answerNow?.()
      if (completed === undefined) return [deed]
      if (answer === false && !completed) return []
      if (deed.kind !== "run") return [deed]
      // A command may have been asked about under another id, or as a call to our terminals.
      const allowed = answer ?? (deed.allowed || hasAllowed(command))
      // One that failed may have been stopped by the agent's own sandbox.
      return [{ ...deed, allowed, likely: completed || allowed ? deed.likely : undefined }]
    })

  /** Takes the place for news of something. Later news replaces it, whichever is the first to be filled in. Filling gives its deeds. */
  const reserve = (key: unknown) => {
    const entry = { reported: entries.get(key)?.reported ?? { deeds: [] } }
    const fits = entries.size < maxEntries || entries.has(key)
    if (fits) entries.set(key, entry)
    return (reported: Reported) => {
      entry.reported = reported
      if (reported.deeds.length === 0 && entries.get(key) === entry) entries.delete(key)
      const deeds = withAnswers(reported)
      if (fits) return deeds
      const broad = deeds.map((deed): Deed => ({ ...deed, kind: "run", files: [], likely: undefined, anywhere: true }))
      for (const deed of broad) surplus.set(deed.allowed, deed)
      return broad
    }
  }

  /** An edit fails when the user has just saved the file, and then explains nothing. One of several files may be half made. */
  const retract = (key: unknown, file?: string) => {
    const { deeds = [], completed } = entries.get(key)?.reported ?? {}
    const isThatEdit = ({ kind, files }: Deed) =>
      kind === "edit" && files.length === 1 && (file === undefined || files.includes(file))
    if (completed === undefined && deeds.some(isThatEdit)) entries.delete(key)
  }
  const callFailed = (toolCallId: string) => retract(requests.get(toolCallId))
  const writeFailed = (file: string) => {
    if (!written.has(file)) for (const key of entries.keys()) retract(key, file)
  }
  const wrote = (file: string) => keepNewest(written.add(file), maxEntries)

  const deeds = (): ReadonlyArray<Deed> => [
    ...[...entries.values()].flatMap(({ reported }) => withAnswers(reported)),
    ...surplus.values(),
  ]
  return { answered, hasAllowed, reserve, callFailed, writeFailed, wrote, deeds }
}

export type Ledger = ReturnType<typeof makeLedger>
