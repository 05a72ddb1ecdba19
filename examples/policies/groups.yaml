# Two teams own their hosts, and each uses the other's while they are idle.
groups:
  chemistry: {hosts: ["chem*"]}
  physics: {hosts: ["phys*"]}

resources:
  fea_licence: {total: 148}         # qsub -l fea_licence=1
  gpu: {per_host: {physics: 2}}     # qsub -l gpu=1

queues:
  chemistry.q:
    users: [marie, linus]
    groups: [chemistry]
    borrow: [physics]
    rerunnable: true
    when_preempted: requeue         # What happens to a borrower when the owner wants the host back.
  physics.q:
    groups: [physics]
    borrow: [chemistry]
    when_preempted: suspend

limits:
  - {per: user, slots: 200}
  - {per: user, gpu: 4}
