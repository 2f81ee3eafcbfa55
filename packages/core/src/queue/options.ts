/** What a full queue does. See docs/ordering.md. */
export type BackpressurePolicy = "suspend" | "spill" | "coalesce" | "sliding" | "fail" | "unbounded"

/** The bounds and the policy of one queue of events. */
export interface QueueOptions {
  /** Default: `suspend`. */
  readonly policy?: BackpressurePolicy | undefined
  /** Events held in memory. Default: 256. */
  readonly maxEvents?: number | undefined
  /** Total length of their frames. Default: 8 MiB. */
  readonly maxBytes?: number | undefined
  /** Default: 1 GiB, or 64 MiB of memory where there is no `FileSystem` service. */
  readonly maxSpillBytes?: number | undefined
  /** Default: the system's temporary folder. */
  readonly spillDirectory?: string | undefined
}

/** A bound below one would admit nothing. */
export const bound = (value: number | undefined, fallback: number): number =>
  value === undefined ? fallback : value >= 1 ? value : 1
