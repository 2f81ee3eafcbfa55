import type * as Toolkit from "effect/ai/Toolkit"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import { InvalidRequest, TimedOut } from "../../connection/errors.ts"
import * as Supervisor from "../../permission/Supervisor.ts"
import { checkBudget } from "../../session/budget.ts"
import { need, resolveWorkspace } from "../../session/workspace.ts"
import type { OpenError, ResumeFailed } from "../errors.ts"
import type * as Session from "../Session.ts"
import type { Auth } from "./auth.ts"
import { authoritiesIn, policyUnder, under } from "./authorities.ts"
import { continueSession } from "./continuation.ts"
import { Driver, type Setup } from "./Driver.ts"
import { inChildScope } from "./inChildScope.ts"
import type { Lifeline } from "./lifeline.ts"
import type { Link } from "./Link.ts"
import { offerTools } from "./offerTools.ts"
import type { Destinations } from "./Router.ts"
import { sessionHandle } from "./sessionHandle.ts"
import { configure } from "./settings.ts"
import { briefSession, jobOf } from "./tell.ts"

/** The caller's type has asked for the services of the tools. */
export type Options = Omit<Session.Options, "tools"> & { readonly tools?: Toolkit.Any | undefined }

const withOwnSupervisor = Effect.fnUntraced(function* <A, E, R>(
  { supervisor }: Options,
  opening: Effect.Effect<A, E, R>,
) {
  if (supervisor === undefined) return yield* opening
  const { authorities } = "authorities" in supervisor ? supervisor : yield* Supervisor.make(supervisor)
  return yield* under(authorities)(opening)
})

const alreadyOpen = (method: string, id: string) =>
  new InvalidRequest({ method, message: `The session ${id} is already open` })

const settingsOf = ({ model, mode, config }: Options) =>
  // The model first, since it can change which other options exist.
  Object.entries({ model, mode, ...config }).flatMap(([name, value]) =>
    value === undefined ? [] : [[name, value] as const],
  )

/** The ways to open a session. Each gives it a Scope of its own within the caller's. */
export const sessionOpeners = ({ environment, sessions, asides }: Destinations, lifeline: Lifeline, auth: Auth) => {
  const warnIfOpen = Effect.flatMap(environment.launcher.reopened, (files) => {
    const message = `The sandbox no longer covers ${files.join(", ")}, which was replaced while the agent was running`
    return (files.length > 0 && asides.report("unconfined", message)) || Effect.void
  })

  /** Starts the agent again if its sandbox has lapsed, and that disturbs nobody. */
  const renewSandbox = Effect.gen(function* () {
    if ((yield* environment.launcher.reopened).length === 0) return
    const { load, resume } = lifeline.latest().adapter.info.capabilities
    const mayRestart = (load || resume) && sessions.drivers.length === 1 && !sessions.drivers.some((it) => it.isAtWork)
    yield* mayRestart ? Effect.ignore(lifeline.restart) : warnIfOpen
  })

  /** What a session is set up with, and a connection to an agent that was launched to fit it. */
  const admit = Effect.fnUntraced(function* ({ tools: toolkit, ...options }: Options, isNew: boolean) {
    const { launcher, onPlatform } = environment
    const first = yield* lifeline.link
    const { capabilities } = first.adapter.info
    yield* checkBudget(options.budget, "session/new", first.profile?.dialect?.reportsNoCost)
    const keepUnread = options.keepUnread ?? environment.options.keepUnread ?? 0
    if (keepUnread !== "all" && !(keepUnread >= 0))
      return yield* new InvalidRequest({
        method: "session/new",
        message: 'keepUnread must be "all" or a number, 0 or more',
      })
    const hasTools = toolkit !== undefined && Object.keys(toolkit.tools).length > 0
    const tools = hasTools ? yield* offerTools(environment, first, toolkit) : undefined
    const mcpServers = [...(options.mcpServers ?? []), ...(tools ? [tools.server] : [])]
    const given = yield* onPlatform(resolveWorkspace({ ...options, mcpServers }, capabilities))
    const job = jobOf(given, policyUnder(environment, authoritiesIn(yield* Effect.context())))
    const problem = yield* launcher.admit(job, lifeline.restart)
    yield* (problem && asides.report("unconfined", problem)) || Effect.void
    const line = yield* lifeline.line
    const workspace = yield* briefSession(launcher.briefing(), job, given, capabilities, isNew)
    return {
      ...line,
      setup: {
        environment,
        options,
        workspace,
        tools,
        isNew,
        login: auth.recover,
        sandbox: { renew: renewSandbox, warnIfOpen },
      },
    }
  })

  const start = (setup: Setup, link: Link, scope: Scope.Closeable) =>
    sessions.add(Driver.make(setup, link), Scope.close(scope, Exit.void))

  /** The part that is the same however the session came to be. */
  const complete = Effect.fnUntraced(function* (session: Driver, options: Options, link: Link, scope: Scope.Closeable) {
    const context = yield* Effect.context<never>()
    yield* configure(session, link, settingsOf(options), "fresh")
    // A reconnect passes over a session that was never up, so this one would be left behind.
    const refusal = link.error ?? session.refusal
    if (refusal) return yield* refusal
    session.connected(link)
    return sessionHandle(session, {
      lifeline,
      onDemand: auth.onDemand,
      dispose: Scope.close(scope, Exit.void),
      fork: (changes) =>
        create({ ...options, supervisor: undefined, ...changes }, session.setup.id).pipe(
          under(authoritiesIn(context)),
          Effect.updateContext((own: Context.Context<Scope.Scope>) =>
            options.tools ? Context.merge(context, own) : own,
          ),
        ),
    })
  })

  const create = (options: Options, parentId?: string): Effect.Effect<Session.Session, OpenError, Scope.Scope> =>
    inChildScope(
      Effect.fnUntraced(function* (scope) {
        const { link, router, setup } = yield* admit(options, parentId === undefined)
        const { adapter } = link
        yield* need(parentId === undefined || adapter.info.capabilities.fork, "forking a session")
        const wouldShare =
          parentId !== undefined && options.tools !== undefined && link.profile?.dialect?.sharesMcpServers
        yield* need(!wouldShare, "forking a session that has tools")
        const context = yield* Effect.context<Scope.Scope>()
        let session: Driver | undefined

        // On the router, so that no update between the response and our return can miss the session. If the caller has
        // given up, the Scope is closed, and the driver ends as soon as it has begun.
        const register = (result: { readonly sessionId: string }) => {
          if (sessions.driverOf(result.sessionId)) return undefined
          return Effect.gen(function* () {
            const opened = (session = yield* start({ ...setup, id: result.sessionId }, link, scope))
            opened.attach(link)
            yield* router.claim(opened)
            for (const change of adapter.reader.setup(result)) opened.apply(change)
          }).pipe(Effect.provideContext(context))
        }
        const params = adapter.workspace(setup.workspace)
        const { sessionId } = yield* router.whileOpening(
          parentId === undefined
            ? link.open("session/new", params, register)
            : link.open("session/fork", { ...params, sessionId: parentId }, register),
        )
        return session ? yield* complete(session, options, link, scope) : yield* alreadyOpen("session/new", sessionId)
      }),
    ).pipe(auth.onDemand, (opening) => withOwnSupervisor(options, opening))

  /** What the agent still sends for an earlier opening, or for its cancelled turn, must not pass for this one's. */
  const awaitEarlierUse = (id: string, link: Link) => {
    const message = `The agent has still not finished its earlier work on the session ${id}`
    return Effect.timeoutOrElse(link.doneWith(id), {
      duration: environment.options.deadlines?.idle ?? "30 seconds",
      orElse: () => Effect.fail(new TimedOut({ deadline: "idle", method: "session/resume", message })),
    })
  }

  const reopen = (
    id: string,
    options: Options,
    history: "required" | "unneeded",
  ): Effect.Effect<Session.Session, OpenError | ResumeFailed, Scope.Scope> =>
    inChildScope(
      Effect.fnUntraced(function* (scope) {
        const { link, setup } = yield* admit(options, false)
        while (!sessions.driverOf(id) && link.isBusyWith(id)) yield* awaitEarlierUse(id, link)
        if (sessions.driverOf(id)) return yield* alreadyOpen("session/resume", id)
        const session = yield* start({ ...setup, id }, link, scope)
        yield* continueSession(session, link, history)
        return yield* complete(session, options, link, scope)
      }),
    ).pipe(auth.onDemand, (opening) => withOwnSupervisor(options, opening))

  return { create, reopen }
}
