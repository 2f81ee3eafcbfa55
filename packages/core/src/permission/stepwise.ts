/** Shows each step of a command line to rules as the requests that it amounts to. */
import { isOrdinary, type PermissionRequest, type Step } from "./model.ts"

/** The step as a command of its own. */
export const asCommand = (
  { steps: _steps, mentions: _mentions, ...request }: PermissionRequest,
  step: Step,
): PermissionRequest => ({
  ...request,
  command: step.command,
  ...(step.env && { env: { ...request.env, ...step.env } }),
  ...(step.folder && {
    cwd: step.folder.path,
    paths: [...request.paths.filter(({ path }) => path !== request.cwd), step.folder],
  }),
})

/** The step as a request to read. One that names no file reads the folder that it runs in. */
export const asRead = (
  { steps: _steps, mentions: _mentions, command: _command, env: _env, ...request }: PermissionRequest,
  { reads, searches, folder }: Step,
): PermissionRequest => {
  const named = [...reads, ...searches]
  const start = folder ?? request.paths.find(({ path }) => path === request.cwd) ?? root(request.cwd)
  const others = request.paths.filter(({ path }) => path !== request.cwd)
  return {
    ...request,
    kind: "read",
    kinds: searches.length > 0 ? ["read", "search"] : ["read"],
    // Where it starts matters only if that is no place to be.
    paths: [...named, ...others, ...(named.length === 0 || !isOrdinary(start) ? [start] : [])],
  }
}

const root = (path: string) => ({ path, named: path, relative: ".", protected: false })

/** The request with each step that may read more than it names counted as an ordinary command. */
export const withoutDoubtful = (request: PermissionRequest, doubts: (step: Step) => boolean): PermissionRequest =>
  request.steps?.some((step) => step.does === "look" && doubts(step))
    ? {
        ...request,
        steps: request.steps.map((step) => (step.does === "look" && doubts(step) ? { ...step, does: "run" } : step)),
      }
    : request
