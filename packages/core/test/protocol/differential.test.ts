import { isDeepStrictEqual } from "node:util"
import { Protocol } from "@acp-effect/core"
import { assert, describe, it } from "@effect/vitest"
import type { ZodType } from "zod"
import { load } from "../../../../scripts/generate/jsonSchema.ts"
import { isRecord, messages, Samples, sdk } from "./samples.ts"

const rounds = Number(process.env.DIFFERENTIAL_ROUNDS ?? 150)

/** The fields to which the schema gives a default. */
const defaulted = (version: Protocol.Version) =>
  new Set(
    Object.values(load(version, "schema.unstable.json"))
      .flatMap((definition) => Object.entries(definition.properties ?? {}))
      .flatMap(([name, property]) => ("default" in property ? name : [])),
  )

/** The path at which two decoded values differ other than on purpose. */
const difference = (ours: unknown, theirs: unknown, defaults: ReadonlySet<string>, path = ""): string | undefined => {
  if (Array.isArray(ours) && Array.isArray(theirs) && ours.length === theirs.length) {
    return ours.map((item, index) => difference(item, theirs[index], defaults, `${path}/${index}`)).find(Boolean)
  }
  if (!isRecord(ours) || !isRecord(theirs)) return isDeepStrictEqual(ours, theirs) ? undefined : path || "/"
  // On purpose: we keep unknown fields, so only the SDK's keys are compared. It holds `undefined` for a field that it
  // dropped, so keeping a bad field does show.
  return Object.keys(theirs)
    .filter((key) => {
      // On purpose: we fill in no defaults, whether the field was omitted or dropped. Nor does a bad optional list
      // become an empty one, which would wipe what the session knows.
      if (!Object.hasOwn(ours, key) && (defaults.has(key) || isDeepStrictEqual(theirs[key], []))) return false
      // On purpose: inside an unknown variant we still drop a field that marks the other scope.
      return (
        !(key === "requestId" && !(key in ours) && "sessionId" in ours) &&
        !(key === "sessionId" && !(key in ours) && "requestId" in ours)
      )
    })
    .map((key) => difference(ours[key], theirs[key], defaults, `${path}/${key}`))
    .find(Boolean)
}

describe.each([1, 2] as const)("v%i against the SDK's decoders", async (version) => {
  const decoders: Record<string, ZodType> = await import(
    new URL(`dist/v${version}/unstable/schema/zod.gen.js`, sdk).href
  )
  const codec = Protocol.codec(version)
  const defaults = defaulted(version)
  const knownUpdates = load(1, "schema.unstable.json").SessionUpdate?.oneOf?.map(
    (variant) => variant.properties?.sessionUpdate?.const,
  )

  // On purpose: v1 keeps an update with an unknown tag, which the SDK refuses.
  const isUnknownV1Update = (raw: unknown) => {
    const tag = isRecord(raw) && isRecord(raw.update) && raw.update.sessionUpdate
    return version === 1 && typeof tag === "string" && !knownUpdates?.includes(tag)
  }

  // On purpose: the SDK takes a malformed v1 terminal login for one that the agent handles. We drop it.
  const hasBadV1TerminalLogin = (raw: unknown) =>
    version === 1 &&
    isRecord(raw) &&
    Array.isArray(raw.authMethods) &&
    raw.authMethods.some(
      (login) =>
        isRecord(login) && login.type === "terminal" && !decoders.zAuthMethodTerminal!.safeParse(login).success,
    )

  // On purpose: in a map of strings or schemas the SDK skips the key `__proto__`. We judge it like any other.
  const hasProtoEntry = (raw: unknown) =>
    /"(headers|env|properties|content)":\{.*"__proto__":/.test(JSON.stringify(raw))

  it.each(messages(version))("$definition", ({ definition, method, decode, check }) => {
    const samples = new Samples(version, 1)
    const compare = (raw: unknown) => {
      const ours = decode(codec, raw)
      // On purpose: `null` in place of params or a result reads as `{}`.
      const theirs = decoders[`z${definition}`]!.safeParse(raw ?? {})
      const context = `${JSON.stringify(raw)}\n${JSON.stringify(ours)}\n${JSON.stringify(theirs.data)}`
      assert.strictEqual(ours.ok, theirs.success, context)
      if (ours.ok) assert.isUndefined(difference(ours.value, theirs.data, defaults), context)
      return ours
    }

    let refused = 0
    for (let round = 0; round < (method === "session/update" ? rounds * 30 : rounds); round++) {
      const valid = samples.valid(definition)
      assert.deepStrictEqual(compare(valid), { ok: true, value: valid })
      assert.isUndefined(check(codec, valid), JSON.stringify(valid))
      const damaged = samples.damaged(definition)
      if (isUnknownV1Update(damaged) || hasBadV1TerminalLogin(damaged) || hasProtoEntry(damaged)) continue
      if (!compare(damaged).ok) refused++
    }
    assert.isAbove(refused, 0)
  })
})
