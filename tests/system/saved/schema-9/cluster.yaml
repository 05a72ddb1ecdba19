# Kept by `nightjar up`, whose options change it.
format: 1
host: example
slots: 2
scratch: /tmp
listen: 127.0.0.1:34297
http: 127.0.0.1:36271
schema: 9
port_is_chosen: true
http_is_chosen: true
