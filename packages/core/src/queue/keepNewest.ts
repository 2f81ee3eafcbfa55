/** Bounds a Map or a Set by dropping its oldest entries, so that about `count` are left and never fewer. */
export const keepNewest = <K>(entries: Map<K, unknown> | Set<K>, count: number): void => {
  // A large one sheds many at a time, since finding its oldest entry passes all that were deleted before.
  if (entries.size <= count + ((count >> 10) << 6)) return
  for (const key of entries.keys()) if (entries.size <= count || !entries.delete(key)) return
}
