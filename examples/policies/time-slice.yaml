# Everyone with work gets an equal share of the slots, at once, whoever came first.
queues:
  all.q:
    order: time-slice
    # Without a quantum, shares even out only as tasks end, which suits arrays of short tasks.
    # With one, long tasks take turns by being suspended. They keep their memory meanwhile.
    quantum: 10m
