import { defineConfig } from "tsdown"

// Built, so that Node's type stripper is not part of the memory that is measured. The libraries stay unbundled.
export default defineConfig({
  entry: {
    agent: "agent.ts",
    floor: "clients/floor.ts",
    sdk: "clients/sdk.ts",
    sdk2: "clients/sdk2.ts",
    ours: "clients/ours.ts",
    tools: "clients/tools.ts",
    witness: "clients/witness.ts",
    stage: "clients/stage.ts",
    durable: "clients/durable.ts",
  },
  deps: { neverBundle: [/^(@|effect)/] },
  fixedExtension: false,
  dts: false,
})
