# Whoever has used least of their share lately goes first. Submit with: qsub -P physics
queues:
  all.q:
    order: fair-share

projects:
  physics: {members: [ada, emmy]}   # Their jobs count against it even without -P.
  biology: {}                       # Open to all.

shares:
  half_life: 7d                     # Last week's use counts half as much as today's.
  projects: {physics: 3, biology: 1}
  users: {emmy: 2}                  # Within her project. Others have 1.
