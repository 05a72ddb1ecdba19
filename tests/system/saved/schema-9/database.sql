--
-- PostgreSQL database dump
--

\restrict 6xfJ9tBcrObQRMC94064c6WeY2q8LEt8x9Qg1OaWtTcv0kO4bud5sdnBMtZkAf1

-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: nightjar; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA nightjar;


--
-- Name: nightjar_data; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA nightjar_data;


--
-- Name: row_key; Type: TYPE; Schema: nightjar_data; Owner: -
--

CREATE TYPE nightjar_data.row_key AS (
	job bigint,
	task integer,
	attempt integer
);


--
-- Name: as_text(bytea); Type: FUNCTION; Schema: nightjar; Owner: -
--

CREATE FUNCTION nightjar.as_text(bytes bytea) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN convert_from(bytes, 'UTF8');
EXCEPTION WHEN character_not_in_repertoire OR untranslatable_character THEN
  RETURN encode(bytes, 'escape');
END $$;


--
-- Name: as_time(bigint); Type: FUNCTION; Schema: nightjar; Owner: -
--

CREATE FUNCTION nightjar.as_time(microseconds bigint) RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    AS $$
  SELECT timestamptz 'epoch' + microseconds * interval '1 microsecond'
$$;


--
-- Name: refuse_deposed_leader(); Type: FUNCTION; Schema: nightjar_data; Owner: -
--

CREATE FUNCTION nightjar_data.refuse_deposed_leader() RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
  RAISE EXCEPTION 'another scheduler has taken over';
END $$;


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: attempts; Type: TABLE; Schema: nightjar_data; Owner: -
--

CREATE TABLE nightjar_data.attempts (
    job bigint NOT NULL,
    task integer NOT NULL,
    attempt integer NOT NULL,
    last_task integer NOT NULL,
    host text NOT NULL,
    queue text NOT NULL,
    slots integer NOT NULL,
    decisive boolean NOT NULL,
    ending text NOT NULL,
    exit_status bigint,
    signal bigint NOT NULL,
    cause bytea NOT NULL,
    started_us bigint,
    ended_us bigint NOT NULL,
    cpu_us bigint NOT NULL,
    max_resident_bytes bigint NOT NULL,
    usage bytea NOT NULL,
    deleted_by bytea NOT NULL,
    suspended_us bigint DEFAULT 0 NOT NULL,
    transfer_us bigint DEFAULT 0 NOT NULL,
    waited_us bigint,
    project bytea DEFAULT '\x'::bytea NOT NULL,
    resources text DEFAULT ''::text NOT NULL,
    result_values bytea DEFAULT '\x'::bytea NOT NULL
);


--
-- Name: live_attempts; Type: TABLE; Schema: nightjar_data; Owner: -
--

CREATE TABLE nightjar_data.live_attempts (
    job bigint NOT NULL,
    task integer NOT NULL,
    attempt integer NOT NULL,
    host text NOT NULL,
    queue text NOT NULL,
    slots integer NOT NULL,
    dispatched_us bigint NOT NULL,
    record bytea NOT NULL
)
WITH (vacuum_truncate=off, autovacuum_vacuum_cost_delay='0');


--
-- Name: attempts; Type: VIEW; Schema: nightjar; Owner: -
--

CREATE VIEW nightjar.attempts AS
 SELECT attempts.job,
    attempts.task,
    attempts.last_task,
    attempts.attempt,
    NULLIF(attempts.host, ''::text) AS host,
    NULLIF(attempts.queue, ''::text) AS queue,
    attempts.slots,
    nightjar.as_time(attempts.started_us) AS started_at,
    nightjar.as_time(attempts.ended_us) AS ended_at,
    attempts.ending,
    attempts.exit_status,
    nightjar.as_text(attempts.cause) AS cause,
    attempts.decisive,
    ((attempts.cpu_us)::double precision / ('1000000'::numeric)::double precision) AS cpu_seconds,
    attempts.max_resident_bytes
   FROM nightjar_data.attempts
UNION ALL
 SELECT live_attempts.job,
    live_attempts.task,
    live_attempts.task AS last_task,
    live_attempts.attempt,
    live_attempts.host,
    live_attempts.queue,
    live_attempts.slots,
    nightjar.as_time(live_attempts.dispatched_us) AS started_at,
    NULL::timestamp with time zone AS ended_at,
    NULL::text AS ending,
    NULL::bigint AS exit_status,
    NULL::text AS cause,
    false AS decisive,
    NULL::double precision AS cpu_seconds,
    NULL::bigint AS max_resident_bytes
   FROM nightjar_data.live_attempts;


--
-- Name: events; Type: TABLE; Schema: nightjar_data; Owner: -
--

CREATE TABLE nightjar_data.events (
    at_us bigint NOT NULL,
    kind text NOT NULL,
    actor bytea NOT NULL,
    job bigint,
    detail bytea NOT NULL,
    host text
);


--
-- Name: events; Type: VIEW; Schema: nightjar; Owner: -
--

CREATE VIEW nightjar.events AS
 SELECT nightjar.as_time(events.at_us) AS at,
    events.kind,
    nightjar.as_text(events.actor) AS actor,
    events.job,
    nightjar.as_text(events.detail) AS detail,
    events.host
   FROM nightjar_data.events;


--
-- Name: hosts; Type: TABLE; Schema: nightjar_data; Owner: -
--

CREATE TABLE nightjar_data.hosts (
    name text NOT NULL,
    slots bigint NOT NULL,
    memory_bytes bigint NOT NULL,
    arch text NOT NULL,
    record bytea NOT NULL,
    scheduler_addresses text
);


--
-- Name: hosts; Type: VIEW; Schema: nightjar; Owner: -
--

CREATE VIEW nightjar.hosts AS
 SELECT hosts.name,
    hosts.slots,
    hosts.memory_bytes,
    hosts.arch,
    hosts.scheduler_addresses
   FROM nightjar_data.hosts;


--
-- Name: job_results; Type: TABLE; Schema: nightjar_data; Owner: -
--

CREATE TABLE nightjar_data.job_results (
    job bigint NOT NULL,
    ended_us bigint NOT NULL,
    succeeded bigint NOT NULL,
    failed bigint NOT NULL,
    first_failure bytea NOT NULL
);


--
-- Name: jobs; Type: TABLE; Schema: nightjar_data; Owner: -
--

CREATE TABLE nightjar_data.jobs (
    id bigint NOT NULL,
    uid bigint NOT NULL,
    owner bytea NOT NULL,
    name bytea NOT NULL,
    submitted_us bigint NOT NULL,
    tasks bigint NOT NULL,
    script_hash bytea NOT NULL,
    environment_hash bytea NOT NULL,
    record bytea NOT NULL,
    design_hash bytea DEFAULT '\x'::bytea NOT NULL
);


--
-- Name: live_jobs; Type: TABLE; Schema: nightjar_data; Owner: -
--

CREATE TABLE nightjar_data.live_jobs (
    job bigint NOT NULL,
    succeeded bigint NOT NULL,
    failed bigint NOT NULL,
    record bytea NOT NULL
)
WITH (fillfactor='80', vacuum_truncate=off, autovacuum_vacuum_cost_delay='0');


--
-- Name: jobs; Type: VIEW; Schema: nightjar; Owner: -
--

CREATE VIEW nightjar.jobs AS
 SELECT j.id,
    nightjar.as_text(j.owner) AS owner,
    j.uid,
    nightjar.as_text(j.name) AS name,
    nightjar.as_time(j.submitted_us) AS submitted_at,
    nightjar.as_time(r.ended_us) AS ended_at,
        CASE
            WHEN (r.job IS NULL) THEN 'unfinished'::text
            WHEN (r.failed = 0) THEN 'succeeded'::text
            ELSE 'failed'::text
        END AS state,
    j.tasks,
    COALESCE(r.succeeded, l.succeeded) AS succeeded,
    COALESCE(r.failed, l.failed) AS failed
   FROM ((nightjar_data.jobs j
     LEFT JOIN nightjar_data.job_results r ON ((r.job = j.id)))
     LEFT JOIN nightjar_data.live_jobs l ON ((l.job = j.id)));


--
-- Name: policy_versions; Type: TABLE; Schema: nightjar_data; Owner: -
--

CREATE TABLE nightjar_data.policy_versions (
    version integer NOT NULL,
    applied_us bigint NOT NULL,
    applied_by bytea NOT NULL,
    origin bytea NOT NULL,
    text bytea NOT NULL,
    restores integer
);


--
-- Name: policy_versions; Type: VIEW; Schema: nightjar; Owner: -
--

CREATE VIEW nightjar.policy_versions AS
 SELECT policy_versions.version,
    nightjar.as_time(policy_versions.applied_us) AS applied_at,
    nightjar.as_text(policy_versions.applied_by) AS applied_by,
    nightjar.as_text(policy_versions.origin) AS origin,
    policy_versions.restores,
    nightjar.as_text(policy_versions.text) AS text
   FROM nightjar_data.policy_versions;


--
-- Name: results; Type: TABLE; Schema: nightjar_data; Owner: -
--

CREATE TABLE nightjar_data.results (
    job bigint NOT NULL,
    task integer NOT NULL,
    attempt integer NOT NULL,
    uid bigint NOT NULL,
    bytes bigint NOT NULL,
    fetched_us bigint,
    record bytea NOT NULL,
    decisive boolean DEFAULT true NOT NULL
);


--
-- Name: results; Type: VIEW; Schema: nightjar; Owner: -
--

CREATE VIEW nightjar.results AS
 SELECT results.job,
    results.task,
    results.attempt,
    results.uid,
    results.bytes,
    nightjar.as_time(results.fetched_us) AS fetched_at
   FROM nightjar_data.results;


--
-- Name: applications; Type: TABLE; Schema: nightjar_data; Owner: -
--

CREATE TABLE nightjar_data.applications (
    name text NOT NULL,
    record bytea NOT NULL
);


--
-- Name: authority; Type: TABLE; Schema: nightjar_data; Owner: -
--

CREATE TABLE nightjar_data.authority (
    record bytea NOT NULL
);


--
-- Name: blobs; Type: TABLE; Schema: nightjar_data; Owner: -
--

CREATE TABLE nightjar_data.blobs (
    hash bytea NOT NULL,
    content bytea NOT NULL
);


--
-- Name: invitations; Type: TABLE; Schema: nightjar_data; Owner: -
--

CREATE TABLE nightjar_data.invitations (
    name text NOT NULL,
    record bytea NOT NULL
);


--
-- Name: leadership; Type: TABLE; Schema: nightjar_data; Owner: -
--

CREATE TABLE nightjar_data.leadership (
    epoch bigint NOT NULL,
    is_the_one_row boolean DEFAULT true NOT NULL,
    CONSTRAINT leadership_is_the_one_row_check CHECK (is_the_one_row)
);


--
-- Name: ledger; Type: TABLE; Schema: nightjar_data; Owner: -
--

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


--
-- Name: live_tasks; Type: TABLE; Schema: nightjar_data; Owner: -
--

CREATE TABLE nightjar_data.live_tasks (
    job bigint NOT NULL,
    task integer NOT NULL,
    record bytea NOT NULL
)
WITH (vacuum_truncate=off);


--
-- Name: maintenance; Type: TABLE; Schema: nightjar_data; Owner: -
--

CREATE TABLE nightjar_data.maintenance (
    name text NOT NULL,
    record bytea NOT NULL
);


--
-- Name: memberships; Type: TABLE; Schema: nightjar_data; Owner: -
--

CREATE TABLE nightjar_data.memberships (
    name text NOT NULL,
    record bytea NOT NULL
);


--
-- Name: migrations; Type: TABLE; Schema: nightjar_data; Owner: -
--

CREATE TABLE nightjar_data.migrations (
    version integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: queue_switches; Type: TABLE; Schema: nightjar_data; Owner: -
--

CREATE TABLE nightjar_data.queue_switches (
    name text NOT NULL,
    record bytea NOT NULL
);


--
-- Name: receipts; Type: TABLE; Schema: nightjar_data; Owner: -
--

CREATE TABLE nightjar_data.receipts (
    at_us bigint NOT NULL,
    uid bigint NOT NULL,
    key bytea NOT NULL,
    reply bytea NOT NULL
)
WITH (vacuum_truncate=off);


--
-- Name: restorations; Type: TABLE; Schema: nightjar_data; Owner: -
--

CREATE TABLE nightjar_data.restorations (
    last_job bigint NOT NULL,
    holds_jobs boolean NOT NULL,
    is_settled boolean DEFAULT false NOT NULL
);


--
-- Name: tokens; Type: TABLE; Schema: nightjar_data; Owner: -
--

CREATE TABLE nightjar_data.tokens (
    name text NOT NULL,
    record bytea NOT NULL
);


--
-- Name: usage; Type: TABLE; Schema: nightjar_data; Owner: -
--

CREATE TABLE nightjar_data.usage (
    is_project boolean NOT NULL,
    name bytea NOT NULL,
    record bytea NOT NULL
)
WITH (fillfactor='50', vacuum_truncate=off);


--
-- Name: windows; Type: TABLE; Schema: nightjar_data; Owner: -
--

CREATE TABLE nightjar_data.windows (
    name text NOT NULL,
    record bytea NOT NULL
);


--
-- Data for Name: applications; Type: TABLE DATA; Schema: nightjar_data; Owner: -
--

COPY nightjar_data.applications (name, record) FROM stdin;
\.


--
-- Data for Name: attempts; Type: TABLE DATA; Schema: nightjar_data; Owner: -
--

COPY nightjar_data.attempts (job, task, attempt, last_task, host, queue, slots, decisive, ending, exit_status, signal, cause, started_us, ended_us, cpu_us, max_resident_bytes, usage, deleted_by, suspended_us, transfer_us, waited_us, project, resources, result_values) FROM stdin;
1	2	1	2	example	all.q	1	t	exited	3	0	\\x6578697465642077697468207374617475732033	1799414602659741	1799414602661423	1412	2867200	\\x10840b188080af01208080af01287d4801	\\x	0	0	102	\\x		\\x
1	1	1	1	example	all.q	1	t	exited	0	0	\\x6578697465642077697468207374617475732030	1799414602659759	1799414602661524	1487	2977792	\\x10cf0b1880e0b5012080e0b501287d4801	\\x	0	0	102	\\x		\\x
1	3	1	3	example	all.q	1	t	exited	0	0	\\x6578697465642077697468207374617475732030	1799414602664098	1799414602665811	1584	2932736	\\x10b00c188080b301208080b301287d4801	\\x	0	0	12077	\\x		\\x
2	1	1	1	example	all.q	1	t	exited	0	0	\\x6578697465642077697468207374617475732030	1799414602683609	1799414602685206	1424	2928640	\\x10900b1880e0b2012080e0b201288101400848015001	\\x	0	0	77	\\x		\\x7371756172653d340a
2	2	1	2	example	all.q	1	t	exited	0	0	\\x6578697465642077697468207374617475732030	1799414602683594	1799414602685531	1597	2830336	\\x08bd0c1880e0ac012080e0ac01287f400848015001	\\x	0	0	77	\\x		\\x7371756172653d390a
\.


--
-- Data for Name: authority; Type: TABLE DATA; Schema: nightjar_data; Owner: -
--

COPY nightjar_data.authority (record) FROM stdin;
\.


--
-- Data for Name: blobs; Type: TABLE DATA; Schema: nightjar_data; Owner: -
--

COPY nightjar_data.blobs (hash, content) FROM stdin;
\\x73276c689d44a422b71675b8f9213c5ecf6813449882e0b50e573f02bf3242b9	\\x65786974202428285347455f5441534b5f4944203d3d2032203f2033203a203029290a
\\x90c15767e218967f61710cbd003683e12985b153254058e493daa578516d1a4e	\\x1a105347455f4f5f484f4d453d2f726f6f741a295347455f4f5f504154483d2f746d702f6578616d706c652f62696e3a2f7573722f62696e3a2f62696e1a0d5347455f4f5f484f53543d766d
\\x9464b237a3c28de45652c4b67116224d783c718d5fd887304a49a1c281609bb8	\\x6563686f207371756172653d24282878202a20782929203e244e494748544a41525f524553554c540a
\\xbcf078da0f20479577dc3246c27d368fc5d25177ae5217aa1a91a640d5593329	\\x0a090a01781204320033001801
\\xf084006c8b2335bfbc6476aabe86d99847a1e87ccf1f018dddc8f858a5972b59	\\x747220612d7a20412d5a203c696e203e6f75740a
\\xa17fcf0a2f50e2d495e4f90ce263410edc183add6c62699a2facbccf60410f74	\\x747275650a
\.


--
-- Data for Name: events; Type: TABLE DATA; Schema: nightjar_data; Owner: -
--

COPY nightjar_data.events (at_us, kind, actor, job, detail, host) FROM stdin;
1799414602622248	host connected	\\x	\N	\\x3220736c6f7473	example
1799414602636576	policy applied	\\x726f6f74	\N	\\x31	\N
\.


--
-- Data for Name: hosts; Type: TABLE DATA; Schema: nightjar_data; Owner: -
--

COPY nightjar_data.hosts (name, slots, memory_bytes, arch, record, scheduler_addresses) FROM stdin;
example	2	25272467456	lx-amd64	\\x0a076578616d706c651002188080ed925e20022a086c782d616d643634323538643936333230322d333335382d343931622d383337302d6237616364623639333862392035623930313630663833306638613962380140024a031a01004a0510011a01015880a0e7f1ef07619a9999999999f13f720f3132372e302e302e313a3334323937820105302e312e30	127.0.0.1:34297
\.


--
-- Data for Name: invitations; Type: TABLE DATA; Schema: nightjar_data; Owner: -
--

COPY nightjar_data.invitations (name, record) FROM stdin;
\.


--
-- Data for Name: job_results; Type: TABLE DATA; Schema: nightjar_data; Owner: -
--

COPY nightjar_data.job_results (job, ended_us, succeeded, failed, first_failure) FROM stdin;
1	1799414602665958	2	1	\\x7461736b20323a206578697465642077697468207374617475732033
2	1799414602685687	2	0	\\x
\.


--
-- Data for Name: jobs; Type: TABLE DATA; Schema: nightjar_data; Owner: -
--

COPY nightjar_data.jobs (id, uid, owner, name, submitted_us, tasks, script_hash, environment_hash, record, design_hash) FROM stdin;
1	0	\\x726f6f74	\\x6172726179	1799414602649577	3	\\x73276c689d44a422b71675b8f9213c5ecf6813449882e0b50e573f02bf3242b9	\\x90c15767e218967f61710cbd003683e12985b153254058e493daa578516d1a4e	\\x080112152204726f6f742a04726f6f7432076578616d706c651a390a05617272617912001a060801100318016a05535444494e9a010c2f746d702f6578616d706c65aa01092f6465762f6e756c6cb80101c0011220e99fc7e1ed9199032a2073276c689d44a422b71675b8f9213c5ecf6813449882e0b50e573f02bf3242b9322090c15767e218967f61710cbd003683e12985b153254058e493daa578516d1a4e	\\x
2	0	\\x726f6f74	\\x7377656570	1799414602681961	2	\\x9464b237a3c28de45652c4b67116224d783c718d5fd887304a49a1c281609bb8	\\x90c15767e218967f61710cbd003683e12985b153254058e493daa578516d1a4e	\\x080212152204726f6f742a04726f6f7432076578616d706c651a4b0a05737765657012001a060801100218016a097371756172652e736892010c2f746d702f6578616d706c659a010c2f746d702f6578616d706c65c00112c2020b08c3d298abb5dec0c4d70120e99cc9e1ed9199032a209464b237a3c28de45652c4b67116224d783c718d5fd887304a49a1c281609bb8322090c15767e218967f61710cbd003683e12985b153254058e493daa578516d1a4e4220bcf078da0f20479577dc3246c27d368fc5d25177ae5217aa1a91a640d5593329	\\xbcf078da0f20479577dc3246c27d368fc5d25177ae5217aa1a91a640d5593329
3	0	\\x726f6f74	\\x68656c64	1799414602703378	1	\\xf084006c8b2335bfbc6476aabe86d99847a1e87ccf1f018dddc8f858a5972b59	\\x90c15767e218967f61710cbd003683e12985b153254058e493daa578516d1a4e	\\x080312152204726f6f742a04726f6f7432076578616d706c651a7b0a0468656c641202580130016a05535444494e92010c2f746d702f6578616d706c659a010c2f746d702f6578616d706c65c00112a2023e0a0f2f746d702f6578616d706c652f696e1202696e1a270a20615225a4344c29ea8c4068e0ecce19173b4c0d588c426d4ad15be7711c9cc7b21056188604aa02036f75742092c4cae1ed9199032a20f084006c8b2335bfbc6476aabe86d99847a1e87ccf1f018dddc8f858a5972b59322090c15767e218967f61710cbd003683e12985b153254058e493daa578516d1a4e	\\x
4	0	\\x726f6f74	\\x6166746572	1799414602710035	1	\\xa17fcf0a2f50e2d495e4f90ce263410edc183add6c62699a2facbccf60410f74	\\x90c15767e218967f61710cbd003683e12985b153254058e493daa578516d1a4e	\\x080412152204726f6f742a04726f6f7432076578616d706c651a370a05616674657212004a0468656c646a05535444494e9a010c2f746d702f6578616d706c65aa01092f6465762f6e756c6cb80101c001122093f8cae1ed9199032a20a17fcf0a2f50e2d495e4f90ce263410edc183add6c62699a2facbccf60410f74322090c15767e218967f61710cbd003683e12985b153254058e493daa578516d1a4e3a0408031001	\\x
\.


--
-- Data for Name: leadership; Type: TABLE DATA; Schema: nightjar_data; Owner: -
--

COPY nightjar_data.leadership (epoch, is_the_one_row) FROM stdin;
1	t
\.


--
-- Data for Name: ledger; Type: TABLE DATA; Schema: nightjar_data; Owner: -
--

COPY nightjar_data.ledger (owner, project, queue, host, resources, slots, evicted, started_us, ended_us, attempts, ran_us, cpu_us, waits, waited_us, longest_wait_us) FROM stdin;
\.


--
-- Data for Name: live_attempts; Type: TABLE DATA; Schema: nightjar_data; Owner: -
--

COPY nightjar_data.live_attempts (job, task, attempt, host, queue, slots, dispatched_us, record) FROM stdin;
\.


--
-- Data for Name: live_jobs; Type: TABLE DATA; Schema: nightjar_data; Owner: -
--

COPY nightjar_data.live_jobs (job, succeeded, failed, record) FROM stdin;
3	0	0	\\x0a02000012020000
4	0	0	\\x0a020000
\.


--
-- Data for Name: live_tasks; Type: TABLE DATA; Schema: nightjar_data; Owner: -
--

COPY nightjar_data.live_tasks (job, task, record) FROM stdin;
\.


--
-- Data for Name: maintenance; Type: TABLE DATA; Schema: nightjar_data; Owner: -
--

COPY nightjar_data.maintenance (name, record) FROM stdin;
\.


--
-- Data for Name: memberships; Type: TABLE DATA; Schema: nightjar_data; Owner: -
--

COPY nightjar_data.memberships (name, record) FROM stdin;
example	\\x0a076578616d706c65480551f2cb608c4814a23f
\.


--
-- Data for Name: migrations; Type: TABLE DATA; Schema: nightjar_data; Owner: -
--

COPY nightjar_data.migrations (version, applied_at) FROM stdin;
1	2027-01-08 13:23:22.534092+00
2	2027-01-08 13:23:22.560011+00
3	2027-01-08 13:23:22.567193+00
4	2027-01-08 13:23:22.570662+00
5	2027-01-08 13:23:22.579084+00
6	2027-01-08 13:23:22.583745+00
7	2027-01-08 13:23:22.586688+00
8	2027-01-08 13:23:22.589279+00
9	2027-01-08 13:23:22.589888+00
\.


--
-- Data for Name: policy_versions; Type: TABLE DATA; Schema: nightjar_data; Owner: -
--

COPY nightjar_data.policy_versions (version, applied_us, applied_by, origin, text, restores) FROM stdin;
1	1799414602636576	\\x726f6f74	\\x706f6c6963792e79616d6c	\\x7175657565733a207b616c6c2e713a207b6f726465723a20666169722d73686172657d7d0a	\N
\.


--
-- Data for Name: queue_switches; Type: TABLE DATA; Schema: nightjar_data; Owner: -
--

COPY nightjar_data.queue_switches (name, record) FROM stdin;
\.


--
-- Data for Name: receipts; Type: TABLE DATA; Schema: nightjar_data; Owner: -
--

COPY nightjar_data.receipts (at_us, uid, key, reply) FROM stdin;
1799414602636605	0	\\x7a6e4287d2c8cbe4101a4bd4de53e097	\\x4a4b0a2a4e6f206a6f62206d6f766573206f722069732073746f7070656420283020756e66696e6973686564292e0a1d506f6c6963792076657273696f6e203120697320696e20666f7263652e
1799414602649667	0	\\x227e44c5160e7536556b6ccde513ec11	\\x12020801
1799414602682029	0	\\x46b72c9c89787d509a060016ba4d92c8	\\x12020802
1799414602703444	0	\\x5fde1132759f278428dc0b874a699d7b	\\x120408031801
1799414602710101	0	\\x3737f1229d090048f6ca695a2d699b06	\\x12020804
\.


--
-- Data for Name: restorations; Type: TABLE DATA; Schema: nightjar_data; Owner: -
--

COPY nightjar_data.restorations (last_job, holds_jobs, is_settled) FROM stdin;
\.


--
-- Data for Name: results; Type: TABLE DATA; Schema: nightjar_data; Owner: -
--

COPY nightjar_data.results (job, task, attempt, uid, bytes, fetched_us, record, decisive) FROM stdin;
\.


--
-- Data for Name: tokens; Type: TABLE DATA; Schema: nightjar_data; Owner: -
--

COPY nightjar_data.tokens (name, record) FROM stdin;
\.


--
-- Data for Name: usage; Type: TABLE DATA; Schema: nightjar_data; Owner: -
--

COPY nightjar_data.usage (is_project, name, record) FROM stdin;
f	\\x726f6f74	\\x1204726f6f7419afb13d844814a23f20f7b9c9e1ed9199032a1056629e95b4e26b3fe12538f581e46d3f
\.


--
-- Data for Name: windows; Type: TABLE DATA; Schema: nightjar_data; Owner: -
--

COPY nightjar_data.windows (name, record) FROM stdin;
\.


--
-- Name: applications applications_pkey; Type: CONSTRAINT; Schema: nightjar_data; Owner: -
--

ALTER TABLE ONLY nightjar_data.applications
    ADD CONSTRAINT applications_pkey PRIMARY KEY (name);


--
-- Name: attempts attempts_pkey; Type: CONSTRAINT; Schema: nightjar_data; Owner: -
--

ALTER TABLE ONLY nightjar_data.attempts
    ADD CONSTRAINT attempts_pkey PRIMARY KEY (job, task, attempt);


--
-- Name: blobs blobs_pkey; Type: CONSTRAINT; Schema: nightjar_data; Owner: -
--

ALTER TABLE ONLY nightjar_data.blobs
    ADD CONSTRAINT blobs_pkey PRIMARY KEY (hash);


--
-- Name: hosts hosts_pkey; Type: CONSTRAINT; Schema: nightjar_data; Owner: -
--

ALTER TABLE ONLY nightjar_data.hosts
    ADD CONSTRAINT hosts_pkey PRIMARY KEY (name);


--
-- Name: invitations invitations_pkey; Type: CONSTRAINT; Schema: nightjar_data; Owner: -
--

ALTER TABLE ONLY nightjar_data.invitations
    ADD CONSTRAINT invitations_pkey PRIMARY KEY (name);


--
-- Name: job_results job_results_pkey; Type: CONSTRAINT; Schema: nightjar_data; Owner: -
--

ALTER TABLE ONLY nightjar_data.job_results
    ADD CONSTRAINT job_results_pkey PRIMARY KEY (job);


--
-- Name: jobs jobs_pkey; Type: CONSTRAINT; Schema: nightjar_data; Owner: -
--

ALTER TABLE ONLY nightjar_data.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);


--
-- Name: leadership leadership_pkey; Type: CONSTRAINT; Schema: nightjar_data; Owner: -
--

ALTER TABLE ONLY nightjar_data.leadership
    ADD CONSTRAINT leadership_pkey PRIMARY KEY (is_the_one_row);


--
-- Name: live_attempts live_attempts_pkey; Type: CONSTRAINT; Schema: nightjar_data; Owner: -
--

ALTER TABLE ONLY nightjar_data.live_attempts
    ADD CONSTRAINT live_attempts_pkey PRIMARY KEY (job, task, attempt);


--
-- Name: live_jobs live_jobs_pkey; Type: CONSTRAINT; Schema: nightjar_data; Owner: -
--

ALTER TABLE ONLY nightjar_data.live_jobs
    ADD CONSTRAINT live_jobs_pkey PRIMARY KEY (job);


--
-- Name: live_tasks live_tasks_pkey; Type: CONSTRAINT; Schema: nightjar_data; Owner: -
--

ALTER TABLE ONLY nightjar_data.live_tasks
    ADD CONSTRAINT live_tasks_pkey PRIMARY KEY (job, task);


--
-- Name: maintenance maintenance_pkey; Type: CONSTRAINT; Schema: nightjar_data; Owner: -
--

ALTER TABLE ONLY nightjar_data.maintenance
    ADD CONSTRAINT maintenance_pkey PRIMARY KEY (name);


--
-- Name: memberships memberships_pkey; Type: CONSTRAINT; Schema: nightjar_data; Owner: -
--

ALTER TABLE ONLY nightjar_data.memberships
    ADD CONSTRAINT memberships_pkey PRIMARY KEY (name);


--
-- Name: migrations migrations_pkey; Type: CONSTRAINT; Schema: nightjar_data; Owner: -
--

ALTER TABLE ONLY nightjar_data.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);


--
-- Name: policy_versions policy_versions_pkey; Type: CONSTRAINT; Schema: nightjar_data; Owner: -
--

ALTER TABLE ONLY nightjar_data.policy_versions
    ADD CONSTRAINT policy_versions_pkey PRIMARY KEY (version);


--
-- Name: queue_switches queue_switches_pkey; Type: CONSTRAINT; Schema: nightjar_data; Owner: -
--

ALTER TABLE ONLY nightjar_data.queue_switches
    ADD CONSTRAINT queue_switches_pkey PRIMARY KEY (name);


--
-- Name: results results_pkey; Type: CONSTRAINT; Schema: nightjar_data; Owner: -
--

ALTER TABLE ONLY nightjar_data.results
    ADD CONSTRAINT results_pkey PRIMARY KEY (job, task, attempt);


--
-- Name: tokens tokens_pkey; Type: CONSTRAINT; Schema: nightjar_data; Owner: -
--

ALTER TABLE ONLY nightjar_data.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (name);


--
-- Name: usage usage_pkey; Type: CONSTRAINT; Schema: nightjar_data; Owner: -
--

ALTER TABLE ONLY nightjar_data.usage
    ADD CONSTRAINT usage_pkey PRIMARY KEY (is_project, name);


--
-- Name: windows windows_pkey; Type: CONSTRAINT; Schema: nightjar_data; Owner: -
--

ALTER TABLE ONLY nightjar_data.windows
    ADD CONSTRAINT windows_pkey PRIMARY KEY (name);


--
-- Name: attempts_by_end; Type: INDEX; Schema: nightjar_data; Owner: -
--

CREATE INDEX attempts_by_end ON nightjar_data.attempts USING brin (ended_us);


--
-- Name: attempts_of_runs; Type: INDEX; Schema: nightjar_data; Owner: -
--

CREATE INDEX attempts_of_runs ON nightjar_data.attempts USING btree (job, last_task) WHERE (last_task > task);


--
-- Name: attempts_that_failed; Type: INDEX; Schema: nightjar_data; Owner: -
--

CREATE INDEX attempts_that_failed ON nightjar_data.attempts USING btree (job, task) INCLUDE (last_task) WHERE (decisive AND (((ending = 'exited'::text) AND (exit_status = 0)) IS NOT TRUE));


--
-- Name: events_by_host; Type: INDEX; Schema: nightjar_data; Owner: -
--

CREATE INDEX events_by_host ON nightjar_data.events USING btree (host, at_us) WHERE (host IS NOT NULL);


--
-- Name: hosts_of_schedulers; Type: INDEX; Schema: nightjar_data; Owner: -
--

CREATE INDEX hosts_of_schedulers ON nightjar_data.hosts USING btree (name) WHERE (scheduler_addresses IS NOT NULL);


--
-- Name: job_results_by_end; Type: INDEX; Schema: nightjar_data; Owner: -
--

CREATE INDEX job_results_by_end ON nightjar_data.job_results USING btree (ended_us);


--
-- Name: jobs_by_name; Type: INDEX; Schema: nightjar_data; Owner: -
--

CREATE INDEX jobs_by_name ON nightjar_data.jobs USING btree (name, uid, id);


--
-- Name: ledger_by_end; Type: INDEX; Schema: nightjar_data; Owner: -
--

CREATE INDEX ledger_by_end ON nightjar_data.ledger USING brin (ended_us);


--
-- PostgreSQL database dump complete
--

\unrestrict 6xfJ9tBcrObQRMC94064c6WeY2q8LEt8x9Qg1OaWtTcv0kO4bud5sdnBMtZkAf1

