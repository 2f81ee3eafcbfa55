import { describe, expect, it } from "@effect/vitest"
import { Sandbox, say } from "./harness.ts"
import { noTerminal, Terminal } from "./terminal.ts"

const answer = `## What **changed**

- The \`parser\` now *keeps* a [link](https://example.com/a) in a line that has to wrap
  - snake_case_name and 2 * 3 stay
1. First

> Quoted

| Name | Size | Notes |
|:--|--:|---|
| 日本語 | 5 | A note that is too long for the room that is left |
| \`a\\|b\` | 120 | Short |

a | b is no table

\`\`\`ts
/* one
   two */ const a = "<b>" // **not bold**
\`\`\`
`

const shown = async (text: string, size: number, columns: number) => {
  const box = new Sandbox()
  const chunks = Array.from({ length: Math.ceil(text.length / size) }, (_, at) =>
    say(text.slice(at * size, (at + 1) * size)),
  )
  const terminal = new Terminal(box, ["run", "--agent", box.agent(chunks), "go"], { cols: columns })
  await terminal.exit()
  return /\n\n(.*)\n\n● Done/s.exec(await terminal.text())?.[1]
}

describe.skipIf(noTerminal)("Markdown on a terminal", () => {
  it.each([3, 10_000])("is laid out to the width, in chunks of %d", async (size) => {
    expect(await shown(answer, size, 50)).toBe(`What changed

• The parser now keeps a link
  (https://example.com/a) in a line that has to
  wrap
  ◦ snake_case_name and 2 * 3 stay
1. First

│ Quoted

Name   │ Size │ Notes
───────┼──────┼──────────────────────────────────
日本語 │    5 │ A note that is too long for the
       │      │ room that is left
───────┼──────┼──────────────────────────────────
a|b    │  120 │ Short

a | b is no table

── ts ──────────────────────────────────
/* one
   two */ const a = "<b>" // **not bold**
────────────────────────────────────────`)
  })

  it("a table that is too wide becomes a list", async () => {
    const table = "| Package name | Installed version | Newest version |\n|-|-|-|\n| left-pad | 1.0.0 | 1.3.0 |"
    expect(await shown(table, 7, 26)).toBe("Package name: left-pad\nInstalled version:\n  1.0.0\nNewest version: 1.3.0")
  })
})

it("code is coloured, also a comment of several lines", async () => {
  const box = new Sandbox()
  box.env.FORCE_COLOR = "1"
  const { stdout } = await box.run([say(answer)], "--format", "pretty")
  expect(stdout).toContain('\x1b[2m   two */\x1b[22m \x1b[35mconst\x1b[39m a = \x1b[32m"<b>"\x1b[39m')
})
