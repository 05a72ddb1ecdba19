-- Every task leaves a dead row here, so vacuuming must not be held back to its usual gentle pace.
ALTER TABLE nightjar_data.live_attempts SET (autovacuum_vacuum_cost_delay = 0);
ALTER TABLE nightjar_data.live_jobs SET (autovacuum_vacuum_cost_delay = 0);
