import { defineConfig } from "vitest/config"

const cli = "packages/cli/test/**/*.test.ts"

export default defineConfig({
  ssr: { resolve: { conditions: ["acp-effect-source", "node", "import"] } },
  test: {
    testTimeout: 60_000,
    projects: [
      {
        extends: true,
        test: { name: "libraries", include: ["packages/*/test/**/*.test.ts", "examples/*.test.ts"], exclude: [cli] },
      },
      {
        extends: true,
        test: {
          name: "cli",
          include: [cli],
          globalSetup: "packages/cli/test/bundle.ts",
          // These tests mostly wait for processes, so more of them run at once, after the others.
          maxWorkers: 3,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
})
