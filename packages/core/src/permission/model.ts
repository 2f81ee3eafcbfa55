import type { Reading } from "../agents/model.ts"
import type { ToolKind } from "../session/state/model.ts"

/** What a request would do. A kind that is missing or that we do not know is `other`. */
export type Kind = ToolKind

/** A path that a request names. */
export interface Target {
  /** Where it leads: absolute, with links followed. */
  readonly path: string
  /** As the agent wrote it, made absolute, with links left alone. */
  readonly named: string
  /** `path` from the root that holds it, with `/` between names. Absent outside the roots. */
  readonly relative?: string
  /** It grants rights or runs by itself, as `.git/hooks` and the agents' settings do. */
  readonly protected: boolean
}

/** A link that one of the policy's globs goes through. */
export interface Link {
  /** The link, as the glob spells it, made absolute. */
  readonly named: string
  /** `named` from the root that holds it. */
  readonly relative?: string
  /** Where it leads. */
  readonly path: string
  /** It lies in a root, or behind a link that does. */
  readonly inRoots: boolean
}

/** One program of a command line. */
export interface Step {
  /** As a shell line, without its variables and redirections. */
  readonly command: string
  /** The command that it runs, if it is a `timeout`. Rules see both. */
  readonly timed?: string
  /** The variables that the line sets in front of it. */
  readonly env?: Readonly<Record<string, string>>
  /** Where a `cd` has led. A program that could run in several folders is a step in each. */
  readonly folder?: Target
  /** `look` is certain to change nothing and to start nothing; `enter` is a `cd`. */
  readonly does: "look" | "enter" | "run"
  /** The shell feeds it a file, which is among its `reads`. */
  readonly fed?: boolean
  /** The files that it opens and the folders that it lists or enters, as far as they are known. */
  readonly reads: ReadonlyArray<Target>
  /** The folders in which it may read any file. */
  readonly searches: ReadonlyArray<Target>
  /** None of the files that it would read there is one that a declared deny or ask rule is about. */
  readonly clear?: true
}

/** Files that one program of a command line is given, as arguments or by redirection. */
export interface Mention {
  /** The program with its arguments, as a shell line. */
  readonly command: string
  /** What it may do to them. A program that we do not know is taken to read them. */
  readonly kinds: ReadonlyArray<Kind>
  /** Empty where there are too many to list, so that they could be any. */
  readonly paths: ReadonlyArray<Target>
}

/** A proposed change. */
export interface Diff {
  /** The files that it covers. */
  readonly paths: ReadonlyArray<string>
  /** A unified diff. */
  readonly text: string
  /** It may show only part of the file, and then its line numbers count from the start of that part. */
  readonly fragment: boolean
  /** The change was too large to keep, and `text` only says so. */
  readonly omitted?: true
}

/** An answer that the agent offers. */
export interface Option {
  readonly optionId: string
  readonly name: string
  readonly kind: "allow_once" | "allow_always" | "reject_once" | "reject_always" | (string & {})
}

/** Something that an agent wants to do, the same for v1 and v2. Plain JSON; its strings come from the agent. */
export interface PermissionRequest {
  /** Never used again, not even after a restart. */
  readonly id: string
  readonly sessionId: string
  readonly agent: string
  /** `agent` asks before acting by itself; the others are calls to the files, terminals and tools that we serve. */
  readonly source: "agent" | "file-read" | "file-write" | "terminal" | "tool"
  readonly toolCallId?: string
  /** For display only. */
  readonly title: string
  readonly description?: string
  /** The kind that the agent gave. */
  readonly kind: Kind
  /** That kind and any other that the request shows, such as an edit whose diff deletes a file. */
  readonly kinds: ReadonlyArray<Kind>
  readonly paths: ReadonlyArray<Target>
  /** Where the command would run; the session's folder unless the agent names another. */
  readonly cwd: string
  /** As a shell line. */
  readonly command?: string
  /** The programs in `command`. Absent when the line does more than we can follow. */
  readonly steps?: ReadonlyArray<Step>
  /** The files that `command` names, read broadly. Only a policy that may restrict paths gets them. */
  readonly mentions?: ReadonlyArray<Mention>
  /** The links in the policy's globs that lead to, or into, what the request names. */
  readonly links?: ReadonlyArray<Link>
  /** The MCP or application tool that would be called, as `server/tool`. */
  readonly tool?: string
  /** It needs no permission: it is about the agent's own todo list, plans or notes, or a call that we judge on arrival. */
  readonly own?: true
  /** Variables that the agent sets for the command. */
  readonly env?: Readonly<Record<string, string>>
  readonly diffs: ReadonlyArray<Diff>
  /** The tool's arguments, one a line as `name: JSON`. Past 64 Ki characters it is cut, and ends by saying so. */
  readonly input?: string
  /** The text that the tool call shows, such as a plan. It is cut in the same way. */
  readonly content?: string
  readonly options: ReadonlyArray<Option>
  /** The option that the answer `"allow"` sends. Absent when there are several, and one has to be picked. */
  readonly allowOptionId?: string
}

/**
 * A person's answer: a verdict, or one of the request's options. `always` also allows the same later in the session. A
 * `reason` rejects, stops the agent's work, and is sent to it as the turn's next prompt.
 */
export type Answer = "allow" | "always" | "reject" | { readonly optionId: string } | { readonly reason: string }

/** Who or what settled a request. */
export type Decider =
  | { readonly _tag: "Rule"; readonly rule: string }
  | { readonly _tag: "Mode"; readonly mode: string }
  /** An earlier permission covers it. */
  | { readonly _tag: "Grant" }
  /** The request is `own`. */
  | { readonly _tag: "Own" }
  | { readonly _tag: "Person" }
  /** A person has answered "always" to the same. */
  | { readonly _tag: "Always" }
  /** It needed a person and none was there. */
  | { readonly _tag: "Nobody" }
  | { readonly _tag: "Deadline" }
  | { readonly _tag: "Overflow" }
  | { readonly _tag: "ReviewerFailed"; readonly message: string }
  | { readonly _tag: "RuleFailed"; readonly rule: string; readonly message: string }
  /** The request is past a size limit, or offers no way to allow it. */
  | { readonly _tag: "Invalid"; readonly message: string }
  /** The turn was cancelled, the agent withdrew the request, or the connection ended. */
  | { readonly _tag: "Cancelled" }
  /** The session's Scope closed. */
  | { readonly _tag: "Closed" }

/** How a request was settled. */
export interface Decision {
  readonly verdict: "allow" | "reject" | "cancel"
  /** The option sent; absent when the agent was answered `cancelled`. */
  readonly option?: Option
  readonly by: Decider
  /** The person's, for a rejection. */
  readonly reason?: string
}

/** A request now waits for a person. */
export interface PermissionAsked {
  readonly _tag: "PermissionAsked"
  readonly request: PermissionRequest
}

/**
 * A request was settled; each is, exactly once. Made for logs: the values of `request.env` are hidden, `input`
 * and `content` are left out, and so is a diff that quotes the disk unless it was allowed.
 */
export interface PermissionDecided extends Decision {
  readonly _tag: "PermissionDecided"
  readonly request: PermissionRequest
}

/** What a supervisor reports about a session. Plain JSON. */
export type PermissionEvent = PermissionAsked | PermissionDecided

/** One replacement in a file. Without `oldText`, `newText` is the whole new file. */
export interface Edit {
  readonly path: string
  readonly oldText: string | undefined
  readonly newText: string
  /** Every occurrence of `oldText` is replaced, not only the first. */
  readonly everywhere?: boolean
}

/** What the agent said it wants to do, before its paths are resolved. */
export interface Input {
  readonly source: PermissionRequest["source"]
  readonly toolCallId?: string | undefined
  /** Tells tool calls apart even where the agent uses an id again. */
  readonly callKey?: string | undefined
  readonly title: string
  readonly description?: string | undefined
  readonly kinds: readonly [Kind, ...Array<Kind>]
  readonly paths: ReadonlyArray<string>
  readonly cwd?: string | undefined
  readonly command?: string | undefined
  /** As `server/tool`. */
  readonly tool?: string | undefined
  readonly purpose?: Reading["purpose"] | undefined
  readonly env?: Readonly<Record<string, string>> | undefined
  readonly edits?: ReadonlyArray<Edit> | undefined
  /** Diffs that came ready-made. */
  readonly diffs?: ReadonlyArray<Diff> | undefined
  /** Files whose change was too large to keep. */
  readonly omitted?: ReadonlyArray<string> | undefined
  readonly rawInput?: unknown
  readonly content?: string | undefined
  /** Part of what it would do is unknown, so only a person or a policy that allows everything may allow it. */
  readonly incomplete?: boolean | undefined
  /** It is a call to a tool that we serve, and giving that tool was not meant to allow it. */
  readonly needsApproval?: boolean | undefined
  /** Some of its paths, or its command, were too large to keep, so nobody can judge it. */
  readonly factsLost?: boolean | undefined
  readonly options: ReadonlyArray<Option>
}

export const isLooking = (kind: Kind): boolean => kind === "read" || kind === "search"

export const isRemoving = (kind: Kind): boolean => kind === "delete" || kind === "move"

export const isChanging = (kind: Kind): boolean => kind === "edit" || isRemoving(kind)

export const mayChangeFiles = (kind: Kind): boolean => isChanging(kind) || kind === "other" || kind === "execute"
export const isOnWindows = ({ cwd }: PermissionRequest): boolean => !cwd.startsWith("/")

/** Inside the roots and not protected. */
export const isOrdinary = (target: Target): boolean => target.relative !== undefined && !target.protected

/** Whether allowing a request lets the agent write to the files that it names. */
export const mayWrite = (all: ReadonlyArray<Kind>): boolean => all.includes("edit") || all[0] === "other"
