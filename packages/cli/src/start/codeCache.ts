/**
 * Keeps the engine's code for the bundle as it is after a whole command. Node's own cache has only what runs while a file
 * loads, and lies in a temporary folder that an agent may write to. No sandbox lets it write to our state folder.
 */
import * as fs from "node:fs"
import { Module } from "node:module"
import { homedir } from "node:os"
import { dirname, isAbsolute, join } from "node:path"
import { Script } from "node:vm"
import { crc32 } from "node:zlib"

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

const headLength = 64

/** The engine checks its own version, but of the source only the length, and of the code nothing. */
const headOf = ({ ino, ctimeMs }: fs.Stats, code: Buffer) =>
  Buffer.from(`${ino} ${ctimeMs} ${crc32(code)}`.padEnd(headLength))

const load = (file: string, source: fs.Stats) => {
  if (fs.statSync(file).uid !== process.getuid?.()) return undefined
  const kept = fs.readFileSync(file)
  const code = kept.subarray(headLength)
  return kept.subarray(0, headLength).equals(headOf(source, code)) ? code : undefined
}

const save = (file: string, source: fs.Stats, script: Script) => {
  // This fails until there is a state folder, which is not made for a cache alone.
  if (!fs.existsSync(dirname(file))) fs.mkdirSync(dirname(file), { mode: 0o700 })
  const code = script.createCachedData()
  const draft = `${file}.${process.pid}`
  try {
    fs.writeFileSync(draft, Buffer.concat([headOf(source, code), code]), { mode: 0o600 })
    fs.renameSync(draft, file)
  } finally {
    fs.rmSync(draft, { force: true })
  }
}

/** Runs a CommonJS file. The first command of this name that succeeds leaves its code for the next. */
export const runCached = (filename: string, name: string): void => {
  const source = fs.statSync(filename)
  const cachedData = attempt(() => load(cacheFile(name), source))
  const text = `(function(exports,require,module){${fs.readFileSync(filename, "utf8")}\n})`
  const script = new Script(text, { filename, cachedData })
  if (script.cachedDataRejected !== false)
    process.once("exit", (code) => code === 0 && attempt(() => save(cacheFile(name), source, script)))
  // The other chunks ask for this one.
  const module = (require.cache[filename] = Object.assign(new Module(filename), { filename, loaded: true }))
  script.runInThisContext()(module.exports, require, module)
}
