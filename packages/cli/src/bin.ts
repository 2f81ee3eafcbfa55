#!/usr/bin/env node
// This file must load on any Node, to say which one the rest needs.
import module from "node:module"

const [major = 0, minor = 0] = process.versions.node.split(".").map(Number)

if (major < 22 || (major === 22 && minor < 19)) {
  console.error(`acpe needs Node 22.19 or later, and this is Node ${process.versions.node}`)
  process.exitCode = 2
} else {
  module.enableCompileCache()
  void import("./main.ts")
}
