# Servers take the usual work. Jobs for grid.q run on office desktops while those are idle.
windows:
  nights: {open: ["mon-thu 19:00-08:00", "fri 19:00 - mon 08:00"]}
groups:
  desktops:
    hosts: ["pc-*"]
    donor: {idle_after: 5m, on_owner: suspend, evict_after: 10m, max_memory: 25%, during: {nights: {max_memory: 80%}}}
queues:
  all.q: {}
  grid.q: {groups: [desktops], place: forecast}
