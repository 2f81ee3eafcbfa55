/** Keeps a session's state from what `session.watch` gives. It needs no platform, so it also runs in a browser. */
import * as Family from "../session/state/Family.ts"
import type { Sighting } from "./Session.ts"

/**
 * The session and its subagents after a sighting.
 *
 * ```ts
 * const states = Stream.scan(session.watch(), () => Family.make(session.id), Watcher.fold)
 * ```
 */
export const fold = (family: Family.Family, item: Sighting): Family.Family => {
  if (item._tag === "Snapshot") return item.family
  return item._tag === "Update" || item._tag === "Changed" ? Family.apply(family, item.sessionId, item.change) : family
}
