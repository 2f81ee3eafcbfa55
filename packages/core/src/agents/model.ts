/** What a profile holds. */
import type * as Effect from "effect/Effect"
import type { RpcError, SessionUpdate } from "../protocol/Protocol.ts"
import type { Change } from "../session/state/Change.ts"
import type { SessionState, TokenUsage, ToolCall } from "../session/state/SessionState.ts"
import type { ProfileFailed } from "./errors.ts"

/** Variables of an environment. As a change to one, `undefined` unsets a variable. */
export type Variables = Readonly<Record<string, string | undefined>>

/** How to start an agent, and how to recognise it. */
export interface Launch {
  /** Its short name, followed by any others that it goes by. */
  readonly names: readonly [string, ...Array<string>]
  /** The name that it reports in `initialize`, where known. */
  readonly reports?: string
  /** The program that an installed copy puts on `PATH`. */
  readonly program: string
  /** The npm package to run when none is installed. */
  readonly npm?: {
    readonly name: string
    readonly version: string
    /** It cannot run without its own install script. */
    readonly needsScript?: boolean
  }
  readonly args?: ReadonlyArray<string>
  readonly env?: Variables
  /** The variables that it takes an API key from. */
  readonly keyVariables?: ReadonlyArray<string>
  /** For an agent that uses such a key only once it is told to log in by the method with this id. */
  readonly keyLogin?: string
  /** Whether the pinned version has been run against this library. */
  readonly tried: boolean
}

/** What an agent keeps outside the workspace. A path may start with `~` or `${VARIABLE:-fallback}`. */
export interface Home {
  /** The folders that it must be able to write. */
  readonly state: ReadonlyArray<string>
  /** The files and folders that say what it may do and run, in a later run too. They may lie within `state`. */
  readonly settings: ReadonlyArray<string>
  /** Its plans and notes, which are no part of the user's work. `*` stands for any text within one name. */
  readonly notes?: ReadonlyArray<string>
}

/** What an agent takes from a checkout. Names start from the workspace, or from a folder above it in the checkout. */
export interface Checkout {
  /** The files and folders that can grant it something or make it run something. */
  readonly settings: ReadonlyArray<string>
  /** Which part of `tell` can make it ignore them. With none, only a sandbox can keep them from it. */
  readonly ignoredBy?: "launch" | "meta"
  /** While it ignores them it starts no MCP server at all. */
  readonly dropsMcpServers?: boolean
  /** The files and folders of instructions that it stops reading along with them. We then send those ourselves. */
  readonly instructions?: ReadonlyArray<string>
}

/** One of a checkout's settings that exists: a file, or a folder of files. */
export interface Setting {
  readonly path: string
  /** The folder that `name` starts from. */
  readonly folder: string
  /** As the profile lists it. */
  readonly name: string
}

/** The paths that match a glob, and all that is in them. The glob has no braces to expand. */
export interface Pattern {
  /** Where the glob starts; by default, in the session's folder. */
  readonly folder?: string
  readonly glob: string
}

/** As much of a policy as an agent can be told. It is to ask about every change, command and tool. */
export interface Terms {
  /** Nothing depends on its asking. */
  readonly allowsEverything: boolean
  readonly unreadable: ReadonlyArray<Pattern>
  readonly unchangeable: ReadonlyArray<Pattern>
  readonly askToRead: ReadonlyArray<Pattern>
}

/** The files of the agent's machine, as far as a profile needs them. */
export interface Disk {
  /** The text of a file, if there is one. */
  readonly read: (path: string) => Effect.Effect<string | undefined, ProfileFailed>
  /** The paths of the files below a folder, from that folder. */
  readonly list: (folder: string) => Effect.Effect<ReadonlyArray<string>, ProfileFailed>
  /** Writes a private file that lasts as long as the agent's process, and gives its path. */
  readonly write: (name: string, text: string) => Effect.Effect<string, ProfileFailed>
}

/** What a profile has to go by. */
export interface Situation {
  readonly terms: Terms
  /** The environment that the agent would have without us. */
  readonly env: Variables
  /** The folders that it works in. */
  readonly roots: ReadonlyArray<string>
  readonly checkout: {
    /** The roots and the folders above them that belong to their checkouts, the outermost first. */
    readonly folders: ReadonlyArray<string>
    readonly settings: ReadonlyArray<Setting>
    /** `obey`: they are trusted. `ignore`: the profile must make it ignore them. `hidden`: the sandbox does that. */
    readonly use: "obey" | "ignore" | "hidden"
  }
  readonly disk: Disk
}

/** What to add to an agent's launch. */
export interface Orders {
  readonly env?: Variables
  readonly args?: ReadonlyArray<string>
  /** The user's own settings that may let it act unasked, and that it cannot be told to set aside. */
  readonly overruledBy?: ReadonlyArray<string>
}

export type Meta = Readonly<Record<string, unknown>>

/** How to hand a policy to an agent. It must never loosen what the user has set. */
export interface Tell {
  readonly launch?: (situation: Situation) => Effect.Effect<Orders, ProfileFailed>
  /** The `_meta` of a request that opens a session, given the application's own. */
  readonly meta?: (situation: Situation, given: Meta | undefined) => Effect.Effect<Meta | undefined, ProfileFailed>
  /** Whether this makes its own reading tools keep to `unreadable` and `askToRead`. */
  readonly reads?: boolean
  /** What `launch` says comes after a checkout's settings, so it keeps their denials only if it has seen them. */
  readonly overridesCheckout?: boolean
}

/** What a tool call is, where the agent says so in a way of its own. The fields of the call here replace the agent's. */
export interface Reading extends Partial<Pick<ToolCall, "kind" | "locations" | "rawInput">> {
  /** The MCP tool that it calls, as `server/tool`. */
  readonly tool?: string
  /**
   * `bookkeeping`, such as a todo list, has no effect outside the agent. `delegation` starts work that is not reported.
   * `application` is set by the client, for a call to its own tools.
   */
  readonly purpose?: "bookkeeping" | "delegation" | "application"
  /** Part of what it would do cannot be told. */
  readonly incomplete?: boolean
}

/** How to read an agent. The readers are pure, and give `undefined` where the protocol's own meaning holds. */
export interface Dialect {
  /** `servers` are the names of the session's MCP servers. For a request, `earlier` is the call as it was before that. */
  readonly call?: (call: ToolCall, servers: ReadonlyArray<string>, earlier?: ToolCall) => Reading | undefined
  /** What an update means, given what it would mean from another agent. It sees every chunk, so it must be quick. */
  readonly update?: (change: Change) => Change | undefined
  /** The tokens that an update reports. They are summed for a turn whose end reports none. */
  readonly tokens?: (update: SessionUpdate) => TokenUsage | undefined
  /** What the tokens at the end of a turn count, if not the turn. */
  readonly counts?: "last call" | "session"
  /** The error of a version 1 turn that ends as if all were well. `text` is its last message. */
  readonly failure?: (state: SessionState, text: string) => RpcError | undefined
  /** It ends its turn at a refusal, even where its model has said nothing yet. */
  readonly stopsAtRefusal?: boolean
  /** It never says what its work costs. */
  readonly reportsNoCost?: boolean
  /** All the sessions of one of its processes can use each other's MCP servers. */
  readonly sharesMcpServers?: boolean
  /** It reads a file through us before it creates it, and gives up if told that there is none. */
  readonly readsMissingFiles?: boolean
}

/** One agent. */
export interface Profile extends Launch {
  readonly home?: Home
  readonly checkout?: Checkout
  /** What makes it ask. Absent where no way is known, so that it follows its own settings. */
  readonly ask?: {
    readonly mode?: string
    /** Modes that allow less than `mode`. A session that starts in one stays in it. */
    readonly stricterModes?: ReadonlyArray<string>
    readonly env?: Readonly<Record<string, string>>
    /**
     * In `mode` it works in a read-only sandbox of its own. It tries commands there before it asks, and cannot make the
     * folder for a file that it is allowed to create.
     */
    readonly ownSandbox?: boolean
  }
  readonly tell?: Tell
  readonly dialect?: Dialect
  /** Among several options that allow once, those that do nothing more. */
  readonly plainOptionIds?: ReadonlyArray<string>
  readonly quirks?: ReadonlyArray<string>
}
