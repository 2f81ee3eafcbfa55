import { Journal } from "@acp-effect/core"
import * as Effect from "effect/Effect"
import { remark } from "../Stdio.ts"
import { exact } from "../text.ts"

const sentenceOf = ({ kind, workspace, left, problem }: Journal.Recovery) =>
  problem ??
  `An interrupted ${kind} in ${workspace} was rolled back${left.length > 0 ? `, except for what has changed since: ${left.join(", ")}` : ""}`

/** No command starts on files that an earlier one was killed in the middle of. */
export const recover = Journal.recover().pipe(
  Effect.match({ onSuccess: (all) => all.map(sentenceOf), onFailure: ({ message }) => [message] }),
  Effect.flatMap(Effect.forEach((line) => remark(exact(line)), { discard: true })),
)
