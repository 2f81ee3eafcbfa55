/** Linux's sandbox: a plan as mounts, by bubblewrap 0.8 or later. */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Option from "effect/Option"
import * as ChildProcess from "effect/process/ChildProcess"
import * as Stream from "effect/Stream"
import { findExecutable } from "../../transport/findExecutable.ts"
import { sleepReal } from "../../transport/realTime.ts"
import { type Backend, type Launch, SandboxUnavailable } from "./model.ts"
import { type Access, isWithin, moved, parentOf, type Plan, regionAt, type StandIn } from "./plan.ts"

// Root keeps what ordinary work needs, and loses what could undo a mount or get behind one. An agent's own sandbox needs SETFCAP.
const overFiles = ["CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "SETFCAP"]
const overOthers = ["KILL", "SETUID", "SETGID", "NET_BIND_SERVICE", "NET_RAW", "AUDIT_WRITE"]

const asRoot = ({ strict }: Plan) => {
  const kept = [...overFiles, ...(strict ? [] : overOthers)].flatMap((name) => ["--cap-add", `CAP_${name}`])
  return ["--ro-bind", "/proc/sys", "/proc/sys", "--cap-drop", "ALL", ...kept]
}

/**
 * The ways to set the agent apart, the best first. `/proc` leads into what other processes see, so it takes a user
 * namespace or one for processes. In the former, root has no rights over the files of other users.
 */
const separations = (plan: Plan, isRoot: boolean) => {
  const ownProcesses = ["--unshare-pid", "--proc", "/proc"]
  const strict = plan.strict ? [...ownProcesses, "--unshare-ipc"] : []
  if (!isRoot) return [["--unshare-user-try", ...strict]]
  return [plan.strict ? strict : ownProcesses, ["--unshare-user", ...strict]].map((it) => it.concat(asRoot(plan)))
}

// Its home is read-only, and `TMPDIR` may be too.
const strictVariables = { TMPDIR: "/tmp", npm_config_cache: "/tmp/npm" }

const maxStandIns = 8

/** Some of the files in a folder. */
const sampleOf = Effect.fnUntraced(function* (folder: string) {
  const fs = yield* FileSystem.FileSystem
  const [folders, files] = [[folder], [] as Array<string>]
  for (const [visited, at] of folders.entries()) {
    if (files.length >= maxStandIns || visited >= 8 * maxStandIns) break
    for (const { name, type } of yield* Effect.orElseSucceed(fs.readDirectoryEntries(at), () => []))
      (type === "Directory" ? folders : files).push(`${at}/${name}`)
  }
  return files.slice(0, maxStandIns)
})

// A device on a mount without devices cannot be opened, even by root.
const closedFile = (path: string) => ["--ro-bind", "/dev/null", path]

/** Where the content of a region comes from. */
const sourceOf = ({ standIn }: Plan, path: string) => {
  const layers = standIn ? [...standIn.overlays, { path: standIn.root, source: standIn.source }] : []
  const layer = layers.find((it) => isWithin(it.path, path))
  return layer ? moved(path, layer.path, layer.source) : path
}

const layersOver = ({ overlays }: StandIn, access: Access) =>
  overlays.flatMap(({ path, source, upper, work }) =>
    access === "write" ? ["--overlay-src", source, "--overlay", upper, work, path] : ["--ro-bind", source, path],
  )

/** The arguments for each region, outermost first, and then those that must come last. */
const mountsOf = Effect.fnUntraced(function* (plan: Plan, isRoot: boolean) {
  const fs = yield* FileSystem.FileSystem
  const mounts: Array<ReadonlyArray<string>> = []
  const sealing: Array<string> = []
  for (const { path, access } of plan.regions) {
    if (access === "write") mounts.push([plan.strict ? "--bind" : "--dev-bind", sourceOf(plan, path), path])
    else if (access === "read") mounts.push(["--ro-bind", sourceOf(plan, path), path])
    else if (access === "private") mounts.push(["--tmpfs", path])
    else if (!(yield* Effect.isSuccess(Effect.filterOrFail(fs.stat(path), ({ type }) => type === "Directory"))))
      mounts.push(closedFile(path))
    else {
      const leadsOn = plan.regions.some((inner) => inner.path !== path && isWithin(path, inner.path))
      // Root can enter any folder. If it found this one empty, `git commit -a` would record its files as deleted.
      const standIns =
        isRoot && !leadsOn && regionAt(plan, parentOf(path)).access === "write" ? yield* sampleOf(path) : []
      mounts.push(["--perms", leadsOn ? "0111" : "0000", "--tmpfs", path, ...standIns.flatMap(closedFile)])
      sealing.push("--remount-ro", path)
    }
    if (path === "/")
      mounts.push(plan.strict ? ["--dev", "/dev"] : ["--dev-bind", "/dev", "/dev", "--bind", "/proc", "/proc"])
    if (path === plan.standIn?.root) mounts.push(layersOver(plan.standIn, access))
  }
  for (const { source, path } of plan.standIn?.shown ?? []) mounts.push(["--ro-bind", source, path])
  return { mounts, sealing }
})

const remedyFor = (said: string) =>
  /uid map|gid map|setgroups/.test(said)
    ? "Where AppArmor restricts user namespaces, as on Ubuntu 24.04, install apparmor-profiles and run `sudo apparmor_parser -r /usr/share/apparmor/extra-profiles/bwrap-userns-restrict`."
    : /namespace|Operation not permitted|make \/ slave/.test(said)
      ? "Allow user namespaces: see the sysctl user.max_user_namespaces, or in a container its seccomp and AppArmor profiles."
      : "It must be version 0.8 or later."

const attempt = Effect.fnUntraced(
  function* (program: string, args: ReadonlyArray<string>) {
    // In a group of its own it would be awaited until the system had reaped its helper, which can take a second.
    const options = { cwd: "/", stdin: "ignore", stdout: "ignore", killSignal: "SIGKILL", detached: false } as const
    const child = yield* ChildProcess.make(program, [...args, "--", program, "--version"], options)
    const said = (yield* Stream.mkString(Stream.decodeText(child.stderr))).trim()
    const code = yield* child.exitCode
    return code === 0 ? undefined : said.split("\n", 1)[0] || `exit code ${code}`
  },
  Effect.scoped,
  Effect.catch(({ message }) => Effect.succeed(message)),
  Effect.raceFirst(Effect.as(sleepReal("20 seconds"), "no answer in 20 seconds")),
)

/** Mounts take time that grows with the square of their number, so a trial stops at these. */
const maxTried = 64

// The agent stays in our child's process group, so TERM reaches it and it has its grace. `--new-session` and
// `--die-with-parent` would each take that away; the child has no terminal, and the guard ends it with us.
export const bubblewrap: Backend = {
  name: "bubblewrap",
  prepare: Effect.fnUntraced(function* (plan) {
    const fs = yield* FileSystem.FileSystem
    const self = yield* Effect.mapError(
      fs.stat("/proc/self/ns"),
      () => new SandboxUnavailable({ message: "There is a sandbox only on Linux." }),
    )
    const program = yield* findExecutable("bwrap")
    if (program === undefined)
      return yield* new SandboxUnavailable({
        message:
          "The bwrap program is not on PATH. Install the bubblewrap package, as with `sudo apt install bubblewrap`.",
      })
    const isRoot = Option.contains(self.uid, 0)
    const { mounts, sealing } = yield* mountsOf(plan, isRoot)
    let said: string | undefined
    for (const rights of separations(plan, isRoot)) {
      said = yield* attempt(program, [...mounts.slice(0, maxTried).flat(), ...rights])
      if (said !== undefined) continue
      return ({ command, args, env }: Launch) => {
        const variables = Object.entries({ ...(plan.strict && strictVariables), ...env })
        const setting = variables.flatMap(([name, value]) => ["--setenv", name, value])
        return { command: program, args: [...mounts.flat(), ...sealing, ...rights, ...setting, "--", command, ...args] }
      }
    }
    return yield* new SandboxUnavailable({
      message: `bubblewrap does not work here (${said}). ${remedyFor(said ?? "")}`,
    })
  }),
}
