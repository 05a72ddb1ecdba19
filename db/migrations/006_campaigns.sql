ALTER TABLE nightjar_data.jobs ADD COLUMN design_hash bytea NOT NULL DEFAULT '';

-- `result_values` is what the task wrote to $NIGHTJAR_RESULT. The rest is for billing.
ALTER TABLE nightjar_data.attempts
  ADD COLUMN suspended_us bigint NOT NULL DEFAULT 0,
  ADD COLUMN transfer_us bigint NOT NULL DEFAULT 0,
  ADD COLUMN waited_us bigint,
  ADD COLUMN project bytea NOT NULL DEFAULT '',
  ADD COLUMN resources text NOT NULL DEFAULT '',
  ADD COLUMN result_values bytea NOT NULL DEFAULT '';

-- False for an attempt that another followed, by itself or after a retry.
ALTER TABLE nightjar_data.results ADD COLUMN decisive boolean NOT NULL DEFAULT true;

-- What is kept of pruned attempts. Those that lie within one quarter of an hour are summed, and any other keeps a row,
-- so a period that begins and ends on the quarter comes to the same as before.
CREATE TABLE nightjar_data.ledger (
  owner bytea NOT NULL,
  project bytea NOT NULL,
  queue text NOT NULL,
  host text NOT NULL,
  resources text NOT NULL,
  slots integer NOT NULL,
  evicted boolean NOT NULL,
  started_us bigint NOT NULL,
  ended_us bigint NOT NULL,
  attempts bigint NOT NULL,
  ran_us bigint NOT NULL,
  cpu_us bigint NOT NULL,
  waits bigint NOT NULL,
  waited_us bigint NOT NULL,
  longest_wait_us bigint NOT NULL
);
CREATE INDEX ledger_by_end ON nightjar_data.ledger USING brin (ended_us);
