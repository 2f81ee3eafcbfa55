import type { ConfigOption } from "./model.ts"
import { type OptionSources, type SessionState, withStore } from "./state.ts"

const valuesOf = (option: ConfigOption | undefined) =>
  option?.type === "select" ? JSON.stringify(option.choices.map(({ value }) => value).sort()) : undefined

/** The config option that stands for the modes or the models. A category is only a hint, and may be missing. */
const cover = ({ config, legacy }: OptionSources, id: string): ConfigOption | undefined => {
  const values = valuesOf(legacy.find((option) => option.id === id))
  const selects = config.filter((option) => option.type === "select")
  return (
    selects.find((option) => option.id === id) ??
    selects.find((option) => valuesOf(option) === values) ??
    selects.find((option) => option.category === id)
  )
}

export const update = (state: SessionState, fields: Partial<OptionSources>): SessionState => {
  const optionSources = { ...state.store.optionSources, ...fields }
  const uncovered = optionSources.legacy.filter(({ id }) => !cover(optionSources, id))
  return { ...withStore(state, { optionSources }), options: [...optionSources.config, ...uncovered] }
}

export const offerLegacy = (state: SessionState, option: ConfigOption): SessionState =>
  update(state, { legacy: [...state.store.optionSources.legacy.filter(({ id }) => id !== option.id), option] })

export const select = (state: SessionState, id: "mode" | "model", value: string): SessionState => {
  const sources = state.store.optionSources
  const covering = cover(sources, id)
  const set = (option: ConfigOption) => (option.type === "select" ? { ...option, value } : option)
  return update(state, {
    config: sources.config.map((option) => (option === covering ? set(option) : option)),
    legacy: sources.legacy.map((option) => (option.id === id ? set(option) : option)),
  })
}

/** The option with this id, or else the first of this category. */
export const findOption = ({ options }: SessionState, name: string): ConfigOption | undefined =>
  options.find(({ id }) => id === name) ?? options.find(({ category }) => category === name)
