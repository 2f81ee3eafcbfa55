/** The agents of which only the launch is known. They follow their own settings. */
import type { Profile } from "./model.ts"

export const launchOnly: ReadonlyArray<Profile> = [
  { names: ["cursor"], program: "cursor-agent", args: ["acp"], tried: false },
  {
    names: ["auggie"],
    program: "auggie",
    npm: { name: "@augmentcode/auggie", version: "0.36.0" },
    args: ["--acp"],
    env: { AUGMENT_DISABLE_AUTO_UPDATE: "1" },
    tried: false,
  },
  {
    names: ["droid", "factory-droid"],
    program: "droid",
    npm: { name: "droid", version: "0.249.0" },
    args: ["exec", "--output-format", "acp-daemon"],
    env: { DROID_DISABLE_AUTO_UPDATE: "true", FACTORY_DROID_AUTO_UPDATE_ENABLED: "false" },
    tried: false,
  },
  { names: ["kimi"], program: "kimi", args: ["acp"], tried: false },
]
