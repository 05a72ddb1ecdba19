# First come, first served. This is also what a cluster does with no policy file.
queues:
  all.q:
    order: fifo
    # A later job may pass a waiting wide one if its h_rt shows that it cannot delay it.
    backfill: true
