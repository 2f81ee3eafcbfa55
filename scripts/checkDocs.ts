/** Compiles every TypeScript block of the manual, each as a module of its own, and checks its links. */
import { spawnSync } from "node:child_process"
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { pages } from "./manual.ts"

// Under examples/, where the workspace's packages resolve as they do for a user.
const folder = "examples/.docs"
rmSync(folder, { recursive: true, force: true })
mkdirSync(folder)

const broken: Array<string> = []
let blocks = 0
for (const page of pages) {
  for (const { code, line } of page.blocks.filter(({ language }) => language === "ts"))
    // Padded, so that an error's line is the page's.
    writeFileSync(join(folder, `${page.path.replaceAll("/", "-")}.${++blocks}.ts`), "\n".repeat(line) + code)
  for (const [, link, target, anchor] of page.text.matchAll(/\]\((?!\w+:)(([^)#]*)(?:#([^)]*))?)\)/g)) {
    const file = target ? join(dirname(page.path), target) : page.path
    const exists = anchor ? pages.find(({ path }) => path === file)?.anchors.includes(anchor) : existsSync(file)
    if (!exists) broken.push(`${page.path} links to ${link}, which does not exist`)
  }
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
