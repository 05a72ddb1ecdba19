CREATE TABLE nightjar_data.policy_versions (
  version integer PRIMARY KEY,
  applied_us bigint NOT NULL,
  applied_by bytea NOT NULL,
  origin bytea NOT NULL,
  text bytea NOT NULL,
  restores integer
);

CREATE TABLE nightjar_data.windows (
  name text PRIMARY KEY,
  record bytea NOT NULL
);

CREATE TABLE nightjar_data.usage (
  is_project boolean NOT NULL,
  name bytea NOT NULL,
  record bytea NOT NULL,
  PRIMARY KEY (is_project, name)
) WITH (fillfactor = 50, vacuum_truncate = off);

CREATE VIEW nightjar.policy_versions AS
SELECT version, nightjar.as_time(applied_us) AS applied_at, nightjar.as_text(applied_by) AS applied_by,
       nightjar.as_text(origin) AS origin, restores, nightjar.as_text(text) AS text
FROM nightjar_data.policy_versions;
