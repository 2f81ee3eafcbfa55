import * as Effect from "effect/Effect"
import { resolve } from "node:path"
import { folder } from "../config/Config.ts"
import type { Flags } from "../usage/parse.ts"

/** A workspace that has been deleted can still have sessions and stages. */
export const workspaceOf = ({ cwd = "." }: Flags) => Effect.orElseSucceed(folder(cwd), () => resolve(cwd))
