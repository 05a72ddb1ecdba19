openapi: "3.1.0"
info:
  title: Nightjar
  version: "1"
  description: >-
    Times are ISO 8601 in UTC. A list gives `next`, to be sent as `cursor` until it is null; a page may be short, or
    empty, before then. A request that changes something counts once for each Idempotency-Key within ten minutes.
    Answers may gain fields.
servers: [{url: /api/v1}]
security: [{token: []}]
paths:
  /session:
    get:
      summary: Whom the token stands for
      responses:
        "200": {description: The caller, content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      summary: "Exchange the code of `nightjar web`, sent as the token, for a token"
      responses:
        "201":
          description: The new token
          content:
            application/json:
              schema:
                type: object
                required: [token, expires_at]
                properties: {token: {type: string}, expires_at: {$ref: "#/components/schemas/Time"}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Revoke this token
      responses: {"204": {description: It is revoked}, default: {$ref: "#/components/responses/Error"}}
  /overview:
    get:
      summary: The cluster in figures
      parameters:
        - {name: span, in: query, description: "Of the series, up to 24h; by default 1h", schema: {type: string}}
      responses:
        "200":
          description: "Each point of `series` is the mean of the time up to it"
          content:
            application/json:
              schema:
                type: object
                required:
                  [at, leader, slots, used_slots, waiting_tasks, running_tasks, unfinished_jobs, hosts, connected_hosts,
                   policy_version, queues, windows, shares, series]
                properties:
                  at: {$ref: "#/components/schemas/Time"}
                  leader: {type: string}
                  slots: {type: integer}
                  used_slots: {type: integer}
                  waiting_tasks: {type: integer}
                  running_tasks: {type: integer}
                  unfinished_jobs: {type: integer}
                  hosts: {type: integer}
                  connected_hosts: {type: integer}
                  policy_version: {type: integer}
                  queues: {type: array, items: {$ref: "#/components/schemas/Queue"}}
                  windows:
                    type: array
                    items:
                      type: object
                      required: [name, open, since, next_change, overridden, override_until]
                      properties:
                        name: {type: string}
                        open: {type: boolean}
                        since: {anyOf: [{$ref: "#/components/schemas/Time"}, {type: "null"}]}
                        next_change: {anyOf: [{$ref: "#/components/schemas/Time"}, {type: "null"}]}
                        overridden: {type: boolean}
                        override_until: {anyOf: [{$ref: "#/components/schemas/Time"}, {type: "null"}]}
                  shares:
                    type: array
                    items:
                      type: object
                      required: [kind, name, share, recent_slot_hours, used_slots]
                      properties:
                        kind: {enum: [user, project]}
                        name: {type: string}
                        share: {type: number}
                        recent_slot_hours: {type: number}
                        used_slots: {type: integer}
                  series:
                    type: array
                    items:
                      type: object
                      required: [at, slots, used_slots, waiting_tasks]
                      properties:
                        at: {$ref: "#/components/schemas/Time"}
                        slots: {type: number}
                        used_slots: {type: number}
                        waiting_tasks: {type: number}
        default: {$ref: "#/components/responses/Error"}
  /events:
    get:
      summary: A stream of server-sent events
      description: >-
        `ended` has the Summary of a job that has ended. `change` has the ids of the `jobs` that changed, and whether
        the `hosts` or the `policy` did. If it has `everything`, as the first does, events were left out: ask again for
        all that you follow.
      parameters: [{name: Last-Event-ID, in: header, schema: {type: string}}]
      responses:
        "200": {description: The stream, content: {text/event-stream: {}}}
        default: {$ref: "#/components/responses/Error"}
  /jobs:
    get:
      summary: "Find jobs, newest first"
      parameters:
        - name: state
          in: query
          description: "By default, all"
          schema: {enum: [all, unfinished, waiting, held, running, error, finished, succeeded, failed]}
        - {name: user, in: query, description: The owner's name, schema: {type: string}}
        - {name: q, in: query, description: Text within the job's or its owner's name, schema: {type: string}}
        - {$ref: "#/components/parameters/cursor"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                required: [jobs, next]
                properties:
                  jobs: {type: array, items: {$ref: "#/components/schemas/JobLine"}}
                  next: {type: [string, "null"]}
        default: {$ref: "#/components/responses/Error"}
    post:
      summary: Submit a job
      parameters: [{$ref: "#/components/parameters/key"}]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                script: {type: [string, "null"]}
                args:
                  type: array
                  items: {type: string}
                  description: "The words of qsub or `nightjar sweep`. A script's arguments follow a lone `-`."
                idempotency_key: {type: string}
                inputs:
                  type: array
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string}
                      content: {type: string}
                      base64: {type: string}
                      executable: {type: boolean}
                  description: "Each is an --input, unless an option names it otherwise"
      responses:
        "200":
          description: "With -verify or -w v, the job as it would be"
          content: {application/json: {schema: {type: object}}}
        "201":
          description: It is committed
          content:
            application/json:
              schema:
                type: object
                required: [id]
                properties: {id: {type: integer}, warnings: {type: array, items: {type: string}}}
        default: {$ref: "#/components/responses/Error"}
  "/jobs/{job}":
    get:
      summary: "A job, and why it waits or ended"
      parameters: [{$ref: "#/components/parameters/job"}]
      responses:
        "200": {description: The job, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Delete a job or some of its tasks
      parameters: [{$ref: "#/components/parameters/job"}, {$ref: "#/components/parameters/key"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Choice"}}}}
      responses:
        "200":
          description: The job afterwards
          content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
        default: {$ref: "#/components/responses/Error"}
  "/jobs/{job}/hold":
    post:
      summary: Hold what has not started
      parameters: [{$ref: "#/components/parameters/job"}, {$ref: "#/components/parameters/key"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Choice"}}}}
      responses:
        "200":
          description: The job afterwards
          content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
        default: {$ref: "#/components/responses/Error"}
  "/jobs/{job}/release":
    post:
      summary: Release a hold
      parameters: [{$ref: "#/components/parameters/job"}, {$ref: "#/components/parameters/key"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Choice"}}}}
      responses:
        "200":
          description: The job afterwards
          content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
        default: {$ref: "#/components/responses/Error"}
  "/jobs/{job}/retry":
    post:
      summary: Run failed tasks again
      parameters: [{$ref: "#/components/parameters/job"}, {$ref: "#/components/parameters/key"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Choice"}}}}
      responses:
        "200":
          description: "How many, and why others stay failed"
          content:
            application/json:
              schema:
                type: object
                required: [id, tasks, obstacle]
                properties: {id: {type: integer}, tasks: {type: integer}, obstacle: {type: [string, "null"]}}
        default: {$ref: "#/components/responses/Error"}
  "/jobs/{job}/tasks":
    get:
      summary: "The tasks' parameters, outcomes and results"
      parameters:
        - {$ref: "#/components/parameters/job"}
        - name: select
          in: query
          description: "A sample is drawn at random, and has only finished tasks"
          schema: {enum: [all, failed, sample]}
        - {$ref: "#/components/parameters/cursor"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                required: [tasks, next]
                properties:
                  tasks: {type: array, items: {$ref: "#/components/schemas/Task"}}
                  next: {type: [string, "null"]}
        default: {$ref: "#/components/responses/Error"}
  "/jobs/{job}/results.csv":
    get:
      summary: "All of that, as `nightjar collect` prints it"
      parameters: [{$ref: "#/components/parameters/job"}]
      responses:
        "200": {description: The table, content: {text/csv: {}}}
        default: {$ref: "#/components/responses/Error"}
  "/jobs/{job}/attempts":
    get:
      summary: "Finished attempts, as `qacct` has them"
      parameters:
        - {$ref: "#/components/parameters/job"}
        - {name: tasks, in: query, description: A task or a range, schema: {type: string}}
        - {$ref: "#/components/parameters/cursor"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                required: [attempts, next]
                properties:
                  attempts: {type: array, items: {$ref: "#/components/schemas/Attempt"}}
                  next: {type: [string, "null"]}
        default: {$ref: "#/components/responses/Error"}
  "/jobs/{job}/map":
    get:
      summary: "The states of the tasks in up to 1,000 cells, and the latest attempts"
      parameters: [{$ref: "#/components/parameters/job"}]
      responses:
        "200":
          description: "Counts by cell; the rest of a cell has succeeded"
          content:
            application/json:
              schema:
                type: object
                required: [first_task, step, task_count, tasks_per_cell, waiting, running, error, failed, latest]
                properties:
                  first_task: {type: integer}
                  step: {type: integer}
                  task_count: {type: integer}
                  tasks_per_cell: {type: integer}
                  waiting: {type: array, items: {type: integer}}
                  running: {type: array, items: {type: integer}}
                  error: {type: array, items: {type: integer}}
                  failed: {type: array, items: {type: integer}}
                  latest:
                    type: array
                    items:
                      type: object
                      required: [task, attempt, host, state, cause, started_at, ended_at]
                      properties:
                        task: {type: integer}
                        attempt: {type: integer}
                        host: {type: string}
                        state: {enum: [running, succeeded, failed]}
                        cause: {type: [string, "null"]}
                        started_at: {$ref: "#/components/schemas/Time"}
                        ended_at: {anyOf: [{$ref: "#/components/schemas/Time"}, {type: "null"}]}
        default: {$ref: "#/components/responses/Error"}
  "/jobs/{job}/report":
    get:
      summary: Where the job's time went
      parameters: [{$ref: "#/components/parameters/job"}]
      responses:
        "200":
          description: "As `nightjar report JOB --json`"
          content:
            application/json:
              schema:
                type: object
                required:
                  [id, name, tasks, succeeded, failed, wait_s, elapsed_s, run_s, mean_run_s, longest_run_s, cpu_s,
                   speed_up, efficiency, transfer_s, evicted_s, evictions, advice, failures]
                properties:
                  id: {type: integer}
                  name: {type: string}
                  tasks: {type: integer}
                  succeeded: {type: integer}
                  failed: {type: integer}
                  wait_s: {type: number}
                  elapsed_s: {type: number}
                  run_s: {type: number}
                  mean_run_s: {type: number}
                  longest_run_s: {type: number}
                  cpu_s: {type: number}
                  speed_up: {type: number}
                  efficiency: {type: number}
                  transfer_s: {type: number}
                  evicted_s: {type: number}
                  evictions: {type: integer}
                  advice: {type: array, items: {type: string}}
                  failures:
                    type: array
                    items:
                      type: object
                      required: [cause, host, attempts]
                      properties: {cause: {type: string}, host: {type: [string, "null"]}, attempts: {type: integer}}
        default: {$ref: "#/components/responses/Error"}
  "/jobs/{job}/files":
    get:
      summary: The --output files of all tasks
      parameters: [{$ref: "#/components/parameters/job"}]
      responses:
        "200": {description: A tar archive, content: {application/x-tar: {}}}
        default: {$ref: "#/components/responses/Error"}
  "/jobs/{job}/tasks/{task}/files":
    get:
      summary: The --output files of one task
      parameters:
        - {$ref: "#/components/parameters/job"}
        - {$ref: "#/components/parameters/task"}
        - {name: name, in: query, description: Only this file, schema: {type: string}}
      responses:
        "200":
          description: "A tar archive, or the file"
          content: {application/x-tar: {}, application/octet-stream: {}}
        default: {$ref: "#/components/responses/Error"}
  "/jobs/{job}/tasks/{task}/log":
    get:
      summary: "Up to 256 KiB of a task's output: its file, or what its latest attempt sent back"
      parameters:
        - {$ref: "#/components/parameters/job"}
        - {$ref: "#/components/parameters/task"}
        - {name: stream, in: query, description: "By default, stdout", schema: {enum: [stdout, stderr]}}
        - {name: offset, in: query, description: "In bytes; from the end if it is negative", schema: {type: integer}}
        - name: wait
          in: query
          description: "For up to 10 s, if a running task has written no more"
          schema: {type: boolean}
      responses:
        "200":
          description: "`note` says why there is nothing"
          content:
            application/json:
              schema:
                type: object
                required: [text, offset, next_offset, size, attempt, running, note]
                properties:
                  text: {type: string}
                  offset: {type: integer}
                  next_offset: {type: integer}
                  size: {type: integer}
                  attempt: {type: integer}
                  running: {type: boolean}
                  note: {type: [string, "null"]}
        default: {$ref: "#/components/responses/Error"}
  /queues:
    get:
      summary: The queues
      responses:
        "200":
          description: All of them
          content:
            application/json:
              schema:
                type: object
                required: [queues]
                properties: {queues: {type: array, items: {$ref: "#/components/schemas/Queue"}}}
        default: {$ref: "#/components/responses/Error"}
  /hosts:
    get:
      summary: "Find hosts, by name"
      parameters:
        - {name: kind, in: query, description: "By default, all", schema: {enum: [all, member, donor]}}
        - {name: q, in: query, description: Text within the host's or a group's name, schema: {type: string}}
        - {$ref: "#/components/parameters/cursor"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                required: [hosts, next]
                properties:
                  hosts: {type: array, items: {$ref: "#/components/schemas/Host"}}
                  next: {type: [string, "null"]}
        default: {$ref: "#/components/responses/Error"}
  "/hosts/{host}":
    get:
      summary: A host
      parameters: [{$ref: "#/components/parameters/host"}]
      responses:
        "200": {description: The host, content: {application/json: {schema: {$ref: "#/components/schemas/Host"}}}}
        default: {$ref: "#/components/responses/Error"}
  "/hosts/{host}/drain":
    post:
      summary: "For operators: start nothing more there"
      parameters: [{$ref: "#/components/parameters/host"}, {$ref: "#/components/parameters/key"}]
      requestBody: {content: {application/json: {schema: {type: object, properties: {reason: {type: string}}}}}}
      responses:
        "200":
          description: The host afterwards
          content: {application/json: {schema: {$ref: "#/components/schemas/Host"}}}
        default: {$ref: "#/components/responses/Error"}
  "/hosts/{host}/resume":
    post:
      summary: "For operators: let it take tasks again"
      parameters: [{$ref: "#/components/parameters/host"}, {$ref: "#/components/parameters/key"}]
      responses:
        "200":
          description: The host afterwards
          content: {application/json: {schema: {$ref: "#/components/schemas/Host"}}}
        default: {$ref: "#/components/responses/Error"}
  /policy:
    get:
      summary: The policy
      parameters: [{name: version, in: query, description: "By default, the one in force", schema: {type: integer}}]
      responses:
        "200":
          description: With its text
          content: {application/json: {schema: {$ref: "#/components/schemas/Version"}}}
        default: {$ref: "#/components/responses/Error"}
  /policy/versions:
    get:
      summary: "The policy's versions, newest first"
      parameters: [{$ref: "#/components/parameters/cursor"}, {$ref: "#/components/parameters/limit"}]
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                required: [versions, next]
                properties:
                  versions: {type: array, items: {$ref: "#/components/schemas/Version"}}
                  next: {type: [string, "null"]}
        default: {$ref: "#/components/responses/Error"}
  /policy/diff:
    get:
      summary: How two versions differ
      parameters:
        - {name: from, in: query, description: "By default, the one in force", schema: {type: integer}}
        - {name: to, in: query, description: Likewise, schema: {type: integer}}
      responses:
        "200":
          description: A unified diff
          content: {application/json: {schema: {type: object, required: [diff], properties: {diff: {type: string}}}}}
        default: {$ref: "#/components/responses/Error"}
  /policy/week:
    get:
      summary: When the windows are open by their schedules
      parameters: [{name: week, in: query, description: How many weeks ahead, schema: {type: integer}}]
      responses:
        "200":
          description: "Day 0 is Monday, and minutes are on the policy's wall clock"
          content: {application/json: {schema: {$ref: "#/components/schemas/Week"}}}
        default: {$ref: "#/components/responses/Error"}
  /policy/check:
    post:
      summary: "For operators: check a draft, and replay recent jobs under it"
      requestBody:
        content: {application/json: {schema: {type: object, required: [text], properties: {text: {type: string}}}}}
      responses:
        "200":
          description: Nothing is applied
          content:
            application/json:
              schema:
                type: object
                required: [valid]
                properties:
                  valid: {type: boolean}
                  error: {type: string}
                  diff: {type: string}
                  week: {$ref: "#/components/schemas/Week"}
                  simulation: {anyOf: [{$ref: "#/components/schemas/Simulation"}, {type: "null"}]}
        default: {$ref: "#/components/responses/Error"}
  /report:
    get:
      summary: Who used what in a period
      parameters:
        - {name: from, in: query, description: "A month, a date and time, or a span ago", schema: {type: string}}
        - {name: to, in: query, description: Likewise, schema: {type: string}}
        - name: by
          in: query
          description: "Of user, project, queue, donor and host, with commas"
          schema: {type: string}
        - {name: absent, in: query, description: "A span; by default 7d", schema: {type: string}}
        - {name: format, in: query, description: "By default, json", schema: {enum: [json, csv]}}
      responses:
        "200":
          description: "As `nightjar report`"
          content:
            application/json:
              schema:
                type: object
                required: [from, to, rows, absent_donors]
                properties:
                  from: {$ref: "#/components/schemas/Time"}
                  to: {$ref: "#/components/schemas/Time"}
                  rows:
                    type: array
                    items:
                      type: object
                      required: [attempts, mean_wait_s, max_wait_s, slot_hours, cpu_hours, gpu_hours]
                      properties:
                        attempts: {type: integer}
                        mean_wait_s: {type: number}
                        max_wait_s: {type: number}
                        slot_hours: {type: number}
                        cpu_hours: {type: number}
                        gpu_hours: {type: number}
                  absent_donors:
                    type: array
                    items:
                      type: object
                      required: [name, last_seen]
                      properties: {name: {type: string}, last_seen: {$ref: "#/components/schemas/Time"}}
            text/csv: {}
        default: {$ref: "#/components/responses/Error"}
  /openapi.json:
    get:
      summary: This document
      responses:
        "200": {description: The document, content: {application/json: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/Error"}
components:
  securitySchemes: {token: {type: http, scheme: bearer, description: "From `nightjar token create`"}}
  parameters:
    job: {name: job, in: path, required: true, schema: {type: integer}}
    task: {name: task, in: path, required: true, description: "1 unless the job is an array", schema: {type: integer}}
    host: {name: host, in: path, required: true, schema: {type: string}}
    cursor: {name: cursor, in: query, description: "The `next` of the page before", schema: {type: string}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    key: {name: Idempotency-Key, in: header, schema: {type: string}}
  responses:
    Error:
      description: >-
        400 for a mistake, 401 without a good token, 403, 404, 405, 408, 409 if the job has ended, 413 or 431 if too
        large, 429 if too many, 503 while the scheduler cannot answer
      content: {application/json: {schema: {type: object, required: [error], properties: {error: {type: string}}}}}
  schemas:
    Time: {type: string, format: date-time}
    Session:
      type: object
      required: [user, operator, read_only, expires_at, version]
      properties:
        user: {type: string}
        operator: {type: boolean}
        read_only: {type: boolean}
        expires_at: {$ref: "#/components/schemas/Time"}
        version: {type: string}
    Summary:
      type: object
      required: [id, task_count, succeeded, failed, running, in_error, held, ended_at, cause, state]
      properties:
        id: {type: integer}
        task_count: {type: integer}
        succeeded: {type: integer}
        failed: {type: integer}
        running: {type: integer}
        in_error: {type: integer}
        held: {type: boolean, description: "Some tasks wait, and all of those are held"}
        ended_at: {anyOf: [{$ref: "#/components/schemas/Time"}, {type: "null"}]}
        cause: {type: [string, "null"]}
        state: {enum: [waiting, held, running, error, halted, succeeded, failed]}
    Request:
      type: object
      required: [name, owner, group, account, project, priority, submitted_at, resources, parallel_environment]
      properties:
        name: {type: string}
        owner: {type: string}
        group: {type: string}
        account: {type: [string, "null"]}
        project: {type: [string, "null"]}
        priority: {type: integer}
        submitted_at: {$ref: "#/components/schemas/Time"}
        resources: {type: object, additionalProperties: {type: string}}
        parallel_environment: {type: [string, "null"]}
    JobLine:
      allOf:
        - {$ref: "#/components/schemas/Summary"}
        - type: object
          required: [name, owner, submitted_at]
          properties: {name: {type: string}, owner: {type: string}, submitted_at: {$ref: "#/components/schemas/Time"}}
    Job:
      description: >-
        As `nightjar why --json`, without the peak use. Only its owner gets the fields that are not required.
      allOf:
        - {$ref: "#/components/schemas/Summary"}
        - {$ref: "#/components/schemas/Request"}
        - type: object
          required:
            [verdict, sweep, array, max_running, min_slots, max_slots, memory_bytes_per_slot, queues, deadline,
             expected_start, start_after, retries, context, directory, stdout, stderr, predecessors, successors,
             excluded_hosts, silent_hosts, reason, rows, errors, usage]
          properties:
            verdict: {type: string}
            sweep: {type: boolean}
            array: {type: [string, "null"]}
            max_running: {type: [integer, "null"]}
            min_slots: {type: integer}
            max_slots: {type: integer}
            memory_bytes_per_slot: {type: integer}
            queues: {type: array, items: {type: string}}
            deadline: {anyOf: [{$ref: "#/components/schemas/Time"}, {type: "null"}]}
            expected_start: {anyOf: [{$ref: "#/components/schemas/Time"}, {type: "null"}]}
            start_after: {anyOf: [{$ref: "#/components/schemas/Time"}, {type: "null"}]}
            retries: {type: integer}
            context: {type: array, items: {type: string}}
            directory: {type: [string, "null"]}
            stdout: {type: [string, "null"]}
            stderr: {type: [string, "null"]}
            predecessors: {type: array, items: {type: integer}}
            successors: {type: array, items: {type: integer}}
            excluded_hosts: {type: array, items: {type: string}}
            silent_hosts: {type: array, items: {type: string}}
            reason: {anyOf: [{$ref: "#/components/schemas/Reason"}, {type: "null"}]}
            command: {type: string}
            arguments: {type: array, items: {type: string}}
            outputs: {type: array, items: {type: string}}
            warnings: {type: array, items: {type: string}}
            seed: {type: string}
            environment: {type: object, additionalProperties: {type: string}}
            rows:
              type: array
              items:
                type: object
                required: [state, queue, host, slots, tasks]
                properties:
                  state: {type: string}
                  queue: {type: [string, "null"]}
                  host: {type: [string, "null"]}
                  slots: {type: integer}
                  tasks: {type: [string, "null"]}
            errors:
              type: array
              items:
                type: object
                required: [task, message]
                properties: {task: {type: integer}, message: {type: string}}
            usage:
              type: array
              items:
                type: object
                required: [task, cpu_s, max_resident_bytes, max_virtual_bytes]
                properties:
                  task: {type: integer}
                  cpu_s: {type: number}
                  max_resident_bytes: {type: integer}
                  max_virtual_bytes: {type: integer}
    Reason:
      type: object
      required: [rule, subject, wanted, available, host, text, remedy]
      properties:
        rule: {type: string}
        subject: {type: [string, "null"]}
        wanted: {type: [string, "null"]}
        available: {type: [string, "null"]}
        host: {type: [string, "null"]}
        text: {type: string}
        remedy: {type: [string, "null"]}
    Task:
      type: object
      required: [task, parameters, seed, outcome, exit_status, host, started_at, wallclock_s, cpu_s, cause, results]
      properties:
        task: {type: integer}
        parameters: {type: object, additionalProperties: {type: string}}
        seed: {type: [string, "null"]}
        outcome: {enum: [succeeded, failed, cancelled, error, missing]}
        exit_status: {type: [integer, "null"]}
        host: {type: [string, "null"]}
        started_at: {anyOf: [{$ref: "#/components/schemas/Time"}, {type: "null"}]}
        wallclock_s: {type: [number, "null"]}
        cpu_s: {type: [number, "null"]}
        cause: {type: [string, "null"]}
        results: {type: object, additionalProperties: {type: string}}
    Attempt:
      allOf:
        - {$ref: "#/components/schemas/Request"}
        - type: object
          required:
            [id, task, last_task, attempt, decisive, host, queue, slots, ending, exit_status, signal, cause, deleted_by,
             started_at, ended_at, wallclock_s, cpu_s, max_resident_bytes, max_virtual_bytes]
          properties:
            id: {type: integer}
            task: {type: [integer, "null"]}
            last_task: {type: [integer, "null"]}
            attempt: {type: integer}
            decisive: {type: boolean}
            host: {type: [string, "null"]}
            queue: {type: [string, "null"]}
            slots: {type: integer}
            ending: {type: string}
            exit_status: {type: [integer, "null"]}
            signal: {type: [integer, "null"]}
            cause: {type: string}
            deleted_by: {type: [string, "null"]}
            started_at: {anyOf: [{$ref: "#/components/schemas/Time"}, {type: "null"}]}
            ended_at: {$ref: "#/components/schemas/Time"}
            wallclock_s: {type: number}
            cpu_s: {type: number}
            max_resident_bytes: {type: integer}
            max_virtual_bytes: {type: integer}
    Host:
      type: object
      required:
        [name, connected, donor, slots, used_slots, offered_slots, tasks, memory_bytes, memory_used_bytes, load, arch,
         sockets, cores, processors, speed, release, gpus, scratch_bytes, scratch_free_bytes, groups, scheduler_addresses,
         drained, maintenance, alarms, held_back, fault, attempts, slot_hours]
      properties:
        name: {type: string}
        connected: {type: boolean}
        donor: {type: boolean}
        slots: {type: integer}
        used_slots: {type: integer}
        offered_slots: {type: [integer, "null"]}
        tasks: {type: integer}
        memory_bytes: {type: integer}
        memory_used_bytes: {type: [integer, "null"]}
        load: {type: [number, "null"]}
        arch: {type: string}
        sockets: {type: integer}
        cores: {type: integer}
        processors: {type: integer}
        speed: {type: number}
        release: {type: string}
        gpus: {type: array, items: {type: string}}
        scratch_bytes: {type: integer}
        scratch_free_bytes: {type: [integer, "null"]}
        groups: {type: array, items: {type: string}}
        scheduler_addresses: {type: array, items: {type: string}}
        drained: {type: [string, "null"]}
        maintenance: {type: [string, "null"]}
        alarms: {type: array, items: {type: string}}
        held_back: {type: [string, "null"]}
        fault: {type: [string, "null"]}
        attempts: {type: integer}
        slot_hours: {type: number}
    Queue:
      type: object
      required: [name, order, window, open, slots, used_slots, waiting_tasks, running_tasks, suspended_tasks]
      properties:
        name: {type: string}
        order: {type: string}
        window: {type: [string, "null"]}
        open: {type: boolean}
        slots: {type: integer}
        used_slots: {type: integer}
        waiting_tasks: {type: integer}
        running_tasks: {type: integer}
        suspended_tasks: {type: integer}
    Version:
      type: object
      required: [version, applied_at, applied_by, origin, restores]
      properties:
        version: {type: integer}
        applied_at: {anyOf: [{$ref: "#/components/schemas/Time"}, {type: "null"}]}
        applied_by: {type: [string, "null"]}
        origin: {type: [string, "null"]}
        restores: {type: [integer, "null"]}
        text: {type: string}
    Week:
      type: object
      required: [monday, timezone, now_minute, windows]
      properties:
        monday: {type: string}
        timezone: {type: string}
        now_minute: {type: integer}
        windows:
          type: array
          items:
            type: object
            required: [name, queues, openings]
            properties:
              name: {type: string}
              queues: {type: array, items: {type: string}}
              openings:
                type: array
                items:
                  type: object
                  required: [day, from_minute, to_minute]
                  properties: {day: {type: integer}, from_minute: {type: integer}, to_minute: {type: integer}}
    Figures:
      type: object
      required:
        [jobs, mean_wait_s, max_wait_s, mean_bounded_slowdown, utilisation, makespan_s, evictions, killed, never_ran]
      properties:
        jobs: {type: number}
        mean_wait_s: {type: number}
        max_wait_s: {type: number}
        mean_bounded_slowdown: {type: number}
        utilisation: {type: number}
        makespan_s: {type: number}
        evictions: {type: number}
        killed: {type: number}
        never_ran: {type: number}
    Simulation:
      type: object
      required: [since, present, draft]
      properties:
        since: {$ref: "#/components/schemas/Time"}
        present: {$ref: "#/components/schemas/Figures"}
        draft: {$ref: "#/components/schemas/Figures"}
    Choice: {type: object, properties: {tasks: {type: string, description: "Such as 5-20:5; by default, all"}}}
