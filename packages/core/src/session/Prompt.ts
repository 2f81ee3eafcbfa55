/** What can be said to an agent. */
import * as Effect from "effect/Effect"
import * as Base64 from "effect/encoding/Base64"
import * as FileSystem from "effect/FileSystem"
import * as Path from "effect/Path"
import * as PlatformError from "effect/PlatformError"
import * as Result from "effect/Result"

/** A piece of a prompt, as both versions write it. */
export type Block =
  | { readonly type: "text"; readonly text: string }
  | { readonly type: "image"; readonly data: string; readonly mimeType: string }
  | { readonly type: "audio"; readonly data: string; readonly mimeType: string }
  | {
      readonly type: "resource_link"
      readonly uri: string
      readonly name: string
      readonly mimeType?: string | undefined
    }
  | {
      readonly type: "resource"
      readonly resource: { readonly uri: string; readonly mimeType?: string | undefined } & (
        | { readonly text: string }
        | { readonly blob: string }
      )
    }

/** A file, sent whole to an agent that takes embedded content and as a link to any other. */
export interface Attachment {
  readonly type: "attachment"
  readonly embedded: Block
  readonly link: Block
}

/** Text, or a list of parts. */
export type Input = string | ReadonlyArray<string | Block | Attachment>

/** An image from its bytes. */
export const image = (bytes: Uint8Array, mimeType: string): Block => ({
  type: "image",
  data: Base64.encode(bytes),
  mimeType,
})

/** Audio from its bytes. */
export const audio = (bytes: Uint8Array, mimeType: string): Block => ({
  type: "audio",
  data: Base64.encode(bytes),
  mimeType,
})

/** A pointer to something that the agent can open itself. */
export const link = (uri: string, name: string = uri): Block => ({ type: "resource_link", uri, name })

/** Text with the address that it came from, such as an editor's unsaved buffer. */
export const resource = (uri: string, text: string, mimeType?: string): Block => ({
  type: "resource",
  resource: { uri, text, mimeType },
})

const maxFileBytes = 16 << 20

// The formats that models take. Any other picture, such as an SVG, is better read as a file.
const media = new Map([
  [".png", "image/png"],
  [".jpg", "image/jpeg"],
  [".jpeg", "image/jpeg"],
  [".gif", "image/gif"],
  [".webp", "image/webp"],
  [".wav", "audio/wav"],
  [".mp3", "audio/mpeg"],
])

/**
 * A file of up to 16 MiB: an image or audio by its extension, otherwise an attachment.
 *
 * ```ts
 * yield* session.ask(["Review this", yield* Prompt.file("src/main.ts")])
 * ```
 */
export const file = Effect.fn("Prompt.file")(function* (
  name: string,
): Effect.fn.Return<Block | Attachment, PlatformError.PlatformError, FileSystem.FileSystem | Path.Path> {
  const fs = yield* FileSystem.FileSystem
  const path = yield* Path.Path
  const refuse = (why: string) =>
    PlatformError.badArgument({ module: "Prompt", method: "file", description: `${name} ${why}` })
  const { type, size } = yield* fs.stat(name)
  if (type !== "File") return yield* refuse("is not a regular file")
  if (size > maxFileBytes) return yield* refuse("is over the limit of 16 MiB")
  const bytes = yield* fs.readFile(name)

  const mimeType = media.get(path.extname(name).toLowerCase())
  if (mimeType) return (mimeType.startsWith("image/") ? image : audio)(bytes, mimeType)
  const { href: uri } = yield* Effect.mapError(path.toFileUrl(path.resolve(name)), () => refuse("has no URL"))
  const text = Result.getOrUndefined(Result.try(() => new TextDecoder("utf-8", { fatal: true }).decode(bytes)))
  const pointer = link(uri, path.basename(name))
  // Agents drop embedded binary content or paste its base64, but can open a link with their own tools.
  return text === undefined ? pointer : { type: "attachment", embedded: resource(uri, text), link: pointer }
})
