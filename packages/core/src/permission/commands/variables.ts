import { systemShell } from "./parse.ts"

const anything = /^/
const noPager = /^(cat)?$/

const inert = new Map(
  Object.entries({
    CI: anything,
    NO_COLOR: anything,
    FORCE_COLOR: anything,
    TERM: anything,
    LANG: anything,
    LC_ALL: anything,
    CLAUDECODE: anything,
    GIT_TERMINAL_PROMPT: /^0$/,
    GIT_OPTIONAL_LOCKS: /^0$/,
    GIT_PAGER: noPager,
    PAGER: noPager,
    SHELL: systemShell,
  }),
)

/** Variables such as `PATH` and `NODE_OPTIONS` change what a command runs, so only known ones pass. */
export const isInert = (name: string, value: string): boolean => inert.get(name)?.test(value) ?? false
