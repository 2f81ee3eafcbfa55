import { type Policy, SessionState } from "@acp-effect/core"
import { joined, type Message } from "../conversation/prompt.ts"
import { ChatInput } from "../terminal/ChatInput.ts"
import type { Screen } from "../terminal/Screen.ts"
import type { Stopper } from "../Stop.ts"
import { oneLine } from "../text.ts"
import { pathSuggester } from "./mentions.ts"
import { commandSuggestions } from "./slash.ts"

/** What the chat is doing, and so what Escape and Ctrl-C mean. */
export type Activity =
  | { readonly _tag: "Starting" | "Idle" }
  | { readonly _tag: "Working" | "Command"; readonly cancel: () => void }

/** The user's side of a chat. It outlasts a restart of the agent. */
export class Desk {
  readonly input: ChatInput
  activity: Activity = { _tag: "Starting" }
  session: { readonly mode?: Policy.Mode; readonly state: () => SessionState.SessionState } = {
    state: SessionState.make,
  }
  /** For the next prompt. */
  private attached: Message
  private pressedCtrlC = false

  constructor(screen: Screen, stop: Stopper, cwd: string, history: ReadonlyArray<string>, attached: Message) {
    const paths = pathSuggester(cwd)
    this.attached = attached
    this.input = new ChatInput(screen, {
      history,
      suggest: (line) => [...commandSuggestions(this.session.state(), line), ...paths(line)],
      footer: () => this.footer(),
      onKey: () => (this.pressedCtrlC = false),
      onEscape: () => this.cancel(),
    })
    stop.interceptInterrupt = () => {
      if (this.pressedCtrlC) stop.insist()
      if (this.pressedCtrlC || this.activity._tag === "Starting") return false
      this.pressedCtrlC = true
      if (this.activity._tag === "Idle") this.input.reset()
      else this.cancel()
      return true
    }
  }

  attach(message: Message): void {
    this.attached = joined(this.attached, message)
  }

  withAttachments(message: Message): Message {
    const whole = joined(message, this.attached)
    this.attached = joined()
    return whole
  }

  private cancel(): void {
    if (!("cancel" in this.activity)) return
    this.input.takeBack()
    this.activity.cancel()
  }

  private footer(): string {
    if (this.pressedCtrlC) return "Press Ctrl-C again to leave"
    const { files } = this.attached
    const model = this.session.state().options.find(({ category }) => category === "model")?.value
    const facts = [
      model !== "default" && model,
      this.session.mode && `${this.session.mode} mode`,
      files.length > 0 && `${files.length} attached`,
      { Working: "Esc interrupts", Command: "", Starting: "", Idle: "/help" }[this.activity._tag],
    ]
    return oneLine(facts.filter(Boolean).join(" · "))
  }
}
