# Which host gets a task, when several have room.
groups:
  new: {hosts: ["node2*"], speed: 2, weight: 3}
  old: {hosts: ["node1*"], speed: 1, weight: 1}

queues:
  all.q: {place: pack}              # Fills hosts one by one, which keeps others free for wide jobs.
  io.q: {place: spread}             # The emptiest host.
  even.q: {place: round-robin}      # In turn: three to each new host for one to each old.
  quick.q: {place: fastest}
  cached.q: {place: hash}           # The same job name and task number go to the same host.
