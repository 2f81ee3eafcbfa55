/** Compiles every TypeScript block of the manual, each as a module of its own, and checks its links to files. */
import { spawnSync } from "node:child_process"
import { existsSync, globSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"

// Under examples/, where the workspace's packages resolve as they do for a user.
const folder = "examples/.docs"
rmSync(folder, { recursive: true, force: true })
mkdirSync(folder)

const broken: Array<string> = []
let blocks = 0
for (const page of globSync(["*.md", "docs/*.md", "packages/*/README.md", "examples/*.md"])) {
  const text = readFileSync(page, "utf8")
  for (const { 1: code = "", index } of text.matchAll(/^```ts\n(.*?)^```/gms)) {
    // Padded, so that an error's line is the page's.
    const padding = "\n".repeat(text.slice(0, index).split("\n").length)
    writeFileSync(join(folder, `${page.replaceAll("/", "-")}.${++blocks}.ts`), padding + code)
  }
  for (const [, target = ""] of text.matchAll(/\]\((?!\w+:)([^)#]+)[^)]*\)/g))
    if (!existsSync(join(dirname(page), target))) broken.push(`${page} links to ${target}, which does not exist`)
}

const compilerOptions = { noUnusedLocals: false, noUnusedParameters: false }
writeFileSync(
  join(folder, "tsconfig.json"),
  JSON.stringify({ extends: "../../tsconfig.base.json", compilerOptions, include: ["*.ts"] }),
)
const { status } = spawnSync("tsc", ["-p", folder], { stdio: "inherit" })
rmSync(folder, { recursive: true })

for (const problem of broken) console.error(problem)
if (status === 0 && broken.length === 0) console.log(`${blocks} code blocks in the manual compile`)
else process.exitCode = 1
