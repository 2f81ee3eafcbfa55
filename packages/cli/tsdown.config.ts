import { defineConfig } from "tsdown"

export default defineConfig({
  entry: "src/bin.ts",
  platform: "node",
  fixedExtension: false,
  minify: true,
  dts: false,
  // Everything is bundled, so the package has no dependencies to install.
  deps: { onlyBundle: false },
  // Optional native helpers of `ws`, which does without them.
  define: { "process.env.WS_NO_BUFFER_UTIL": "true", "process.env.WS_NO_UTF_8_VALIDATE": "true" },
  inputOptions: { resolve: { conditionNames: ["acp-effect-source", "node", "import", "default"] } },
})
