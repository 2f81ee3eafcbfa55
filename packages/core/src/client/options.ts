import type * as Duration from "effect/Duration"
import type * as Effect from "effect/Effect"
import type * as Schedule from "effect/Schedule"
import type * as Connection from "../connection/Connection.ts"
import type { Version } from "../protocol/Protocol.ts"
import type { Offer } from "../session/adapter/adapter.ts"
import type { AuthMethod } from "../session/agentInfo.ts"
import type { WorkspaceOptions } from "../session/workspace.ts"
import type { ConnectionClosed } from "../transport/errors.ts"
import type * as Witness from "../workspace/Witness.ts"
import type * as Sandbox from "../workspace/Sandbox.ts"
import type { Stage } from "../workspace/Stage.ts"
import type * as Extension from "./Extension.ts"
import type { Profile, Setting } from "../agents/Profile.ts"

/** Settings of a client. */
export interface Options<R = never> extends Pick<Connection.Options, "outbound" | "maxFrameBytes"> {
  /** Default: `auto`, which offers version 2 and falls back to 1. */
  readonly protocol?: Version | "auto" | undefined
  /** How the application names itself to the agent. */
  readonly info?: Offer["info"] | undefined
  /** The bounds and the policy of each session's events. */
  readonly queue?: Connection.QueueOptions | undefined
  /**
   * How many bytes of a session's events are kept for a consumer that has yet to come. Older ones give way to a `Gap`.
   * With `"all"` none does, and the events end with an `Overflow` at the limit of the spill. Default: 32 MiB.
   */
  readonly keepUnread?: number | "all" | undefined
  readonly deadlines?:
    | (Connection.Deadlines & {
        /** The longest silence within a turn, not counting time in which the agent waits for us. Default: none. */
        readonly idle?: Duration.Input | undefined
      })
    | undefined
  /** Replaces the profile that would be matched. `false` leaves the agent to its own settings. */
  readonly profile?: Profile | false | undefined
  /**
   * Snapshots around each turn, which show what really changed. They are on for an agent that we start as a process.
   * `true`, or any settings, turns them on for another agent that works on this disk.
   */
  readonly witness?: boolean | Witness.Settings | undefined
  /** What the operating system enforces of the client's policy. Default: `auto`. */
  readonly sandbox?: Sandbox.Mode | Sandbox.Settings | undefined
  /**
   * The copy that the agent works on. Its sessions must have the stage's `cwd`. Where the stage has a sandbox, that is
   * `strict`, other roots are read-only, and no files are served.
   */
  readonly stage?: Stage | undefined
  /**
   * Whether the agent may obey the settings that a checkout holds for it, which can grant it rights and run programs.
   * A function decides for each of them. Default: `false`.
   */
  readonly trustCheckout?: boolean | ((setting: Setting) => Effect.Effect<boolean>) | undefined
  /**
   * Where its sessions will work. A sandbox, and what most agents are told, is fixed at launch, so for a session elsewhere
   * the agent may have to be started again. Default: the folder that it starts in.
   */
  readonly workspace?: Pick<WorkspaceOptions, "cwd" | "additionalDirectories" | "mcpServers"> | undefined
  /** Picks a way to log in when the agent asks for one; the call is then made again. `undefined` declines. */
  readonly login?: ((methods: ReadonlyArray<AuthMethod>) => Effect.Effect<AuthMethod | undefined, never, R>) | undefined
  /** A person is at this process's terminal, so the agent may offer a login that runs there. */
  readonly terminalLogin?: boolean | undefined
  /** After a crash or a dropped socket, when to try to connect again and resume the open sessions. Default: never. */
  readonly reconnect?: Schedule.Schedule<unknown, ConnectionClosed, never, R> | undefined
  readonly extensions?: ReadonlyArray<Extension.Handler<R>> | undefined
  /** Sent as the `_meta` of our capabilities, which is where custom methods are advertised. */
  readonly meta?: Readonly<Record<string, unknown>> | undefined
}
