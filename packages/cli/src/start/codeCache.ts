/**
 * Keeps the engine's code for the bundle as it is after a whole command. Node's own cache has only what runs while a file
 * loads, and lies in a temporary folder that an agent may write to. No sandbox lets it write to our state folder.
 */
import * as fs from "node:fs"
import { Module } from "node:module"
import { homedir } from "node:os"
import { dirname, isAbsolute, join } from "node:path"
import { Script } from "node:vm"

/** A command runs just as well without its cache. */
const attempt = <A>(work: () => A): A | undefined => {
  try {
    return work()
  } catch {
    return undefined
  }
}

const cacheFile = (name: string) => {
  const { XDG_STATE_HOME: state = "" } = process.env
  return join(isAbsolute(state) ? state : join(homedir(), ".local/state"), "acpe", "code", name)
}

const load = (file: string, stamp: Buffer) => {
  const kept = fs.statSync(file).uid === process.getuid?.() ? fs.readFileSync(file) : undefined
  return kept?.subarray(0, stamp.length).equals(stamp) ? kept.subarray(stamp.length) : undefined
}

const save = (file: string, stamp: Buffer, script: Script) => {
  // This fails until there is a state folder, which is not made for a cache alone.
  if (!fs.existsSync(dirname(file))) fs.mkdirSync(dirname(file), { mode: 0o700 })
  const draft = `${file}.${process.pid}`
  try {
    fs.writeFileSync(draft, Buffer.concat([stamp, script.createCachedData()]), { mode: 0o600, flush: true })
    fs.renameSync(draft, file)
  } finally {
    fs.rmSync(draft, { force: true })
  }
}

/** Runs a CommonJS file. The first command of this name that succeeds leaves its code for the next. */
export const runCached = (filename: string, name: string): void => {
  // The engine checks its own version, but of the source only the length.
  const { ino, ctimeMs } = fs.statSync(filename)
  const stamp = Buffer.from(`${ino} ${ctimeMs}`.padEnd(64))
  const cachedData = attempt(() => load(cacheFile(name), stamp))
  const source = `(function(exports,require,module){${fs.readFileSync(filename, "utf8")}\n})`
  const script = new Script(source, { filename, cachedData })
  if (script.cachedDataRejected !== false)
    process.once("exit", (code) => code === 0 && attempt(() => save(cacheFile(name), stamp, script)))
  // The other chunks ask for this one.
  const module = (require.cache[filename] = Object.assign(new Module(filename), { filename, loaded: true }))
  script.runInThisContext()(module.exports, require, module)
}
