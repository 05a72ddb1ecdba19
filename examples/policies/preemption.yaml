# qsub -q urgent.q starts at once, even on a full cluster.
queues:
  all.q:
    when_preempted: suspend
  resumable.q:
    # For programs that save their state in $NIGHTJAR_CHECKPOINT_DIR on a signal, and look there when RESTARTED is 1.
    rerunnable: true
    when_preempted: checkpoint
    checkpoint: {signal: USR1, grace: 30s}
  urgent.q:
    max_runtime: 1h
    preempts: [all.q, resumable.q]

limits:
  - {per: user, queues: [urgent.q], slots: 8}
