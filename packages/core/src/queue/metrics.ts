import type * as Context from "effect/Context"
import * as Metric from "effect/Metric"

/** The value of the `queue` attribute on the metrics. */
export type QueueName = "connection" | "session" | "watcher" | "client" | "outbound"

const define = (queue: QueueName) => {
  const about = (description: string) => ({ description, attributes: { queue } })
  return {
    depth: Metric.gauge("acp_queue_depth", about("Events held in memory")),
    bytes: Metric.gauge("acp_queue_bytes", about("Total length of the events held in memory")),
    pauses: Metric.counter("acp_queue_pauses", about("Times that a full queue made its producer wait")),
    spills: Metric.counter("acp_queue_spills", about("Events that were spilled")),
    drops: Metric.counter("acp_queue_drops", about("Events that were replaced by a gap")),
  }
}

/** Effect metrics for each kind of queue, summed over all connections. */
export const queueMetrics = {
  connection: define("connection"),
  session: define("session"),
  watcher: define("watcher"),
  client: define("client"),
  outbound: define("outbound"),
}

/** One queue's share of the metrics. */
export class Meter {
  private depth = 0
  private bytes = 0
  private readonly metrics: ReturnType<typeof define>
  private readonly context: Context.Context<never>
  constructor(queue: QueueName, context: Context.Context<never>) {
    this.metrics = queueMetrics[queue]
    this.context = context
  }

  level(depth: number, bytes: number): void {
    if (depth !== this.depth) this.metrics.depth.modifyUnsafe(depth - this.depth, this.context)
    if (bytes !== this.bytes) this.metrics.bytes.modifyUnsafe(bytes - this.bytes, this.context)
    this.depth = depth
    this.bytes = bytes
  }

  count(name: "pauses" | "spills" | "drops", amount: number): void {
    if (amount > 0) this.metrics[name].updateUnsafe(amount, this.context)
  }
}
