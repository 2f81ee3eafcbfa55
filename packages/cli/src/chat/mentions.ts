/** `@path` in a chat's prompt. */
import { Prompt } from "@acp-effect/core"
import * as Result from "effect/Result"
import { existsSync, readdirSync } from "node:fs"
import { basename, resolve } from "node:path"
import { pathToFileURL } from "node:url"
import { type Message, words } from "../conversation/prompt.ts"
import type { Suggestion } from "../terminal/ChatInput.ts"
import { exact } from "../text.ts"

const maxIndexed = 20_000
const freshMillis = 10_000
const skipped = /^(\.|node_modules\/|(dist|build|target|vendor|venv|__pycache__)\/)/

/** A folder's name ends in a slash. One that could not be shown or typed as it is, is left out. */
const namesIn = (folder: string) =>
  Result.getOrElse(
    Result.try(() => readdirSync(folder, { withFileTypes: true })),
    () => [],
  )
    .map((entry) => entry.name + (entry.isDirectory() ? "/" : ""))
    .filter((name) => exact(name) === name && !/["\t]/.test(name))

/** The shallowest first, since those are what a cut-off list should have. */
const index = (cwd: string) => {
  const paths = [""]
  for (let at = 0; at < paths.length && paths.length < maxIndexed; at++) {
    const folder = paths[at]!
    if (folder === "" || folder.endsWith("/"))
      for (const name of namesIn(resolve(cwd, folder))) if (!skipped.test(name)) paths.push(folder + name)
  }
  return paths.slice(1)
}

const spelled = (path: string) => {
  const [open, close] = path.includes(" ") ? ['"', '"'] : ["", ""]
  return `@${open}${path}${path.endsWith("/") ? "" : `${close} `}`
}

/** Completes a path as a shell does, and finds a bare name at any depth. */
export const pathSuggester = (cwd: string) => {
  let known = { at: -Infinity, paths: [] as ReadonlyArray<string> }
  let last = { token: "", suggestions: [] as ReadonlyArray<Suggestion> }
  const everywhere = (name: string) => {
    if (performance.now() - known.at > freshMillis) known = { at: performance.now(), paths: index(cwd) }
    return known.paths.filter((path) => basename(path).toLowerCase().includes(name))
  }
  return (beforeCursor: string): ReadonlyArray<Suggestion> => {
    const [token = "", quoted, bare] = /(?<=^|\s)@(?:"([^"\n]*)|([^\s"]*))$/.exec(beforeCursor.slice(-4096)) ?? []
    if (token === last.token) return last.suggestions
    const typed = quoted ?? bare ?? ""
    const folder = typed.slice(0, typed.lastIndexOf("/") + 1)
    const start = typed.slice(folder.length).toLowerCase()
    const here = (token === "" ? [] : namesIn(resolve(cwd, folder)))
      .filter((name) => name.toLowerCase().startsWith(start) && (start !== "" || !name.startsWith(".")))
      .map((name) => folder + name)
    const paths = [...new Set([...here, ...(folder === "" && start.length > 1 ? everywhere(start) : [])])]
    last = { token, suggestions: paths.slice(0, 20).map((path) => ({ text: spelled(path), replaces: token.length })) }
    return last.suggestions
  }
}

/** The line as it is, with a link to each path in it that exists. The agent opens those under the policy. */
export const withMentions = (line: string, cwd: string): Message => {
  const files = Array.from(line.matchAll(/(?<=^|\s)@(?:"([^"\n]+)"|(\S+))/g)).flatMap(([, quoted, bare = ""]) => {
    const readings = quoted ? [quoted] : [bare, bare.replace(/[.,;:!?)]+$/, "")]
    return readings.find((path) => path !== "" && existsSync(resolve(cwd, path))) ?? []
  })
  const links = [...new Set(files)].map((path) => Prompt.link(pathToFileURL(resolve(cwd, path)).href, path))
  return { ...words(line), attachments: links }
}
