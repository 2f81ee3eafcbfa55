/** What a profile holds. */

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
  readonly npm?: { readonly name: string; readonly version: string }
  readonly args?: ReadonlyArray<string>
  readonly env?: Variables
  /** Whether the pinned version has been run against this library. */
  readonly tried: boolean
}

/** What an agent keeps outside the workspace. A path may start with `~` or `${VARIABLE:-fallback}`. */
export interface Home {
  /** The folders that it must be able to write. */
  readonly state: ReadonlyArray<string>
  /** The files and folders that say what it may do and run, in a later run too. They may lie within `state`. */
  readonly settings: ReadonlyArray<string>
}

/** What an agent takes from a checkout. */
export interface Checkout {
  /** The files and folders that can grant it something or make it run something, from any folder that it looks in. */
  readonly settings: ReadonlyArray<string>
}

/** One agent. */
export interface Profile extends Launch {
  readonly home?: Home
  readonly checkout?: Checkout
  /** What makes it ask. Absent where no way is known, so that it follows its own settings. */
  readonly ask?: { readonly mode?: string; readonly env?: Readonly<Record<string, string>> }
  /** Among several options that allow once, those that do nothing more. */
  readonly plainOptionIds?: ReadonlyArray<string>
  readonly quirks?: ReadonlyArray<string>
}
