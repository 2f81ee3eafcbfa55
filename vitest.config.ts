import { defineConfig } from "vitest/config"

export default defineConfig({
  ssr: { resolve: { conditions: ["acp-effect-source", "node", "import"] } },
  test: { include: ["packages/*/test/**/*.test.ts", "examples/**/*.test.ts"], testTimeout: 60_000 },
})
