/**
 * A turn in the shape that real agents send: four messages of twenty chunks, and between them a read, an edit and a
 * command. Each call is announced empty and filled in by updates, and the last two ask for permission.
 */
export type Version = 1 | 2

/** An update, or the params of a permission request. */
export type Step = { readonly update: object } | { readonly asks: object }

/** Stands in every id for the number of the turn. */
export const mark = "@TURN@"

const words = "I will look at the list first, then change its second line, and run a command to see that it works."
const [before, after] = ["one\ntwo\nthree\n", "one\n2\nthree\n"]
export const workspaceFile = { name: "list.txt", text: before }

const options = [
  { optionId: "once", name: "Allow", kind: "allow_once" },
  { optionId: "always", name: "Allow for the rest of this session", kind: "allow_always" },
  { optionId: "no", name: "Reject", kind: "reject_once" },
]

const text = (text: string) => ({ type: "text", text })
const shown = (output: string) => [{ type: "content", content: text(`\`\`\`\n${output}\n\`\`\``) }]

export const state = (state: string, more?: object): Step => ({
  update: { sessionUpdate: "state_update", state, background: [], ...more },
})

export const turn = (version: Version, cwd: string): ReadonlyArray<Step> => {
  const path = `${cwd}/${workspaceFile.name}`
  const message = (n: number) =>
    words
      .split(/(?<= )/)
      .slice(0, 20)
      .map((word) => ({
        update: {
          sessionUpdate: "agent_message_chunk",
          content: text(word),
          messageId: `${mark}-message-0123456789-${n}`,
        },
      }))

  const call = (name: string, kind: string, facts: object, response: object, result: object, asks: boolean) => {
    const toolCallId = `${mark}-call-0123456789-${name}`
    const meta = (more?: object) => (version === 1 ? { _meta: { agent: { toolName: name, ...more } } } : {})
    const change = (fields: object, sessionUpdate = "tool_call_update") => ({
      update: { ...meta(), toolCallId, sessionUpdate, ...fields },
    })
    const empty = { name, rawInput: {}, status: "pending", title: name, kind, content: [], locations: [] }
    const toolCall = { toolCallId, name, kind, ...facts }
    const question: ReadonlyArray<Step> =
      version === 1
        ? [{ asks: { toolCall: { ...toolCall, status: "pending" }, options } }]
        : [
            state("requires_action"),
            { asks: { title: name, subject: { type: "tool_call", toolCall }, options } },
            state("running"),
          ]
    return [
      change(empty, version === 1 ? "tool_call" : "tool_call_update"),
      change(facts),
      ...(asks ? question : []),
      change(version === 1 ? meta({ response }) : { status: "in_progress" }),
      change({ status: "completed", ...result }),
    ]
  }

  const patch = `--- ${path}\n+++ ${path}\n@@ -1,3 +1,3 @@\n one\n-two\n+2\n three\n`
  const diff =
    version === 1
      ? { type: "diff", path, oldText: "two", newText: "2" }
      : { type: "diff", changes: [{ operation: "modify", path }], patch: { format: "git_patch", text: patch } }
  const command = "touch done.txt && echo finished"
  const usage = (more?: object) => ({ update: { sessionUpdate: "usage_update", used: 1500, size: 200_000, ...more } })
  return [
    usage(),
    ...message(1),
    ...call(
      "Read",
      "read",
      { rawInput: { file_path: path }, title: "Read the list", locations: [{ path, line: 1 }] },
      { file: { path, content: before, lines: 3, from: 1 } },
      { rawOutput: before, content: shown(before) },
      false,
    ),
    ...message(2),
    ...call(
      "Edit",
      "edit",
      {
        rawInput: { file_path: path, old_string: "two", new_string: "2", replace_all: false },
        title: "Edit the list",
        content: [diff],
        locations: [{ path }],
      },
      { path, before, after, hunks: [{ from: 1, lines: patch.split("\n").slice(3) }] },
      { rawOutput: `The edit of ${path} was made, and the file need not be read again to see it.` },
      true,
    ),
    ...message(3),
    ...call(
      "Shell",
      "execute",
      { rawInput: { command, description: "Leave a mark" }, title: command, content: shown("Leave a mark") },
      { stdout: "finished", stderr: "", interrupted: false },
      { rawOutput: "finished", content: shown("finished") },
      true,
    ),
    ...message(4),
    usage({ cost: { amount: 0.01, currency: "USD" } }),
    { update: { sessionUpdate: "session_info_update", title: "Change the list", updatedAt: "2026-01-01T00:00:00Z" } },
  ]
}

/** A turn's first update and its two questions. */
export const questions = (version: Version, cwd: string): ReadonlyArray<Step> =>
  turn(version, cwd).filter((step, at) => at === 0 || "asks" in step)

export const updatesInTurn = (version: Version): number => turn(version, "").filter((step) => "update" in step).length
