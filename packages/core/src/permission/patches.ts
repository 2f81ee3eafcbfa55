/** The files that the text of a patch acts on. */
import type { Kind } from "./model.ts"

export interface Effects {
  readonly paths: ReadonlyArray<string>
  readonly kinds: ReadonlyArray<Kind>
}

export const isEnvelope = (text: string): boolean => /^[ \t]*\*\*\* Begin Patch/m.test(text)

/** The `*** Begin Patch` format, whose paths are the ones that get opened. */
export const inEnvelope = (text: string): Effects => {
  const headers = [...text.matchAll(/^[ \t]*\*\*\* (Add File|Update File|Delete File|Move to):(.*)$/gm)]
  return {
    paths: headers.map(([, , path = ""]) => path.trim()),
    kinds: headers.map(([, verb]) => (verb === "Delete File" ? "delete" : verb === "Move to" ? "move" : "edit")),
  }
}

const escapes: Readonly<Record<string, string>> = { t: "\t", n: "\n", r: "\r" }

/** Git quotes an unusual name, and writes its bytes in octal. */
const nameIn = (field: string) => {
  const [, quoted] = /^"(.*)"/.exec(field) ?? []
  if (quoted === undefined) return field.replace(/\t.*/, "").trimEnd()
  return quoted.replace(/(?:\\[0-7]{3})+|\\(.)/g, (bytes, char: string | undefined) =>
    char === undefined
      ? new TextDecoder().decode(Uint8Array.from(bytes.split("\\").slice(1), (octal) => parseInt(octal, 8)))
      : (escapes[char] ?? char),
  )
}

/** A unified diff. Its headers often shorten the `named` paths, and then name no other file. */
export const inUnified = (text: string, named: ReadonlyArray<string>): Effects => {
  const pairs = [...text.matchAll(/^--- (.+)\r?\n\+\+\+ (.+)\r?\n@@/gm)].map((match) => match.slice(1).map(nameIn))
  const renames = [...text.matchAll(/^(rename|copy) (?:from|to) (.+)$/gm)]
  // Git gives an empty or a binary file no other header.
  const bare = [...text.matchAll(/^diff --git a\/(.+) b\/\1\r?$/gm)].map(([, name = ""]) => name)
  const names = [
    ...pairs.flatMap(([from = "", to = ""]) =>
      /^(a\/|\/dev\/null$)/.test(from) && /^(b\/|\/dev\/null$)/.test(to)
        ? [from.replace(/^a\//, ""), to.replace(/^b\//, "")]
        : [from, to],
    ),
    ...renames.map(([, , name = ""]) => nameIn(name)),
    ...bare,
  ].filter((name) => name !== "/dev/null")

  const slashed = (path: string) => `/${path.replaceAll("\\", "/").replace(/^\.?\//, "")}`
  const unclaimed = Map.groupBy(named.map(slashed), (path) => path.slice(path.lastIndexOf("/")))
  const isAnother = (name: string) => {
    const ending = slashed(name)
    const candidates = unclaimed.get(ending.slice(ending.lastIndexOf("/"))) ?? []
    const index = candidates.findIndex((path) => path.endsWith(ending))
    return index === -1 || candidates.splice(index, 1).length === 0
  }
  const deletes = /^deleted file mode /m.test(text) || pairs.some(([, to]) => to === "/dev/null")
  return {
    paths: [...new Set(names)].sort((a, b) => b.length - a.length).filter(isAnother),
    kinds: [
      ...(deletes ? ["delete" as const] : []),
      ...(renames.some(([, verb]) => verb === "rename") ? ["move" as const] : []),
    ],
  }
}
