/** The manual's pages, and the code in them. */
import { globSync, readFileSync } from "node:fs"
import { join } from "node:path"

export const root = join(import.meta.dirname, "..")

export const pages = globSync(["*.md", "docs/*.md", "packages/*/README.md", "examples/*.md"], { cwd: root }).map(
  (path) => {
    const text = readFileSync(join(root, path), "utf8")
    const anchors: Array<string> = []
    const blocks: Array<{ name: string; language: string; code: string; line: number }> = []
    for (const { 1: heading, 2: language = "", 3: code = "", index } of text.matchAll(
      /^#+ (.*)|^```(\w*)\n([^]*?)^```/gm,
    ))
      if (heading)
        anchors.push(
          heading
            .toLowerCase()
            .replace(/[^\w -]/g, "")
            .replaceAll(" ", "-"),
        )
      else
        blocks.push({
          name: `${path}#${anchors.at(-1)}`,
          language,
          code,
          line: text.slice(0, index).split("\n").length,
        })
    return { path, text, anchors, blocks }
  },
)
