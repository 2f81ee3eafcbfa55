#!/usr/bin/env node
// Runs the source. The build starts at `start/built.ts`.
import module from "node:module"

module.enableCompileCache()
await import("./main.ts")
