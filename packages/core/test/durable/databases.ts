/** The two recipes, each on a database of its own. PostgreSQL is tested only where `POSTGRES_URL` names a server. */
import type * as Durable from "@acp-effect/core/Durable"
import { PgClient } from "@effect/sql-pg"
import { SqliteClient } from "@effect/sql-sqlite-node"
import { Effect, Layer, Redacted } from "effect"
import { SqlClient, type SqlError } from "effect/sql"
import { createServer } from "node:net"
import { postgres } from "../../../../examples/durable/postgres.ts"
import { sqlite } from "../../../../examples/durable/sqlite.ts"

export const server = process.env.POSTGRES_URL

export type Kind = "SQLite" | "PostgreSQL"

export const kinds: ReadonlyArray<Kind> = server ? ["SQLite", "PostgreSQL"] : ["SQLite"]

const isUrl = (database: string) => database.startsWith("postgres")

export const sqlOf = (database: string): Layer.Layer<SqlClient.SqlClient, SqlError.SqlError> =>
  isUrl(database) ? PgClient.layer({ url: Redacted.make(database) }) : SqliteClient.layer({ filename: database })

/** Gives a file's path or a URL. The server is a throwaway, so its databases are not dropped. */
export const createDatabase = async (kind: Kind, folder: string) => {
  if (kind === "SQLite" || server === undefined) return `${folder}/runs.db`
  const name = `runs_${crypto.randomUUID().slice(0, 8)}`
  const create = SqlClient.SqlClient.use((sql) => sql`CREATE DATABASE ${sql(name)}`)
  await Effect.runPromise(Effect.provide(create, sqlOf(server)))
  return new URL(`/${name}`, server).href
}

const freePort = Effect.callback<number>((resume) => {
  const probe = createServer().listen(0, "127.0.0.1", () => {
    const address = probe.address()
    probe.close(() =>
      resume(address && typeof address === "object" ? Effect.succeed(address.port) : Effect.die(address)),
    )
  })
})

type Either = ReturnType<typeof sqlite | typeof postgres>
type Recipe = Layer.Layer<Layer.Success<Either>, Layer.Error<Either>, Layer.Services<Either>>

export const recipeFor = (database: string, { runner, ...options }: Durable.Options & { readonly runner: boolean }) =>
  Layer.unwrap(
    Effect.map(freePort, (port): Recipe =>
      isUrl(database)
        ? postgres({
            ...options,
            url: Redacted.make(database),
            runner: runner ? { host: "127.0.0.1", port } : undefined,
          })
        : sqlite({ ...options, file: database, runner }),
    ),
  )
