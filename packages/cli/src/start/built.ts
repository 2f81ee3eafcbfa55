#!/usr/bin/env node
// This file must load on any Node, to say which one the rest needs.
import { join } from "node:path"
import { runCached } from "./codeCache.ts"

const [major = 0, minor = 0] = process.versions.node.split(".").map(Number)

if (major < 22 || (major === 22 && minor < 19)) {
  console.error(`acpe needs Node 22.19 or later, and this is Node ${process.versions.node}`)
  process.exitCode = 2
} else runCached(join(__dirname, "main.js"), process.argv[2] === "run" ? "run" : "other")
