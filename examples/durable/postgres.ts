/** The engine and the list of runs in PostgreSQL, for any number of runners. Copy this file into your application. */
import * as Durable from "@acp-effect/core/Durable"
import * as NodeClusterSocket from "@effect/platform-node/NodeClusterSocket"
import { PgClient } from "@effect/sql-pg"
import { Layer, Option, type Redacted } from "effect"
import { ClusterWorkflowEngine, RunnerAddress } from "effect/cluster"

export interface Options extends Durable.Options {
  readonly url: Redacted.Redacted
  /**
   * Where the other runners reach this one. That socket asks for no password, so keep it on a private network.
   * Without it, a process can start, list, answer and cancel runs, but works on none.
   */
  readonly runner?: { readonly host: string; readonly port: number } | undefined
}

/** The same for every process. */
const shardingConfig = {
  shardsPerGroup: 32,
  entityMessagePollInterval: "250 millis",
  entityReplyPollInterval: "100 millis",
  refreshAssignmentsInterval: "500 millis",
  runnerHealthCheckInterval: "1 second",
  shardLockRefreshInterval: "3 seconds",
  // How long a silent runner keeps its runs. With much less, a busy machine loses them for no cause.
  shardLockExpiration: "10 seconds",
  // How long a turn may go on once its run has to move, because a runner has joined or this one is stopping.
  entityTerminationTimeout: "15 seconds",
} as const

const connection = {
  // A step's result is one message, and holds the agent's whole answer.
  maxMessageSize: 256 * 2 ** 20,
  // So that a machine which vanishes in a transaction keeps no rows locked.
  startupParameters: { idle_in_transaction_session_timeout: "15s" },
}

export const postgres = ({ url, runner, ...options }: Options) => {
  const runnerAddress = Option.map(Option.fromUndefinedOr(runner), ({ host, port }) => RunnerAddress.make(host, port))
  const cluster = NodeClusterSocket.layer({
    clientOnly: runner === undefined,
    shardingConfig: { ...shardingConfig, runnerAddress },
  })
  return Layer.merge(Layer.provide(ClusterWorkflowEngine.layer, cluster), Durable.layer(options)).pipe(
    Layer.provide(PgClient.layer({ ...connection, url })),
  )
}
