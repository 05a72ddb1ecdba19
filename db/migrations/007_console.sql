CREATE TABLE nightjar_data.tokens (name text PRIMARY KEY, record bytea NOT NULL);

-- Successes cost it nothing.
CREATE INDEX attempts_that_failed ON nightjar_data.attempts (job, task) INCLUDE (last_task)
WHERE decisive AND (ending = 'exited' AND exit_status = 0) IS NOT TRUE;
