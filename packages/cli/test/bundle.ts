import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { build } from "tsdown"
import type { TestProject } from "vitest/node"

declare module "vitest" {
  interface ProvidedContext {
    /** Holds the bundle, in `dist`, and every test's sandbox. */
    readonly scratch: string
  }
}

/** Builds the CLI once for the whole run, so that the tests meet what users install. */
export default async function setup(project: TestProject) {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "acpe-test-")))
  writeFileSync(join(scratch, "package.json"), '{"type":"module"}')
  await build({
    cwd: join(import.meta.dirname, ".."),
    outDir: join(scratch, "dist"),
    clean: false,
    publint: false,
    logLevel: "error",
  })
  project.provide("scratch", scratch)
  return () => rmSync(scratch, { recursive: true, force: true })
}
