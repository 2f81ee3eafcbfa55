import { defineConfig } from "tsdown"

export default defineConfig({
  entry: "src/index.ts",
  platform: "neutral",
  unbundle: true,
  dts: true,
  publint: { level: "error" },
  attw: { profile: "esm-only", level: "error" },
})
