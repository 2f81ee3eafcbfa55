/** The engine and the list of runs in one SQLite file, for one runner. Copy this file into your application. */
import * as Durable from "@acp-effect/core/Durable"
import * as NodeCrypto from "@effect/platform-node/NodeCrypto"
import { SqliteClient } from "@effect/sql-sqlite-node"
import { Effect, FileSystem, Layer, Option, Path, Schema } from "effect"
import { ClusterWorkflowEngine, SingleRunner } from "effect/cluster"

export class AnotherRunner extends Schema.TaggedError<AnotherRunner>()("AnotherRunner", { file: Schema.String }) {
  override get message() {
    return `Another runner is using ${this.file}`
  }
}

/** Two runners would both run every turn. This lock goes with its process, however that ends. */
const onlyRunner = (file: string) =>
  Layer.effectDiscard(SqliteClient.SqliteClient.use((sql) => sql`BEGIN EXCLUSIVE`)).pipe(
    Layer.provide(SqliteClient.layer({ filename: `${file}.lock`, disableWAL: true, busyTimeout: "500 millis" })),
    Layer.catchTag("SqlError", (error) =>
      Layer.effectDiscard(Effect.fail(error.reason._tag === "LockTimeoutError" ? new AnotherRunner({ file }) : error)),
    ),
  )

/** It will hold prompts and patches, so only its owner may read it. Gives its real path. */
const create = Effect.fnUntraced(function* (file: string) {
  const [fs, path] = [yield* FileSystem.FileSystem, yield* Path.Path]
  yield* fs.makeDirectory(path.dirname(file), { recursive: true, mode: 0o700 })
  if (!(yield* fs.exists(file))) yield* fs.writeFileString(file, "", { flag: "a", mode: 0o600 })
  return yield* fs.realPath(file)
})

/** Without `runner`, a process can start, list, answer and cancel runs, but works on none. */
export const sqlite = (options: Durable.Options & { readonly file: string; readonly runner: boolean }) => {
  const shardingConfig = {
    shardsPerGroup: 1,
    entityMessagePollInterval: "250 millis",
    entityTerminationTimeout: "1 second",
    ...(!options.runner && { runnerAddress: Option.none() }),
  } as const
  const engine = Layer.provide(
    ClusterWorkflowEngine.layer,
    SingleRunner.layer({ runnerStorage: "memory", shardingConfig }),
  )
  return Layer.unwrap(
    Effect.map(create(options.file), (filename) =>
      Layer.merge(engine, Durable.layer(options)).pipe(
        Layer.provide([SqliteClient.layer({ filename }), NodeCrypto.layerDigest]),
        Layer.provide(options.runner ? onlyRunner(filename) : Layer.empty),
      ),
    ),
  )
}
