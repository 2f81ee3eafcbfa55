packages:
  - packages/*
  - examples
  - bench
# The testkit is built on core, and core's tests use the testkit.
ignoreWorkspaceCycles: true
allowBuilds:
  node: true
permissions:
  tsdown:
    skills: false
