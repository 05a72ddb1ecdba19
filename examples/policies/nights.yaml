# Large jobs run from 19:00 to 08:00 on weekdays and all weekend. Short jobs have the day.
timezone: Europe/London

windows:
  nights:
    open: ["mon-thu 19:00-08:00", "fri 19:00 - mon 08:00"]
    holidays: [2027-12-27, 2027-12-28]

queues:
  # A job with an h_rt of up to 30 minutes comes here, at any hour.
  short.q:
    max_runtime: 30m
    order: time-slice
    preempts: [long.q]
  long.q:
    window: nights
    at_close: requeue
    grace: 45m                      # Nothing starts after 08:00, and stragglers are requeued at 08:45.
    rerunnable: true                # A job that says -r n is suspended until the evening instead.
    when_preempted: suspend
