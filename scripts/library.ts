import { basename } from "node:path"
import { defineConfig, type Rolldown } from "tsdown"

type Exports = Record<string, string | { readonly "acp-effect-source": string; readonly default: string }>

/** How a library is built, with an entry for each subpath of its `exports`. */
export const library = (exports: Exports, groups: Array<Rolldown.CodeSplittingGroup> = []) => {
  const entry = Object.fromEntries(
    Object.values(exports).flatMap((it) =>
      typeof it === "string" ? [] : [[basename(it.default, ".js"), it["acp-effect-source"]]],
    ),
  )
  return defineConfig([
    {
      entry,
      platform: "neutral",
      dts: false,
      // Most of the time that an import takes is spent for each file, so there are few.
      outputOptions: {
        chunkFileNames: "internal/[name]-[hash].js",
        minifyInternalExports: false,
        comments: { jsdoc: false },
        codeSplitting: { groups },
      },
    },
    {
      entry,
      platform: "neutral",
      unbundle: true,
      dts: { dtsOnly: true, compilerOptions: { stripInternal: true } },
      outputOptions: {
        entryFileNames: ({ name }) => `${Object.hasOwn(entry, name.replace(/\.d$/, "")) ? "" : "internal/"}[name].js`,
      },
      // A user's declarations can name a type only through a module that the compiler has loaded.
      footer: ({ fileName }) => ({ dts: /^[A-Z]\w+\.d\.ts$/.test(fileName ?? "") ? 'import "./index.js";' : "" }),
      publint: { level: "error" },
      attw: { profile: "esm-only", level: "error" },
    },
  ])
}
