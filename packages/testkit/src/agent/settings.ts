import * as Effect from "effect/Effect"
import type { Fields } from "../json.ts"
import type { ConfigOption } from "../script.ts"
import { invalidParams } from "./failures.ts"
import type { Scene } from "./stage.ts"

const optionsOf = ({ link }: Scene): ReadonlyArray<ConfigOption> => {
  const { modes = [], configOptions = [] } = link.world.script
  const mode = modes.slice(0, 1).map((value) => ({ id: "mode", name: "Mode", category: "mode", value, values: modes }))
  return link.version === 2
    ? [...mode, ...configOptions]
    : configOptions.filter(({ value }) => typeof value === "string" || link.clientHas("session.configOptions.boolean"))
}

export const configOptions = (scene: Scene): ReadonlyArray<Fields> =>
  optionsOf(scene).map(({ id, name = id, category, value, values = [String(value)] }) => ({
    [scene.link.version === 1 ? "id" : "configId"]: id,
    name,
    category,
    currentValue: scene.session.config[id] ?? value,
    ...(typeof value === "boolean"
      ? { type: "boolean" }
      : { type: "select", options: values.map((choice) => ({ value: choice, name: choice })) }),
  }))

/** What opening a session tells the client about it. */
export const settings = (scene: Scene): Fields => {
  const { modes = [] } = scene.link.world.script
  const options = configOptions(scene)
  return {
    ...(options.length > 0 && { configOptions: options }),
    ...(scene.link.version === 1 &&
      modes.length > 0 && {
        modes: { currentModeId: scene.session.config.mode, availableModes: modes.map((id) => ({ id, name: id })) },
      }),
  }
}

export const setMode = ({ link, session }: Scene, mode: unknown) =>
  typeof mode === "string" && link.world.script.modes?.includes(mode)
    ? Effect.sync(() => void (session.config.mode = mode))
    : Effect.fail(invalidParams(`There is no mode ${JSON.stringify(mode)}`))

export const setOption = (scene: Scene, id: unknown, value: unknown) => {
  const option = optionsOf(scene).find((candidate) => candidate.id === id)
  if (!option) return Effect.fail(invalidParams(`There is no config option ${JSON.stringify(id)}`))
  const allowed = typeof option.value === "boolean" ? [true, false] : (option.values ?? [option.value])
  const chosen = allowed.find((candidate) => candidate === value)
  return chosen === undefined
    ? Effect.fail(invalidParams(`${option.id} cannot be ${JSON.stringify(value)}`))
    : Effect.sync(() => void (scene.session.config[option.id] = chosen))
}
