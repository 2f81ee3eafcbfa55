import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import { InvalidRequest } from "../../connection/errors.ts"
import { need, resolveWorkspace } from "../../session/Workspace.ts"
import { waitAtMost } from "../../transport/realTime.ts"
import type { CallError, OpenError, ResumeFailed } from "../errors.ts"
import type * as Session from "../Session.ts"
import type { Auth } from "./auth.ts"
import { continueSession } from "./continuation.ts"
import type { Hub } from "./Hub.ts"
import { inChildScope } from "./inChildScope.ts"
import type { Lifeline } from "./lifeline.ts"
import { ignoreNotFound, type Link } from "./Link.ts"
import { LiveSession, type Setup } from "./LiveSession.ts"
import { sessionHandle } from "./sessionHandle.ts"
import { configure } from "./settings.ts"

/** Tells the agent that we are done with the session: by closing it where that is possible, else by cancelling. */
export const release = (session: LiveSession, link: Link): Effect.Effect<void, CallError> =>
  Effect.suspend(() => {
    if (session.error || session.released || link.error) return Effect.void
    session.released = true
    const cancel = session.turns.open.size > 0 ? session.turns.cancel() : Effect.void
    if (!link.adapter.info.capabilities.close) return cancel
    return Effect.andThen(cancel, ignoreNotFound(link.call("session/close", { sessionId: session.setup.id })))
  })

const alreadyOpen = (method: string, id: string) =>
  new InvalidRequest({ method, message: `The session ${id} is already open` })

const settingsOf = ({ model, mode, config }: Session.Options) =>
  // The model first, since it can change which other options exist.
  Object.entries({ model, mode, ...config }).flatMap(([name, value]) =>
    value === undefined ? [] : [[name, value] as const],
  )

/** The ways to open a session. Each gives it a Scope of its own within the caller's. */
export const sessionOpeners = (hub: Hub, lifeline: Lifeline, auth: Auth) => {
  const shared = { hub, link: lifeline.link, login: auth.recover }

  /** The part that is the same however the session came to be. */
  const complete = Effect.fnUntraced(function* (session: LiveSession, link: Link) {
    const { options, id, dispose } = session.setup
    const leave = Effect.suspend(() => release(session, lifeline.latest()))
    yield* Effect.addFinalizer(() => waitAtMost(leave, "2 seconds"))
    yield* configure(session, link, settingsOf(options), "fresh")
    // A reconnect passes over a session that is not ready, so this one would be left behind.
    if (link.error) return yield* link.error
    session.ready = true
    return sessionHandle(session, {
      onDemand: auth.onDemand,
      capabilities: () => lifeline.latest().adapter.info.capabilities,
      close: Effect.ensuring(leave, dispose),
      fork: (changes) => create({ ...options, ...changes }, id),
    })
  })

  const create = (
    options: Session.Options,
    parentId?: string,
  ): Effect.Effect<Session.Session, OpenError, Scope.Scope> =>
    inChildScope(
      Effect.fnUntraced(function* (scope) {
        const { link, router } = yield* lifeline.line
        const { adapter } = link
        yield* need(parentId === undefined || adapter.info.capabilities.fork, "forking a session")
        const workspace = yield* resolveWorkspace(options, adapter.info.capabilities)
        const context = yield* Effect.context<Scope.Scope>()
        let session: LiveSession | undefined
        let wanted = true
        yield* Scope.addFinalizer(
          scope,
          Effect.sync(() => (wanted = false)),
        )

        // On the router, so that no update between the response and our return can miss the session.
        const register = (result: { readonly sessionId: string }) => {
          if (!wanted || hub.sessions.has(result.sessionId)) return undefined
          const setup: Setup = {
            ...shared,
            id: result.sessionId,
            options,
            workspace,
            dispose: Scope.close(scope, Exit.void),
          }
          return Effect.flatMap(Effect.provideContext(LiveSession.open(setup, link), context), (opened) => {
            session = opened
            return Effect.map(router.claim(opened), () =>
              adapter.reader.setup(result).forEach((change) => opened.feed.apply(change)),
            )
          })
        }
        const params = adapter.workspace(workspace)
        const { sessionId } = yield* router.whileOpening(
          parentId === undefined
            ? link.call("session/new", params, register)
            : link.call("session/fork", { ...params, sessionId: parentId }, register),
        )
        return session ? yield* complete(session, link) : yield* alreadyOpen("session/new", sessionId)
      }),
    ).pipe(auth.onDemand)

  const reopen = (
    id: string,
    options: Session.Options,
    history: "required" | "unneeded",
  ): Effect.Effect<Session.Session, OpenError | ResumeFailed, Scope.Scope> =>
    inChildScope(
      Effect.fnUntraced(function* (scope) {
        const { link } = yield* lifeline.line
        const workspace = yield* resolveWorkspace(options, link.adapter.info.capabilities)
        if (hub.sessions.has(id)) return yield* alreadyOpen("session/resume", id)
        const session = yield* LiveSession.open(
          { ...shared, id, options, workspace, dispose: Scope.close(scope, Exit.void) },
          link,
        )
        yield* continueSession(session, link, history)
        return yield* complete(session, link)
      }),
    ).pipe(auth.onDemand)

  return { create, reopen }
}
