CREATE SCHEMA hydrated;
CREATE TABLE hydrated.job_022594a6b58e4770a243e1899f2b93aa (
    time_ns bigint NOT NULL,
    origin uuid NOT NULL,
    "position" bigint NOT NULL,
    size integer NOT NULL,
    message text NOT NULL,
    labels json NOT NULL,
    facets json NOT NULL
);
CREATE TABLE hydrated.job_087d8d26b2b5482b86b541160da9dbd2 (
    time_ns bigint NOT NULL,
    origin uuid NOT NULL,
    "position" bigint NOT NULL,
    size integer NOT NULL,
    message text NOT NULL,
    labels json NOT NULL,
    facets json NOT NULL
);
CREATE TABLE hydrated.job_22f3ae7809d94329aa70b7e73dc141a6 (
    time_ns bigint NOT NULL,
    origin uuid NOT NULL,
    "position" bigint NOT NULL,
    size integer NOT NULL,
    message text NOT NULL,
    labels json NOT NULL,
    facets json NOT NULL
);
CREATE TABLE hydrated.job_9dacc0aa81e34f7791ba73dd695b2306 (
    time_ns bigint NOT NULL,
    origin uuid NOT NULL,
    "position" bigint NOT NULL,
    size integer NOT NULL,
    message text NOT NULL,
    labels json NOT NULL,
    facets json NOT NULL
);
CREATE TABLE hydrated.job_fe04293b441149d4b381051db8c119d3 (
    time_ns bigint NOT NULL,
    origin uuid NOT NULL,
    "position" bigint NOT NULL,
    size integer NOT NULL,
    message text NOT NULL,
    labels json NOT NULL,
    facets json NOT NULL
);
CREATE TABLE hydrated.purged (
    name text NOT NULL
);
CREATE TABLE hydrated.sizes (
    name text NOT NULL,
    bytes bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.jobs (
    id uuid NOT NULL,
    number bigint NOT NULL,
    spec text NOT NULL,
    plan text,
    start_ms bigint NOT NULL,
    end_ms bigint NOT NULL,
    max_scan_bytes bigint,
    max_lines bigint,
    restore_cold boolean NOT NULL,
    idempotency_key text,
    request_hash text,
    status text DEFAULT 'INIT'::text NOT NULL,
    error text,
    rejection text,
    not_before timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    submitted_by text NOT NULL,
    paused_by text,
    canceled_by text,
    total_hours integer NOT NULL,
    listed_hours integer DEFAULT 0 NOT NULL,
    completed_hours integer DEFAULT 0 NOT NULL,
    empty_hours integer DEFAULT 0 NOT NULL,
    total_objects bigint DEFAULT 0 NOT NULL,
    total_bytes bigint DEFAULT 0 NOT NULL,
    expired_leases bigint DEFAULT 0 NOT NULL,
    total_lines bigint DEFAULT 0 NOT NULL,
    filtered_lines bigint DEFAULT 0 NOT NULL,
    delivered_lines bigint DEFAULT 0 NOT NULL,
    rejected_lines bigint DEFAULT 0 NOT NULL,
    undated_lines bigint DEFAULT 0 NOT NULL,
    read_bytes bigint DEFAULT 0 NOT NULL,
    failed_objects bigint DEFAULT 0 NOT NULL,
    cold_objects bigint DEFAULT 0 NOT NULL,
    retries bigint DEFAULT 0 NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    retried_at timestamp with time zone,
    ended_at timestamp with time zone,
    expires_at timestamp with time zone,
    purge_due_at timestamp with time zone,
    purge_started_at timestamp with time zone,
    purged_at timestamp with time zone,
    purge_error text,
    notify_due_at timestamp with time zone,
    notify_attempts integer DEFAULT 0 NOT NULL,
    CONSTRAINT jobs_status_check CHECK ((status = ANY (ARRAY['INIT'::text, 'HYDRATING'::text, 'PAUSED'::text, 'DONE'::text, 'FAILED'::text, 'CANCELED'::text])))
);
ALTER TABLE public.jobs ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.jobs_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.migrations (
    version integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.objects (
    job_id uuid NOT NULL,
    hour integer NOT NULL,
    number integer NOT NULL,
    key text NOT NULL,
    etag text NOT NULL,
    size bigint NOT NULL,
    period_start_ms bigint,
    period_end_ms bigint,
    state text DEFAULT 'pending'::text NOT NULL,
    error text,
    cursor bigint DEFAULT 0 NOT NULL,
    ahead jsonb DEFAULT '[]'::jsonb NOT NULL,
    read_bytes bigint DEFAULT 0 NOT NULL,
    CONSTRAINT objects_state_check CHECK ((state = ANY (ARRAY['pending'::text, 'read'::text, 'failed'::text, 'cold'::text, 'restoring'::text])))
);
CREATE TABLE public.parts (
    job_id uuid NOT NULL,
    hour integer NOT NULL,
    part integer DEFAULT 0 NOT NULL,
    state text DEFAULT 'waiting'::text NOT NULL,
    objects int4range,
    empty boolean DEFAULT false NOT NULL,
    error text,
    epoch integer DEFAULT 0 NOT NULL,
    lease_until timestamp with time zone,
    offered_at timestamp with time zone,
    not_before timestamp with time zone DEFAULT now() NOT NULL,
    deaths integer DEFAULT 0 NOT NULL,
    setbacks integer DEFAULT 0 NOT NULL,
    stuck_since timestamp with time zone,
    cold boolean DEFAULT false NOT NULL,
    waiting_for text,
    total_lines bigint DEFAULT 0 NOT NULL,
    filtered_lines bigint DEFAULT 0 NOT NULL,
    delivered_lines bigint DEFAULT 0 NOT NULL,
    rejected_lines bigint DEFAULT 0 NOT NULL,
    undated_lines bigint DEFAULT 0 NOT NULL,
    read_bytes bigint DEFAULT 0 NOT NULL,
    failed_objects bigint DEFAULT 0 NOT NULL,
    cold_objects bigint DEFAULT 0 NOT NULL,
    retries bigint DEFAULT 0 NOT NULL,
    CONSTRAINT parts_state_check CHECK ((state = ANY (ARRAY['waiting'::text, 'running'::text, 'finished'::text])))
);
CREATE TABLE public.tokens (
    hash text NOT NULL,
    name text NOT NULL,
    read_only boolean NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    revoked_at timestamp with time zone
);
INSERT INTO hydrated.job_022594a6b58e4770a243e1899f2b93aa VALUES
	(1720000800000000000, '84d1d992-37f8-aba5-3fa0-c05abce0bb09', 0, 109, 'line 0', '{"hydration_job_id":"022594a6-b58e-4770-a243-e1899f2b93aa"}', '{"n":0}'),
	(1720000801000000000, '84d1d992-37f8-aba5-3fa0-c05abce0bb09', 1, 109, 'line 1', '{"hydration_job_id":"022594a6-b58e-4770-a243-e1899f2b93aa"}', '{"n":1}'),
	(1720000802000000000, '84d1d992-37f8-aba5-3fa0-c05abce0bb09', 2, 109, 'line 2', '{"hydration_job_id":"022594a6-b58e-4770-a243-e1899f2b93aa"}', '{"n":2}'),
	(1720000803000000000, '84d1d992-37f8-aba5-3fa0-c05abce0bb09', 3, 109, 'line 3', '{"hydration_job_id":"022594a6-b58e-4770-a243-e1899f2b93aa"}', '{"n":3}'),
	(1720004404000000000, '9a6f8dbb-43bd-6624-cb44-5bc9ab482964', 0, 109, 'line 4', '{"hydration_job_id":"022594a6-b58e-4770-a243-e1899f2b93aa"}', '{"n":4}'),
	(1720004405000000000, '9a6f8dbb-43bd-6624-cb44-5bc9ab482964', 1, 109, 'line 5', '{"hydration_job_id":"022594a6-b58e-4770-a243-e1899f2b93aa"}', '{"n":5}');
INSERT INTO hydrated.job_087d8d26b2b5482b86b541160da9dbd2 VALUES
	(1720000800000000000, '907fc3f1-5e31-1bbb-6fac-2422a2c55965', 0, 109, 'line 0', '{"hydration_job_id":"087d8d26-b2b5-482b-86b5-41160da9dbd2"}', '{"n":0}'),
	(1720000801000000000, '907fc3f1-5e31-1bbb-6fac-2422a2c55965', 1, 109, 'line 1', '{"hydration_job_id":"087d8d26-b2b5-482b-86b5-41160da9dbd2"}', '{"n":1}'),
	(1720000802000000000, '907fc3f1-5e31-1bbb-6fac-2422a2c55965', 2, 109, 'line 2', '{"hydration_job_id":"087d8d26-b2b5-482b-86b5-41160da9dbd2"}', '{"n":2}'),
	(1720000803000000000, '907fc3f1-5e31-1bbb-6fac-2422a2c55965', 3, 109, 'line 3', '{"hydration_job_id":"087d8d26-b2b5-482b-86b5-41160da9dbd2"}', '{"n":3}');
INSERT INTO hydrated.job_22f3ae7809d94329aa70b7e73dc141a6 VALUES
	(1720000800000000000, 'f2df61bd-2a1a-c09c-4c6a-da46bc7953d2', 0, 127, 'line 0', '{"ticket":"INC-42","hydration_job_id":"22f3ae78-09d9-4329-aa70-b7e73dc141a6"}', '{"n":0}'),
	(1720000801000000000, 'f2df61bd-2a1a-c09c-4c6a-da46bc7953d2', 1, 127, 'line 1', '{"ticket":"INC-42","hydration_job_id":"22f3ae78-09d9-4329-aa70-b7e73dc141a6"}', '{"n":1}'),
	(1720000802000000000, 'f2df61bd-2a1a-c09c-4c6a-da46bc7953d2', 2, 127, 'line 2', '{"ticket":"INC-42","hydration_job_id":"22f3ae78-09d9-4329-aa70-b7e73dc141a6"}', '{"n":2}'),
	(1720000803000000000, 'f2df61bd-2a1a-c09c-4c6a-da46bc7953d2', 3, 127, 'line 3', '{"ticket":"INC-42","hydration_job_id":"22f3ae78-09d9-4329-aa70-b7e73dc141a6"}', '{"n":3}'),
	(1720004404000000000, '6b6e47bc-876f-b45f-0480-6974e9b95ed8', 0, 127, 'line 4', '{"ticket":"INC-42","hydration_job_id":"22f3ae78-09d9-4329-aa70-b7e73dc141a6"}', '{"n":4}'),
	(1720004405000000000, '6b6e47bc-876f-b45f-0480-6974e9b95ed8', 1, 127, 'line 5', '{"ticket":"INC-42","hydration_job_id":"22f3ae78-09d9-4329-aa70-b7e73dc141a6"}', '{"n":5}'),
	(1720004406000000000, '6b6e47bc-876f-b45f-0480-6974e9b95ed8', 2, 127, 'line 6', '{"ticket":"INC-42","hydration_job_id":"22f3ae78-09d9-4329-aa70-b7e73dc141a6"}', '{"n":6}'),
	(1720004407000000000, '6b6e47bc-876f-b45f-0480-6974e9b95ed8', 3, 127, 'line 7', '{"ticket":"INC-42","hydration_job_id":"22f3ae78-09d9-4329-aa70-b7e73dc141a6"}', '{"n":7}'),
	(1720008008000000000, '2269c376-610a-36a3-9ddf-d8660a3f3576', 0, 127, 'line 8', '{"ticket":"INC-42","hydration_job_id":"22f3ae78-09d9-4329-aa70-b7e73dc141a6"}', '{"n":8}'),
	(1720008009000000000, '2269c376-610a-36a3-9ddf-d8660a3f3576', 1, 127, 'line 9', '{"ticket":"INC-42","hydration_job_id":"22f3ae78-09d9-4329-aa70-b7e73dc141a6"}', '{"n":9}'),
	(1720008010000000000, '2269c376-610a-36a3-9ddf-d8660a3f3576', 2, 129, 'line 10', '{"ticket":"INC-42","hydration_job_id":"22f3ae78-09d9-4329-aa70-b7e73dc141a6"}', '{"n":10}'),
	(1720008011000000000, '2269c376-610a-36a3-9ddf-d8660a3f3576', 3, 129, 'line 11', '{"ticket":"INC-42","hydration_job_id":"22f3ae78-09d9-4329-aa70-b7e73dc141a6"}', '{"n":11}');
INSERT INTO hydrated.job_9dacc0aa81e34f7791ba73dd695b2306 VALUES
	(1720000800000000000, '773e216b-1d7e-ade1-aefd-bb814db9f914', 0, 109, 'line 0', '{"hydration_job_id":"9dacc0aa-81e3-4f77-91ba-73dd695b2306"}', '{"n":0}'),
	(1720000801000000000, '773e216b-1d7e-ade1-aefd-bb814db9f914', 1, 109, 'line 1', '{"hydration_job_id":"9dacc0aa-81e3-4f77-91ba-73dd695b2306"}', '{"n":1}'),
	(1720000802000000000, '773e216b-1d7e-ade1-aefd-bb814db9f914', 2, 109, 'line 2', '{"hydration_job_id":"9dacc0aa-81e3-4f77-91ba-73dd695b2306"}', '{"n":2}'),
	(1720000803000000000, '773e216b-1d7e-ade1-aefd-bb814db9f914', 3, 109, 'line 3', '{"hydration_job_id":"9dacc0aa-81e3-4f77-91ba-73dd695b2306"}', '{"n":3}');
INSERT INTO hydrated.job_fe04293b441149d4b381051db8c119d3 VALUES
	(1720000800000000000, 'ea64ff03-08d3-325c-5545-746ed16d4a2e', 0, 109, 'line 0', '{"hydration_job_id":"fe04293b-4411-49d4-b381-051db8c119d3"}', '{"n":0}'),
	(1720000801000000000, 'ea64ff03-08d3-325c-5545-746ed16d4a2e', 1, 109, 'line 1', '{"hydration_job_id":"fe04293b-4411-49d4-b381-051db8c119d3"}', '{"n":1}'),
	(1720000802000000000, 'ea64ff03-08d3-325c-5545-746ed16d4a2e', 2, 109, 'line 2', '{"hydration_job_id":"fe04293b-4411-49d4-b381-051db8c119d3"}', '{"n":2}'),
	(1720000803000000000, 'ea64ff03-08d3-325c-5545-746ed16d4a2e', 3, 109, 'line 3', '{"hydration_job_id":"fe04293b-4411-49d4-b381-051db8c119d3"}', '{"n":3}');
INSERT INTO hydrated.sizes VALUES
	('hydrated.job_22f3ae7809d94329aa70b7e73dc141a6', 32768),
	('hydrated.job_087d8d26b2b5482b86b541160da9dbd2', 32768),
	('hydrated.job_fe04293b441149d4b381051db8c119d3', 32768),
	('hydrated.job_022594a6b58e4770a243e1899f2b93aa', 32768),
	('hydrated.job_9dacc0aa81e34f7791ba73dd695b2306', 32768);
INSERT INTO public.jobs OVERRIDING SYSTEM VALUE VALUES
	('22f3ae78-09d9-4329-aa70-b7e73dc141a6', 1, '{"source":{"storage_url":"s3://logs","name":"a","settings":{}},"span":{"start_ms":1720000800000,"end_ms":1720011600000},"filters":[{"field":"","operation":"regex","value":"line .*","type":"message"}],"tags":{"ticket":"INC-42"},"dry_run":false,"destination":"local","address":"the service''s own database","retention":"5000w","enforces_retention":true,"shift_ms":0}', '{"roots":{"native":["a/"]},"mixed":[],"undated":[]}', 1720000800000, 1720011600000, NULL, NULL, false, NULL, NULL, 'DONE', NULL, NULL, '-infinity', 'admin', NULL, NULL, 3, 3, 3, 0, 3, 604, 0, 12, 12, 12, 0, 0, 604, 0, 0, 0, '2026-12-31 06:53:08.809256+00', '2026-12-31 06:53:08.941317+00', NULL, '2026-12-31 06:53:08.941317+00', '2122-10-29 06:53:08.941317+00', '2122-10-29 06:53:08.941317+00', NULL, NULL, NULL, '2026-12-31 06:53:08.941317+00', 0),
	('fe04293b-4411-49d4-b381-051db8c119d3', 3, '{"source":{"storage_url":"s3://logs","name":"a","settings":{}},"span":{"start_ms":1720000800000,"end_ms":1720011600000},"filters":[],"tags":{},"dry_run":false,"destination":"local","address":"the service''s own database","retention":null,"enforces_retention":true,"shift_ms":0}', '{"roots":{"native":["a/"]},"mixed":[],"undated":[]}', 1720000800000, 1720011600000, NULL, NULL, false, NULL, NULL, 'CANCELED', NULL, NULL, '-infinity', 'admin', NULL, 'admin', 3, 1, 1, 0, 1, 200, 0, 4, 4, 4, 0, 0, 200, 0, 0, 0, '2026-12-31 06:53:09.006544+00', '2026-12-31 06:53:09.046521+00', NULL, '2026-12-31 06:53:09.046521+00', NULL, NULL, NULL, NULL, NULL, '2026-12-31 06:53:09.046521+00', 0),
	('087d8d26-b2b5-482b-86b5-41160da9dbd2', 2, '{"source":{"storage_url":"s3://logs","name":"a","settings":{}},"span":{"start_ms":1720000800000,"end_ms":1720011600000},"filters":[],"tags":{},"dry_run":false,"destination":"local","address":"the service''s own database","retention":null,"enforces_retention":true,"shift_ms":0}', '{"roots":{"native":["a/"]},"mixed":[],"undated":[]}', 1720000800000, 1720011600000, NULL, 1, false, NULL, NULL, 'FAILED', 'maxLines is 1 and 4 lines were delivered: narrow the filters, or retry with a higher maxLines', NULL, '-infinity', 'admin', NULL, NULL, 3, 1, 1, 0, 1, 200, 0, 4, 4, 4, 0, 0, 200, 0, 0, 0, '2026-12-31 06:53:08.953978+00', '2026-12-31 06:53:08.99148+00', NULL, '2026-12-31 06:53:08.99148+00', NULL, NULL, NULL, NULL, NULL, '2026-12-31 06:53:08.99148+00', 0),
	('9dacc0aa-81e3-4f77-91ba-73dd695b2306', 5, '{"source":{"storage_url":"s3://logs","name":"a","settings":{}},"span":{"start_ms":1720000800000,"end_ms":1720011600000},"filters":[],"tags":{},"dry_run":false,"destination":"local","address":"the service''s own database","retention":null,"enforces_retention":true,"shift_ms":0}', '{"roots":{"native":["a/"]},"mixed":[],"undated":[]}', 1720000800000, 1720011600000, NULL, NULL, false, NULL, NULL, 'HYDRATING', NULL, NULL, '-infinity', 'admin', NULL, NULL, 3, 1, 1, 0, 1, 200, 0, 4, 4, 4, 0, 0, 200, 0, 0, 0, '2026-12-31 06:53:09.394076+00', '2026-12-31 06:53:09.433233+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0),
	('b53e1eea-e7f0-4d98-afc1-7fcb630d4218', 6, '{"source":{"storage_url":"s3://logs","name":"a","settings":{}},"span":{"start_ms":1720000800000,"end_ms":1720011600000},"filters":[],"tags":{},"dry_run":false,"destination":"local","address":"the service''s own database","retention":null,"enforces_retention":true,"shift_ms":0}', NULL, 1720000800000, 1720011600000, NULL, NULL, false, NULL, NULL, 'INIT', NULL, NULL, '-infinity', 'admin', NULL, NULL, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, '2026-12-31 06:53:09.440996+00', '2026-12-31 06:53:09.440996+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0),
	('022594a6-b58e-4770-a243-e1899f2b93aa', 4, '{"source":{"storage_url":"s3://logs","name":"a","settings":{}},"span":{"start_ms":1720000800000,"end_ms":1720011600000},"filters":[],"tags":{},"dry_run":false,"destination":"local","address":"the service''s own database","retention":null,"enforces_retention":true,"shift_ms":0}', '{"roots":{"native":["a/"]},"mixed":[],"undated":[]}', 1720000800000, 1720011600000, NULL, NULL, false, NULL, NULL, 'PAUSED', NULL, NULL, '-infinity', 'admin', 'admin', NULL, 3, 2, 1, 0, 2, 400, 0, 4, 6, 6, 0, 0, 200, 0, 0, 0, '2026-12-31 06:53:09.057539+00', '2026-12-31 06:53:09.365652+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.migrations VALUES
	(1, '2026-12-31 06:53:08.246056+00');
INSERT INTO public.objects VALUES
	('22f3ae78-09d9-4329-aa70-b7e73dc141a6', 0, 0, 'a/20240703/10/0.json', '7c7e956fb596a59bbc983f291bb8a2f9', 200, 1720000800000, 1720004400000, 'read', NULL, 4, '[]', 200),
	('22f3ae78-09d9-4329-aa70-b7e73dc141a6', 1, 0, 'a/20240703/11/0.json', '032eebfd9b7fef04abb9f1b28e30c180', 200, 1720004400000, 1720008000000, 'read', NULL, 4, '[]', 200),
	('22f3ae78-09d9-4329-aa70-b7e73dc141a6', 2, 0, 'a/20240703/12/0.json', '855c6b9659e0fa9f4119b93b1729d65c', 204, 1720008000000, 1720011600000, 'read', NULL, 4, '[]', 204),
	('087d8d26-b2b5-482b-86b5-41160da9dbd2', 0, 0, 'a/20240703/10/0.json', '7c7e956fb596a59bbc983f291bb8a2f9', 200, 1720000800000, 1720004400000, 'read', NULL, 4, '[]', 200),
	('fe04293b-4411-49d4-b381-051db8c119d3', 0, 0, 'a/20240703/10/0.json', '7c7e956fb596a59bbc983f291bb8a2f9', 200, 1720000800000, 1720004400000, 'read', NULL, 4, '[]', 200),
	('022594a6-b58e-4770-a243-e1899f2b93aa', 0, 0, 'a/20240703/10/0.json', '7c7e956fb596a59bbc983f291bb8a2f9', 200, 1720000800000, 1720004400000, 'read', NULL, 4, '[]', 200),
	('022594a6-b58e-4770-a243-e1899f2b93aa', 1, 0, 'a/20240703/11/0.json', '032eebfd9b7fef04abb9f1b28e30c180', 200, 1720004400000, 1720008000000, 'pending', NULL, 0, '[[0, 2]]', 0),
	('9dacc0aa-81e3-4f77-91ba-73dd695b2306', 0, 0, 'a/20240703/10/0.json', '7c7e956fb596a59bbc983f291bb8a2f9', 200, 1720000800000, 1720004400000, 'read', NULL, 4, '[]', 200);
INSERT INTO public.parts VALUES
	('fe04293b-4411-49d4-b381-051db8c119d3', 1, 0, 'waiting', NULL, false, NULL, 0, NULL, NULL, '2026-12-31 06:53:09.006544+00', 0, 0, NULL, false, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	('fe04293b-4411-49d4-b381-051db8c119d3', 2, 0, 'waiting', NULL, false, NULL, 0, NULL, NULL, '2026-12-31 06:53:09.006544+00', 0, 0, NULL, false, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	('22f3ae78-09d9-4329-aa70-b7e73dc141a6', 0, 0, 'finished', '[0,1)', false, NULL, 1, NULL, NULL, '2026-12-31 06:53:08.896444+00', 0, 0, NULL, false, NULL, 4, 4, 4, 0, 0, 200, 0, 0, 0),
	('22f3ae78-09d9-4329-aa70-b7e73dc141a6', 1, 0, 'finished', '[0,1)', false, NULL, 1, NULL, NULL, '2026-12-31 06:53:08.917816+00', 0, 0, NULL, false, NULL, 4, 4, 4, 0, 0, 200, 0, 0, 0),
	('22f3ae78-09d9-4329-aa70-b7e73dc141a6', 2, 0, 'finished', '[0,1)', false, NULL, 1, NULL, NULL, '2026-12-31 06:53:08.941317+00', 0, 0, NULL, false, NULL, 4, 4, 4, 0, 0, 204, 0, 0, 0),
	('087d8d26-b2b5-482b-86b5-41160da9dbd2', 0, 0, 'finished', '[0,1)', false, NULL, 1, NULL, NULL, '2026-12-31 06:53:08.99148+00', 0, 0, NULL, false, NULL, 4, 4, 4, 0, 0, 200, 0, 0, 0),
	('087d8d26-b2b5-482b-86b5-41160da9dbd2', 1, 0, 'waiting', NULL, false, NULL, 0, NULL, NULL, '2026-12-31 06:53:08.953978+00', 0, 0, NULL, false, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	('087d8d26-b2b5-482b-86b5-41160da9dbd2', 2, 0, 'waiting', NULL, false, NULL, 0, NULL, NULL, '2026-12-31 06:53:08.953978+00', 0, 0, NULL, false, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	('b53e1eea-e7f0-4d98-afc1-7fcb630d4218', 0, 0, 'waiting', NULL, false, NULL, 0, NULL, '2026-12-31 06:53:09.442997+00', '2026-12-31 06:53:09.440996+00', 0, 0, NULL, false, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	('fe04293b-4411-49d4-b381-051db8c119d3', 0, 0, 'finished', '[0,1)', false, NULL, 1, NULL, NULL, '2026-12-31 06:53:09.041001+00', 0, 0, NULL, false, NULL, 4, 4, 4, 0, 0, 200, 0, 0, 0),
	('022594a6-b58e-4770-a243-e1899f2b93aa', 0, 0, 'finished', '[0,1)', false, NULL, 1, NULL, NULL, '2026-12-31 06:53:09.092315+00', 0, 0, NULL, false, NULL, 4, 4, 4, 0, 0, 200, 0, 0, 0),
	('022594a6-b58e-4770-a243-e1899f2b93aa', 1, 0, 'waiting', '[0,1)', false, NULL, 1, NULL, NULL, '2026-12-31 06:53:09.367818+00', 0, 0, NULL, false, NULL, 0, 2, 2, 0, 0, 0, 0, 0, 0),
	('022594a6-b58e-4770-a243-e1899f2b93aa', 2, 0, 'waiting', NULL, false, NULL, 0, NULL, NULL, '2026-12-31 06:53:09.057539+00', 0, 0, NULL, false, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	('9dacc0aa-81e3-4f77-91ba-73dd695b2306', 1, 0, 'waiting', NULL, false, NULL, 0, NULL, '2026-12-31 06:53:09.412322+00', '2026-12-31 06:53:09.394076+00', 0, 0, NULL, false, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	('9dacc0aa-81e3-4f77-91ba-73dd695b2306', 2, 0, 'waiting', NULL, false, NULL, 0, NULL, '2026-12-31 06:53:09.412322+00', '2026-12-31 06:53:09.394076+00', 0, 0, NULL, false, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	('9dacc0aa-81e3-4f77-91ba-73dd695b2306', 0, 0, 'finished', '[0,1)', false, NULL, 1, NULL, NULL, '2026-12-31 06:53:09.433233+00', 0, 0, NULL, false, NULL, 4, 4, 4, 0, 0, 200, 0, 0, 0),
	('b53e1eea-e7f0-4d98-afc1-7fcb630d4218', 1, 0, 'waiting', NULL, false, NULL, 0, NULL, NULL, '2026-12-31 06:53:09.440996+00', 0, 0, NULL, false, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	('b53e1eea-e7f0-4d98-afc1-7fcb630d4218', 2, 0, 'waiting', NULL, false, NULL, 0, NULL, NULL, '2026-12-31 06:53:09.440996+00', 0, 0, NULL, false, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO public.tokens VALUES
	('942cdd6d46f2c360d53f90c4f32ab2afe8739685d066f9cf8a5d73ee5649ee24', 'viewer', true, '2026-12-31 06:53:09.446227+00', NULL);
SELECT pg_catalog.setval('public.jobs_number_seq', 6, true);
ALTER TABLE ONLY hydrated.job_022594a6b58e4770a243e1899f2b93aa
    ADD CONSTRAINT job_022594a6b58e4770a243e1899f2b93aa_pkey PRIMARY KEY (time_ns, origin, "position");
ALTER TABLE ONLY hydrated.job_087d8d26b2b5482b86b541160da9dbd2
    ADD CONSTRAINT job_087d8d26b2b5482b86b541160da9dbd2_pkey PRIMARY KEY (time_ns, origin, "position");
ALTER TABLE ONLY hydrated.job_22f3ae7809d94329aa70b7e73dc141a6
    ADD CONSTRAINT job_22f3ae7809d94329aa70b7e73dc141a6_pkey PRIMARY KEY (time_ns, origin, "position");
ALTER TABLE ONLY hydrated.job_9dacc0aa81e34f7791ba73dd695b2306
    ADD CONSTRAINT job_9dacc0aa81e34f7791ba73dd695b2306_pkey PRIMARY KEY (time_ns, origin, "position");
ALTER TABLE ONLY hydrated.job_fe04293b441149d4b381051db8c119d3
    ADD CONSTRAINT job_fe04293b441149d4b381051db8c119d3_pkey PRIMARY KEY (time_ns, origin, "position");
ALTER TABLE ONLY hydrated.purged
    ADD CONSTRAINT purged_pkey PRIMARY KEY (name);
ALTER TABLE ONLY hydrated.sizes
    ADD CONSTRAINT sizes_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_idempotency_key_key UNIQUE (idempotency_key);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_number_key UNIQUE (number);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.objects
    ADD CONSTRAINT objects_pkey PRIMARY KEY (job_id, hour, number);
ALTER TABLE ONLY public.parts
    ADD CONSTRAINT parts_pkey PRIMARY KEY (job_id, hour, part);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (hash);
CREATE INDEX jobs_open ON public.jobs USING btree (number) WHERE (status = ANY (ARRAY['INIT'::text, 'HYDRATING'::text, 'PAUSED'::text]));
CREATE INDEX jobs_to_notify ON public.jobs USING btree (notify_due_at) WHERE (notify_due_at IS NOT NULL);
CREATE INDEX jobs_to_purge ON public.jobs USING btree (purge_due_at) WHERE (purge_due_at IS NOT NULL);
CREATE INDEX objects_unread ON public.objects USING btree (job_id, hour, number) WHERE (state = ANY (ARRAY['failed'::text, 'cold'::text]));
CREATE INDEX parts_held_up ON public.parts USING btree (job_id, cold) WHERE (waiting_for IS NOT NULL);
CREATE INDEX parts_offered ON public.parts USING btree (job_id) WHERE (offered_at IS NOT NULL);
CREATE INDEX parts_open ON public.parts USING btree (job_id, hour, part) WHERE (state <> 'finished'::text);
CREATE INDEX parts_running ON public.parts USING btree (job_id) WHERE (state = 'running'::text);
CREATE UNIQUE INDEX tokens_live ON public.tokens USING btree (name) WHERE (revoked_at IS NULL);
