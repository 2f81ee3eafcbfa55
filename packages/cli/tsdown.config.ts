import { globSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { defineConfig, type Rolldown } from "tsdown"

/** The bundle holds other projects' code, so it carries their licences. */
const licences: Rolldown.Plugin = {
  name: "licences",
  generateBundle(_, bundle) {
    const modules = Object.values(bundle).flatMap((file) => (file.type === "chunk" ? file.moduleIds : []))
    const folders = new Set(modules.flatMap((id) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(id) ?? []))
    const notices = [...folders].sort().map((folder) => {
      const [file] = globSync("{LICENSE,license}*", { cwd: folder })
      if (file === undefined) throw new Error(`${folder} has no licence file`)
      return `# ${folder.split("node_modules/").at(-1)}\n\n${readFileSync(join(folder, file), "utf8")}`
    })
    this.emitFile({ type: "asset", fileName: "THIRD-PARTY-LICENSES.txt", source: notices.join("\n") })
  },
}

const commonJs: Rolldown.Plugin = {
  name: "commonJs",
  generateBundle() {
    this.emitFile({ type: "asset", fileName: "package.json", source: '{ "type": "commonjs" }\n' })
  },
}

export default defineConfig({
  entry: { bin: "src/start/built.ts", main: "src/main.ts" },
  platform: "node",
  // Only a script's code can be cached after it has run, and an `import` loads every lazy part of a built-in.
  format: "cjs",
  outExtensions: () => ({ js: ".js" }),
  minify: true,
  dts: false,
  plugins: [licences, commonJs],
  publint: { level: "error" },
  // Everything is bundled, so the package has no dependencies to install.
  deps: { onlyBundle: false },
  // Optional native helpers of `ws`, which does without them.
  define: { "process.env.WS_NO_BUFFER_UTIL": "true", "process.env.WS_NO_UTF_8_VALIDATE": "true", "import.meta": "{}" },
  checks: { legacyCjs: false },
  outputOptions: { strict: true },
  inputOptions: {
    preserveEntrySignatures: "allow-extension",
    resolve: { conditionNames: ["acp-effect-source", "node", "import", "default"] },
  },
})
