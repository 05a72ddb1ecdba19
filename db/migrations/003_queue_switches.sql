CREATE TABLE nightjar_data.queue_switches (
  name text PRIMARY KEY,
  record bytea NOT NULL
);

-- For `qstat -s z`.
CREATE INDEX job_results_by_end ON nightjar_data.job_results (ended_us);
-- Finds the run of waiting tasks that covers a task, without reading the rows of all the tasks before it.
CREATE INDEX attempts_of_runs ON nightjar_data.attempts (job, last_task) WHERE last_task > task;
