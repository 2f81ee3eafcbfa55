import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import { at, type Fields, isPlain, mapStrings, matches } from "../json.ts"
import * as Sim from "../Sim.ts"
import { Flag, List, Literals, maybe, Struct, Text, Union } from "./shorthand.ts"

/** One step as a file has it: an object with a single key, its verb. */
export type Steps = ReadonlyArray<Fields>

/** What the last step that yields something gave, for `{{result}}`. */
interface Memory {
  result: string
}

type Play = (steps: Steps | undefined) => Sim.Step<void, unknown>

interface Verb {
  readonly schema: Schema.Decoder<unknown>
  readonly run: (args: never, play: Play, memory: Memory) => Sim.Step<unknown, unknown>
}

const verb = <S extends Schema.Decoder<unknown>>(
  schema: S,
  run: (args: S["Type"], play: Play, memory: Memory) => Sim.Step<unknown, unknown>,
): Verb => ({ schema, run })

// The keys that hold steps, whose placeholders are filled only when their turn comes.
const nested = new Set(["steps", "else", "allowed", "rejected"])

const fill = (args: unknown, turn: Sim.Turn, { result }: Memory): unknown => {
  const values = { ...turn, prompt: turn.text, result }
  const change = (text: string) =>
    text.replace(/\{\{([\w.-]+)\}\}/g, (placeholder, path: string) => {
      const value = at(values, path)
      return value === undefined
        ? placeholder
        : typeof value === "string" && path !== "id"
          ? value
          : JSON.stringify(value)
    })
  return isPlain(args)
    ? Object.fromEntries(
        Object.entries(args).map(([key, arg]) => [key, nested.has(key) ? arg : mapStrings(arg, change)]),
      )
    : mapStrings(args, change)
}

const show = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value))

const branch =
  (args: { readonly allowed?: Steps; readonly rejected?: Steps }, play: Play, memory: Memory) => (verdict: Sim.Ran) => {
    memory.result = verdict.output ?? verdict.kind
    return play(verdict.allowed ? args.allowed : args.rejected)
  }

const remember = (memory: Memory, step: Sim.Step<unknown, { readonly code: number }>) =>
  Effect.map(Effect.result(step), (result) => {
    memory.result = Result.isSuccess(result) ? show(result.success ?? "") : `error ${result.failure.code}`
  })

/** The schema of a list of steps, and the way to play one. Built on demand, to keep loading light. */
export const makeVerbs = () => {
  const steps = List(Schema.suspend((): Schema.Decoder<Fields> => step))
  const Count = Schema.Int.check(Schema.isGreaterThanOrEqualTo(0))
  const Time = Union([Count, Schema.DurationFromString])
  const Yes = Schema.Literal(true)
  const Json = Schema.Record(Text, Schema.Unknown)
  const Id = Union([Text, Schema.Finite, Schema.Null])
  const Kind = Literals(["allow_once", "allow_always", "reject_once", "reject_always"])
  const Options = List(Union([Kind, Struct({ optionId: Text, name: Text, kind: Kind })]))
  const ask = maybe(Union([Flag, Options]))
  const branches = { allowed: maybe(steps), rejected: maybe(steps) }
  const Speech = Union([Text, Struct({ text: Text, messageId: Text })])
  const Failure = Struct({ message: Text, code: maybe(Schema.Int), data: maybe(Schema.Unknown) })
  const tool = {
    title: Text,
    id: maybe(Text),
    kind: maybe(Text),
    paths: maybe(List(Text)),
    input: maybe(Schema.Unknown),
    output: maybe(Text),
    ask,
    cancellable: maybe(Flag),
    steps: maybe(steps),
  }
  const planEntry = Struct({
    content: Text,
    status: maybe(Literals(["pending", "in_progress", "completed"])),
    priority: maybe(Literals(["high", "medium", "low"])),
  })
  const speak = (step: typeof Sim.say) =>
    verb(Speech, (speech) => (typeof speech === "string" ? step(speech) : step(speech.text, speech)))

  const verbs: Readonly<Record<string, Verb>> = {
    say: speak(Sim.say),
    think: speak(Sim.think),
    endMessage: verb(Yes, () => Sim.endMessage),
    flood: verb(Count, (count) => Sim.flood(count)),
    plan: verb(List(Union([Text, planEntry])), (entries) => Sim.plan(entries)),
    usage: verb(
      Struct({ used: Count, size: Count, cost: maybe(Struct({ amount: Schema.Finite, currency: Text })) }),
      (amounts) => Sim.usage(amounts),
    ),
    tokens: verb(Struct({ input: Count, output: Count }), Sim.tokens),
    callTool: verb(Struct({ name: Text, input: maybe(Json), ask, ...branches }), (args, play, memory) =>
      Effect.flatMap(Sim.callTool(args.name, args.input, args), branch(args, play, memory)),
    ),
    configure: verb(Struct({ id: Text, value: Union([Text, Flag]) }), ({ id, value }) => Sim.configure(id, value)),
    tool: verb(Struct({ ...tool, ...branches }), (args, play, memory) =>
      Effect.flatMap(Sim.tool(args, play(args.steps)), branch(args, play, memory)),
    ),
    background: verb(Struct(tool), (args, play) => Sim.background(args, play(args.steps))),
    subagent: verb(Struct({ title: Text, steps }), (args, play) => Sim.subagent(args.title, play(args.steps))),
    edit: verb(Struct({ path: Text, text: Text, title: maybe(Text), ask, ...branches }), (args, play, memory) =>
      Effect.flatMap(Sim.edit(args.path, args.text, args), branch(args, play, memory)),
    ),
    run: verb(
      Struct({ command: Text, output: maybe(Text), exitCode: maybe(Count), ask, steps: maybe(steps), ...branches }),
      (args, play, memory) =>
        Effect.flatMap(Sim.run(args.command, { ...args, during: play(args.steps) }), branch(args, play, memory)),
    ),
    ask: verb(
      Struct({ title: maybe(Text), toolCall: maybe(Json), command: maybe(Text), options: maybe(Options), ...branches }),
      (args, play, memory) => Effect.flatMap(Sim.ask(args), branch(args, play, memory)),
    ),
    elicit: verb(
      Union([
        Struct({ message: Text, fields: Schema.Record(Text, Json), required: maybe(List(Text)), ...branches }),
        Struct({ message: Text, url: Text, ...branches }),
      ]),
      (args, play, memory) =>
        Effect.flatMap(Sim.elicit(args), ({ action, content }) => {
          memory.result = show(content ?? action)
          return play(action === "accept" ? args.allowed : args.rejected)
        }),
    ),
    readFile: verb(Text, (path, _, memory) => remember(memory, Sim.readFile(path))),
    writeFile: verb(Struct({ path: Text, text: Text }), ({ path, text }, _, memory) =>
      remember(memory, Sim.writeFile(path, text)),
    ),
    wait: verb(Time, (duration) => Sim.wait(duration)),
    hang: verb(Yes, () => Sim.hang),
    ignoreCancel: verb(Yes, () => Sim.ignoreCancel),
    awaitCancel: verb(Yes, () => Sim.awaitCancel),
    stop: verb(Text, (reason) => Sim.stop(reason)),
    fail: verb(Union([Text, Failure]), (error) =>
      typeof error === "string" ? Sim.fail(error) : Sim.fail(error.message, error),
    ),
    exit: verb(Count.check(Schema.isLessThanOrEqualTo(255)), (code) => Sim.exit(code)),
    stderr: verb(Text, (text) => Sim.stderr(text)),
    raw: verb(Union([Text, Struct({ base64: Schema.Uint8ArrayFromBase64 })]), (data) =>
      Sim.raw(typeof data === "string" ? data : data.base64),
    ),
    update: verb(Json, (update) => Sim.update(update)),
    notify: verb(Struct({ method: Text, params: maybe(Json) }), ({ method, params }) => Sim.notify(method, params)),
    request: verb(Struct({ method: Text, params: maybe(Json), id: maybe(Id) }), (args, _, memory) =>
      remember(memory, Sim.request(args.method, args.params, args)),
    ),
    send: verb(Json, (message) => Sim.send(message)),
    respond: verb(Schema.Unknown, (result) => Sim.respond(result)),
    byDefault: verb(Yes, () => Sim.byDefault),
    handled: verb(Yes, () => Sim.handled),
    expect: verb(Union([Text, Json]), (pattern) => Sim.expect(pattern)),
    afterwards: verb(Struct({ steps }), (args, play) => Sim.afterwards(play(args.steps))),
    withoutReading: verb(Struct({ steps }), (args, play) => Sim.withoutReading(play(args.steps))),
    together: verb(Struct({ steps }), (args, play) =>
      Effect.forEach(args.steps, (one) => play([one]), { concurrency: "unbounded" }),
    ),
    repeat: verb(Struct({ times: Count, steps }), (args, play) =>
      Effect.replicateEffect(play(args.steps), args.times, { discard: true }),
    ),
    if: verb(
      Struct({
        prompt: maybe(Text),
        result: maybe(Text),
        version: maybe(Literals([1, 2])),
        config: maybe(Json),
        params: maybe(Json),
        steps,
        else: maybe(steps),
      }),
      ({ prompt = "", result, steps, else: otherwise, ...wanted }, play, memory) =>
        Effect.flatMap(Sim.turn, (turn) => {
          const holds =
            turn.text.includes(prompt) && matches(turn, wanted) && (result ?? memory.result) === memory.result
          return play(holds ? steps : otherwise)
        }),
    ),
  }

  const step: Schema.Decoder<Fields> = Struct(
    Object.fromEntries(Object.entries(verbs).map(([name, { schema }]) => [name, maybe(schema)])),
  ).check(Schema.makeFilter((value) => Object.keys(value).length === 1 || "A step has exactly one key"))

  const scenario = (list: Steps) =>
    Effect.suspend(() => {
      const memory = { result: "" }
      const play: Play = (steps = []) =>
        Effect.forEach(
          steps.flatMap((one) => Object.entries(one)),
          ([name, args]) =>
            Effect.flatMap(
              Sim.turn,
              // The verb's own schema has decoded these arguments.
              (turn) => verbs[name]?.run(fill(args, turn, memory) as never, play, memory) ?? Effect.void,
            ),
          { discard: true },
        )
      return play(list)
    })

  return { steps, scenario, Count, Time }
}
