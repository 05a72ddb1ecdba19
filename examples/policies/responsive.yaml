# Short work first, judged by h_rt and by how long its owner's last jobs ran.
# A job that has waited for two days goes before all newer ones.
queues:
  all.q:
    order: responsive
