CREATE TABLE nightjar_data.memberships (name text PRIMARY KEY, record bytea NOT NULL);
CREATE TABLE nightjar_data.invitations (name text PRIMARY KEY, record bytea NOT NULL);
CREATE TABLE nightjar_data.maintenance (name text PRIMARY KEY, record bytea NOT NULL);
-- Whoever can read this can pose as any host or scheduler.
CREATE TABLE nightjar_data.authority (record bytea NOT NULL);

-- Separated by spaces. A scheduler that stands by reads them here.
ALTER TABLE nightjar_data.hosts ADD COLUMN scheduler_addresses text;
CREATE INDEX hosts_of_schedulers ON nightjar_data.hosts (name) WHERE scheduler_addresses IS NOT NULL;

ALTER TABLE nightjar_data.events ADD COLUMN host text;
UPDATE nightjar_data.events SET host = nightjar.as_text(actor), actor = '' WHERE kind LIKE 'host %';
CREATE INDEX events_by_host ON nightjar_data.events (host, at_us) WHERE host IS NOT NULL;

CREATE OR REPLACE VIEW nightjar.hosts AS
SELECT name, slots, memory_bytes, arch, scheduler_addresses FROM nightjar_data.hosts;

CREATE OR REPLACE VIEW nightjar.events AS
SELECT nightjar.as_time(at_us) AS at, kind, nightjar.as_text(actor) AS actor, job, nightjar.as_text(detail) AS detail,
       host
FROM nightjar_data.events;
