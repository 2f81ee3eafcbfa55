import type { Change } from "../../session/state/Change.ts"
import * as Family from "../../session/state/Family.ts"
import * as SessionState from "../../session/state/SessionState.ts"
import { beyond, completedCalls, isUsers } from "../../session/turn/work.ts"

type Calls = ReadonlyArray<SessionState.ToolCall>

const sinceLastPrompt = (state: SessionState.SessionState): Calls | undefined => {
  const prompt = SessionState.timeline(state).findLast(isUsers)
  return prompt && completedCalls(state, prompt.position)
}

/**
 * Finds in a replay what was done while the connection was down, by subagents or between turns. A turn's own calls are the
 * turn machine's affair. Only what follows the last prompt counts, as older history may never have been seen.
 */
export class Absence {
  private readonly own: Calls | undefined
  private readonly ofChildren: Calls
  private readonly announced = new Set<string>()

  constructor(family: Family.Family, inTurn: boolean) {
    this.own = inTurn ? undefined : sinceLastPrompt(Family.root(family))
    this.ofChildren = Family.children(family).flatMap((id) => completedCalls(Family.stateOf(family, id)))
  }

  replayed(change: Change, isRoots: boolean): void {
    if (change._tag === "SubagentChanged") this.announced.add(change.sessionId)
    else if (isRoots && "role" in change && change.role === "user") this.announced.clear()
  }

  missed(family: Family.Family): ReadonlyArray<readonly [sessionId: string, call: SessionState.ToolCall]> {
    const { own } = this
    const later = own ? (sinceLastPrompt(Family.root(family)) ?? []).slice(own.length) : []
    const isNew = beyond(this.ofChildren)
    return [
      ...later.map((call) => [family.rootId, call] as const),
      ...[...this.announced].flatMap((id) =>
        completedCalls(Family.stateOf(family, id))
          .filter(isNew)
          .map((call) => [id, call] as const),
      ),
    ]
  }
}
