import type { Home, Pattern, Profile, Variables } from "./model.ts"

/** The path as it is in this environment, unless it needs a home folder and there is none. */
export const locate = (path: string, env: Variables): string | undefined => {
  const filled = path.replace(/^\$\{(\w+):-([^}]*)\}/, (_, name: string, fallback: string) => env[name] || fallback)
  if (!/^~(\/|$)/.test(filled)) return filled
  const home = env.HOME || env.USERPROFILE
  return home ? home.replace(/[\\/]$/, "") + filled.slice(1) : undefined
}

/** Where an agent that runs in this environment keeps its state and its settings. The paths need not exist. */
export const homeOf = ({ home }: Profile, env: Variables): Home => {
  const all = (paths: ReadonlyArray<string> = []) => [...new Set(paths.flatMap((path) => locate(path, env) ?? []))]
  return { state: all(home?.state), settings: all(home?.settings) }
}

/** Its plans and notes in this environment. */
export const notesOf = ({ home }: Profile, env: Variables): ReadonlyArray<Required<Pattern>> =>
  (home?.notes ?? []).flatMap((path) => {
    const [, start = "", glob = ""] = /^([^*]*)\/(.*)$/.exec(path) ?? []
    const folder = locate(start, env)
    return folder === undefined ? [] : [{ folder, glob }]
  })

/** The paths of these names in a folder. */
export const within = (folder: string, ...names: ReadonlyArray<string>): ReadonlyArray<string> =>
  names.map((name) => `${folder}/${name}`)

/** Where a machine's administrator may keep an agent's settings: on Linux, on macOS and on Windows. */
export const systemFolders = (env: Variables, name: string, onMacOs: string = name): ReadonlyArray<string> => [
  `/etc/${name}`,
  `/Library/Application Support/${onMacOs}`,
  ...(env.ProgramData ? [`${env.ProgramData}/${name}`] : []),
]
