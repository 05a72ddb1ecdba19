# The night queue, driven by nights.crontab. A window with no times of its own is closed until it is opened.
windows:
  nights: {}

queues:
  short.q: {max_runtime: 30m, order: time-slice, preempts: [long.q]}
  long.q: {window: nights, at_close: requeue, grace: 45m, rerunnable: true}
