CREATE TABLE nightjar_data.applications (name text PRIMARY KEY, record bytea NOT NULL);

-- What a staged attempt sent back. Its small bundles are in `record`, and its large ones in the store's folder.
CREATE TABLE nightjar_data.results (
  job bigint NOT NULL,
  task integer NOT NULL,
  attempt integer NOT NULL,
  uid bigint NOT NULL,
  bytes bigint NOT NULL,
  fetched_us bigint,
  record bytea NOT NULL,
  PRIMARY KEY (job, task, attempt)
);

-- For a host's history. Rows are added in order of time, so this kind of index costs a commit next to nothing.
CREATE INDEX attempts_by_end ON nightjar_data.attempts USING brin (ended_us);

CREATE VIEW nightjar.results AS
SELECT job, task, attempt, uid, bytes, nightjar.as_time(fetched_us) AS fetched_at FROM nightjar_data.results;
