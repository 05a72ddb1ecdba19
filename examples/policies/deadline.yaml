# The earliest deadline first: qsub -dl 2027-03-01T09:00. A missed deadline kills nothing.
queues:
  all.q:
    order: deadline
