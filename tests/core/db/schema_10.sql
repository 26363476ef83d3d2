CREATE SCHEMA hydrated;
CREATE FUNCTION public.key_id(job uuid, key text) RETURNS uuid
    LANGUAGE sql IMMUTABLE
    AS $$ SELECT md5(job || key)::uuid $$;
CREATE TABLE hydrated.job_022355b2867248e09a7ce1d2882e60c3 (
    time_ns bigint NOT NULL,
    origin uuid NOT NULL,
    "position" bigint NOT NULL,
    size integer NOT NULL,
    message text NOT NULL,
    labels json NOT NULL,
    facets json NOT NULL
);
CREATE TABLE hydrated.job_24691eb5fc5c4172b8068dc2aa4ff9c3 (
    time_ns bigint NOT NULL,
    origin uuid NOT NULL,
    "position" bigint NOT NULL,
    size integer NOT NULL,
    message text NOT NULL,
    labels json NOT NULL,
    facets json NOT NULL
);
CREATE TABLE hydrated.job_620ec17c01274989bb4b49e6c38a8c73 (
    time_ns bigint NOT NULL,
    origin uuid NOT NULL,
    "position" bigint NOT NULL,
    size integer NOT NULL,
    message text NOT NULL,
    labels json NOT NULL,
    facets json NOT NULL
);
CREATE TABLE hydrated.job_c26f9775661c45058da55a09ddfc0f32 (
    time_ns bigint NOT NULL,
    origin uuid NOT NULL,
    "position" bigint NOT NULL,
    size integer NOT NULL,
    message text NOT NULL,
    labels json NOT NULL,
    facets json NOT NULL
);
CREATE TABLE hydrated.job_e283388befc54f41940bd1b29da52ad9 (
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
CREATE TABLE public.api_tokens (
    hash text NOT NULL,
    name text NOT NULL,
    read_only boolean NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    revoked_at timestamp with time zone,
    archives text[],
    destinations text[],
    expires_at timestamp with time zone,
    number bigint NOT NULL
);
ALTER TABLE public.api_tokens ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.api_tokens_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.audit_log (
    number bigint NOT NULL,
    at timestamp with time zone DEFAULT date_trunc('milliseconds'::text, now()) NOT NULL,
    token text NOT NULL,
    call text NOT NULL,
    archive text,
    job_id uuid,
    start_ms bigint,
    end_ms bigint,
    filters text,
    destination text,
    status integer
);
ALTER TABLE public.audit_log ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.audit_log_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.candidates (
    id uuid NOT NULL,
    job_id uuid NOT NULL,
    number bigint NOT NULL,
    etag text NOT NULL,
    root bigint NOT NULL,
    found text NOT NULL,
    state text DEFAULT 'waiting'::text NOT NULL,
    first_ms bigint,
    error text,
    is_read boolean DEFAULT false NOT NULL,
    holds_lines boolean DEFAULT false NOT NULL,
    CONSTRAINT candidates_state_check CHECK ((state = ANY (ARRAY['waiting'::text, 'checked'::text, 'unchecked'::text, 'skipped'::text])))
);
ALTER TABLE public.candidates ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.candidates_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.count_shares (
    job_id uuid NOT NULL,
    hour integer NOT NULL,
    number integer NOT NULL,
    share bytea NOT NULL
);
CREATE TABLE public.counts (
    job_id uuid NOT NULL,
    values_id bigint NOT NULL,
    start_ms bigint NOT NULL,
    field_values text NOT NULL,
    lines bigint NOT NULL
)
WITH (fillfactor='70');
CREATE TABLE public.hours (
    job_id uuid NOT NULL,
    hour integer NOT NULL,
    objects integer NOT NULL,
    objects_in_parts integer DEFAULT 0 NOT NULL,
    loose_bytes bigint DEFAULT 0 NOT NULL,
    covers_until integer NOT NULL
);
CREATE TABLE public.hydration_jobs (
    id uuid NOT NULL,
    number bigint NOT NULL,
    spec text NOT NULL,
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
    reader_version integer NOT NULL,
    undated_lines_outside bigint DEFAULT 0 NOT NULL,
    error_words text,
    rejection_words text,
    purge_error_words text,
    complete_until_ms bigint NOT NULL,
    listing text,
    listed_at timestamp with time zone,
    listing_waits boolean DEFAULT false NOT NULL,
    is_mending boolean DEFAULT false NOT NULL,
    closing text,
    evidence bigint DEFAULT 0 NOT NULL,
    evidence_weighed bigint DEFAULT 0 NOT NULL,
    checked_objects bigint DEFAULT 0 NOT NULL,
    unchecked_objects bigint DEFAULT 0 NOT NULL,
    late_objects bigint DEFAULT 0 NOT NULL,
    repeated_lines bigint DEFAULT 0 NOT NULL,
    kind text DEFAULT 'replay'::text NOT NULL,
    archive_name text DEFAULT ''::text NOT NULL,
    tag_texts text[] DEFAULT '{}'::text[] NOT NULL,
    count_rows bigint DEFAULT 0 NOT NULL,
    count_bytes bigint DEFAULT 0 NOT NULL,
    counts_purged_at timestamp with time zone,
    uncounted_lines bigint DEFAULT 0 NOT NULL,
    tally_due_at timestamp with time zone,
    tallied_at timestamp with time zone,
    taken_back_total_lines bigint DEFAULT 0 NOT NULL,
    taken_back_filtered_lines bigint DEFAULT 0 NOT NULL,
    taken_back_delivered_lines bigint DEFAULT 0 NOT NULL,
    taken_back_rejected_lines bigint DEFAULT 0 NOT NULL,
    taken_back_read_bytes bigint DEFAULT 0 NOT NULL,
    rereads_grown_files boolean DEFAULT true NOT NULL,
    has_lost_a_sender boolean DEFAULT false NOT NULL,
    purged_by text,
    idempotency_owner bigint DEFAULT 0 NOT NULL,
    skipped_objects bigint DEFAULT 0 NOT NULL,
    CONSTRAINT hydration_jobs_closing_check CHECK ((closing = ANY (ARRAY['new'::text, 'changed'::text]))),
    CONSTRAINT jobs_status_check CHECK ((status = ANY (ARRAY['INIT'::text, 'HYDRATING'::text, 'PAUSED'::text, 'DONE'::text, 'FAILED'::text, 'CANCELED'::text])))
);
ALTER TABLE public.hydration_jobs ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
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
CREATE TABLE public.object_starts (
    id uuid NOT NULL,
    first_ms bigint,
    has_undated boolean NOT NULL,
    last_ms bigint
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
    reader_version integer NOT NULL,
    restarts integer DEFAULT 0 NOT NULL,
    modified_ms bigint,
    why text NOT NULL,
    root bigint,
    inode text,
    first_key text,
    is_displaced boolean DEFAULT false NOT NULL,
    fingerprint bigint,
    first_ms bigint,
    last_ms bigint,
    filtered_lines bigint DEFAULT 0,
    undated_lines bigint DEFAULT 0 NOT NULL,
    undated_lines_outside bigint DEFAULT 0 NOT NULL,
    replaced_etag text,
    rejected_lines bigint DEFAULT 0,
    is_to_resend boolean DEFAULT false NOT NULL,
    is_damaged boolean DEFAULT false NOT NULL,
    uncounted_lines bigint DEFAULT 0 NOT NULL,
    CONSTRAINT objects_state_check CHECK ((state = ANY (ARRAY['pending'::text, 'read'::text, 'failed'::text, 'cold'::text, 'restoring'::text])))
);
CREATE TABLE public.parts (
    job_id uuid NOT NULL,
    hour integer NOT NULL,
    part integer DEFAULT 0 NOT NULL,
    state text DEFAULT 'waiting'::text NOT NULL,
    objects int4range,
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
    undated_lines_outside bigint DEFAULT 0 NOT NULL,
    error_words text,
    waiting_for_words text,
    repeated_lines bigint DEFAULT 0 NOT NULL,
    state_sequence bigint DEFAULT 0 NOT NULL,
    parked boolean DEFAULT false NOT NULL,
    is_in_doubt boolean DEFAULT false NOT NULL,
    reopening text[],
    CONSTRAINT parts_state_check CHECK ((state = ANY (ARRAY['waiting'::text, 'running'::text, 'finished'::text])))
);
CREATE TABLE public.sweeps (
    job_id uuid NOT NULL,
    origin text NOT NULL,
    due_at timestamp with time zone NOT NULL
);
INSERT INTO hydrated.job_022355b2867248e09a7ce1d2882e60c3 VALUES
	(1720000800000000000, 'b36e81f4-e09b-ac55-2cbe-2041e3cf08cf', 0, 126, 'line 0', '{"ticket":"INC-7","hydration_job_id":"022355b2-8672-48e0-9a7c-e1d2882e60c3"}', '{"n":0}'),
	(1720000801000000000, 'b36e81f4-e09b-ac55-2cbe-2041e3cf08cf', 1, 126, 'line 1', '{"ticket":"INC-7","hydration_job_id":"022355b2-8672-48e0-9a7c-e1d2882e60c3"}', '{"n":1}'),
	(1720000802000000000, 'b36e81f4-e09b-ac55-2cbe-2041e3cf08cf', 2, 126, 'line 2', '{"ticket":"INC-7","hydration_job_id":"022355b2-8672-48e0-9a7c-e1d2882e60c3"}', '{"n":2}'),
	(1720000803000000000, 'b36e81f4-e09b-ac55-2cbe-2041e3cf08cf', 3, 126, 'line 3', '{"ticket":"INC-7","hydration_job_id":"022355b2-8672-48e0-9a7c-e1d2882e60c3"}', '{"n":3}');
INSERT INTO hydrated.job_24691eb5fc5c4172b8068dc2aa4ff9c3 VALUES
	(1720000800000000000, 'a2155f9a-b2f7-1cbb-8187-1af009f393a6', 0, 126, 'line 0', '{"ticket":"INC-7","hydration_job_id":"24691eb5-fc5c-4172-b806-8dc2aa4ff9c3"}', '{"n":0}'),
	(1720000801000000000, 'a2155f9a-b2f7-1cbb-8187-1af009f393a6', 1, 126, 'line 1', '{"ticket":"INC-7","hydration_job_id":"24691eb5-fc5c-4172-b806-8dc2aa4ff9c3"}', '{"n":1}'),
	(1720000802000000000, 'a2155f9a-b2f7-1cbb-8187-1af009f393a6', 2, 126, 'line 2', '{"ticket":"INC-7","hydration_job_id":"24691eb5-fc5c-4172-b806-8dc2aa4ff9c3"}', '{"n":2}'),
	(1720000803000000000, 'a2155f9a-b2f7-1cbb-8187-1af009f393a6', 3, 126, 'line 3', '{"ticket":"INC-7","hydration_job_id":"24691eb5-fc5c-4172-b806-8dc2aa4ff9c3"}', '{"n":3}');
INSERT INTO hydrated.job_620ec17c01274989bb4b49e6c38a8c73 VALUES
	(1720000800000000000, '96f2955a-a491-2c3b-f986-c80b29004f81', 0, 126, 'line 0', '{"ticket":"INC-7","hydration_job_id":"620ec17c-0127-4989-bb4b-49e6c38a8c73"}', '{"n":0}'),
	(1720000801000000000, '96f2955a-a491-2c3b-f986-c80b29004f81', 1, 126, 'line 1', '{"ticket":"INC-7","hydration_job_id":"620ec17c-0127-4989-bb4b-49e6c38a8c73"}', '{"n":1}'),
	(1720000802000000000, '96f2955a-a491-2c3b-f986-c80b29004f81', 2, 126, 'line 2', '{"ticket":"INC-7","hydration_job_id":"620ec17c-0127-4989-bb4b-49e6c38a8c73"}', '{"n":2}'),
	(1720000803000000000, '96f2955a-a491-2c3b-f986-c80b29004f81', 3, 126, 'line 3', '{"ticket":"INC-7","hydration_job_id":"620ec17c-0127-4989-bb4b-49e6c38a8c73"}', '{"n":3}');
INSERT INTO hydrated.job_c26f9775661c45058da55a09ddfc0f32 VALUES
	(1720000800000000000, '8f81abe7-1279-687a-3ff4-1bf716f4d9dd', 0, 126, 'line 0', '{"ticket":"INC-7","hydration_job_id":"c26f9775-661c-4505-8da5-5a09ddfc0f32"}', '{"n":0}'),
	(1720000801000000000, '8f81abe7-1279-687a-3ff4-1bf716f4d9dd', 1, 126, 'line 1', '{"ticket":"INC-7","hydration_job_id":"c26f9775-661c-4505-8da5-5a09ddfc0f32"}', '{"n":1}'),
	(1720000802000000000, '8f81abe7-1279-687a-3ff4-1bf716f4d9dd', 2, 126, 'line 2', '{"ticket":"INC-7","hydration_job_id":"c26f9775-661c-4505-8da5-5a09ddfc0f32"}', '{"n":2}'),
	(1720000803000000000, '8f81abe7-1279-687a-3ff4-1bf716f4d9dd', 3, 126, 'line 3', '{"ticket":"INC-7","hydration_job_id":"c26f9775-661c-4505-8da5-5a09ddfc0f32"}', '{"n":3}');
INSERT INTO hydrated.job_e283388befc54f41940bd1b29da52ad9 VALUES
	(1720004405000000000, '93e9eac8-0c7e-e26a-4ce0-f53f94fdc801', 1, 126, 'line 5', '{"ticket":"INC-7","hydration_job_id":"e283388b-efc5-4f41-940b-d1b29da52ad9"}', '{"n":5}');
INSERT INTO hydrated.sizes VALUES
	('hydrated.job_e283388befc54f41940bd1b29da52ad9', 32768),
	('hydrated.job_c26f9775661c45058da55a09ddfc0f32', 32768),
	('hydrated.job_620ec17c01274989bb4b49e6c38a8c73', 32768),
	('hydrated.job_022355b2867248e09a7ce1d2882e60c3', 32768),
	('hydrated.job_24691eb5fc5c4172b8068dc2aa4ff9c3', 32768);
INSERT INTO public.api_tokens OVERRIDING SYSTEM VALUE VALUES
	('d39c318854a6eacce4aab7905ca6ac1ab3f5571652c71e3e722ffffee6f78e13', 'team', false, '2026-12-31 20:47:21.311717+00', NULL, '{a*}', '{local}', NULL, 1);
INSERT INTO public.audit_log OVERRIDING SYSTEM VALUE VALUES
	(1, '2026-12-31 20:47:19.448+00', 'admin', 'build-index', 'a', '2a616610-5a3f-4147-aea8-c5c5c434290f', 1720000800000, 1720011600000, NULL, NULL, 200),
	(2, '2026-12-31 20:47:20.106+00', 'admin', 'hydrate', 'a', 'e283388b-efc5-4f41-940b-d1b29da52ad9', 1720000800000, 1720011600000, '[{"field":"n","operation":"eq","value":"5","type":"labels"}]', 'local', 200),
	(3, '2026-12-31 20:47:20.411+00', 'admin', 'hydrate', 'a', 'c26f9775-661c-4505-8da5-5a09ddfc0f32', 1720000800000, 1720011600000, '[{"type":"or","filters":[{"field":"n","operation":"in","values":["1","2"],"type":"labels"},{"field":"n","operation":"gte","value":"0","type":"labels"}]}]', 'local', 200),
	(4, '2026-12-31 20:47:20.64+00', 'admin', 'hydrate', 'a', '620ec17c-0127-4989-bb4b-49e6c38a8c73', 1720000800000, 1720011600000, '[{"type":"or","filters":[{"field":"n","operation":"in","values":["1","2"],"type":"labels"},{"field":"n","operation":"gte","value":"0","type":"labels"}]}]', 'local', 200),
	(5, '2026-12-31 20:47:20.815+00', 'admin', 'cancel', 'a', '620ec17c-0127-4989-bb4b-49e6c38a8c73', 1720000800000, 1720011600000, NULL, 'local', 200),
	(6, '2026-12-31 20:47:20.825+00', 'admin', 'hydrate', 'a', '022355b2-8672-48e0-9a7c-e1d2882e60c3', 1720000800000, 1720011600000, '[{"type":"or","filters":[{"field":"n","operation":"in","values":["1","2"],"type":"labels"},{"field":"n","operation":"gte","value":"0","type":"labels"}]}]', 'local', 200),
	(7, '2026-12-31 20:47:21.057+00', 'admin', 'pause', 'a', '022355b2-8672-48e0-9a7c-e1d2882e60c3', 1720000800000, 1720011600000, NULL, 'local', 200),
	(8, '2026-12-31 20:47:21.068+00', 'admin', 'hydrate', 'a', '24691eb5-fc5c-4172-b806-8dc2aa4ff9c3', 1720000800000, 1720011600000, '[{"type":"or","filters":[{"field":"n","operation":"in","values":["1","2"],"type":"labels"},{"field":"n","operation":"gte","value":"0","type":"labels"}]}]', 'local', 200),
	(9, '2026-12-31 20:47:21.265+00', 'admin', 'hydrate', 'a', '1996982f-84f4-46c2-8a6a-3af91b2f97a8', 1720000800000, 1720011600000, '[{"type":"or","filters":[{"field":"n","operation":"in","values":["1","2"],"type":"labels"},{"field":"n","operation":"gte","value":"0","type":"labels"}]}]', 'local', 200);
INSERT INTO public.candidates OVERRIDING SYSTEM VALUE VALUES
	('0670d3b5-f249-f22c-cc28-d4fd8ea1e933', 'e283388b-efc5-4f41-940b-d1b29da52ad9', 1, '7c7e956fb596a59bbc983f291bb8a2f9', -1120489739282077177, '[{"key":"a/20240703/10/0.json","etag":"7c7e956fb596a59bbc983f291bb8a2f9","size":200,"period_start_ms":1720000800000,"period_end_ms":1720004400000,"cold":false,"modified_ms":1798750039396,"inode":null,"fingerprint":null,"has_other_paths":false,"target_key":null,"link_key":null,"first_key":null},"its key is within the margin of the range","a/",[1720000800000,1720004400000],false,false,[1720000800000,[1720000800000,1720000803001]],"the index shows that it lacks a word which the filters need"]', 'skipped', NULL, NULL, false, false),
	('a68ca1f7-c454-d321-1073-c315587d7b45', 'e283388b-efc5-4f41-940b-d1b29da52ad9', 2, '855c6b9659e0fa9f4119b93b1729d65c', -1120489739282077177, '[{"key":"a/20240703/12/0.json","etag":"855c6b9659e0fa9f4119b93b1729d65c","size":204,"period_start_ms":1720008000000,"period_end_ms":1720011600000,"cold":false,"modified_ms":1798750039396,"inode":null,"fingerprint":null,"has_other_paths":false,"target_key":null,"link_key":null,"first_key":null},"its key is within the margin of the range","a/",[1720008000000,1720011600000],false,false,[1720008008000,[1720008008000,1720008011001]],"the index shows that it lacks a word which the filters need"]', 'skipped', NULL, NULL, false, false);
INSERT INTO public.count_shares VALUES
	('e283388b-efc5-4f41-940b-d1b29da52ad9', 1, 0, '\x78019b3cf1bc844443b0dcbbb75a13cf3330304ea870086e98c80800777a0928'),
	('c26f9775-661c-4505-8da5-5a09ddfc0f32', 0, 0, '\x78019b3cf17cdd86dec89b695bc5269e6760609c50c199ca309105008966097e'),
	('620ec17c-0127-4989-bb4b-49e6c38a8c73', 0, 0, '\x78019b3cf1bccbab456b14d57fde99789e8181714205672ac34416008ebe09f9'),
	('022355b2-8672-48e0-9a7c-e1d2882e60c3', 0, 0, '\x78019b3cf1f2be9b37ab5ef86c9b3df13c0303e3840ace5486892c009f870ad3'),
	('24691eb5-fc5c-4172-b806-8dc2aa4ff9c3', 0, 0, '\x78019b3cf13c9b487d4c87c01c8989e7191818275470a6324c640100684b07a1');
INSERT INTO public.counts VALUES
	('e283388b-efc5-4f41-940b-d1b29da52ad9', 1736278750840941866, 1720004400000, '[]', 1),
	('c26f9775-661c-4505-8da5-5a09ddfc0f32', 9128951861718988054, 1720000800000, '[]', 4),
	('620ec17c-0127-4989-bb4b-49e6c38a8c73', 4965960399303735772, 1720000800000, '[]', 4),
	('022355b2-8672-48e0-9a7c-e1d2882e60c3', -4694482014650452325, 1720000800000, '[]', 4),
	('24691eb5-fc5c-4172-b806-8dc2aa4ff9c3', 438115099158289432, 1720000800000, '[]', 4);
INSERT INTO public.hours VALUES
	('2a616610-5a3f-4147-aea8-c5c5c434290f', 0, 1, 1, 0, 0),
	('2a616610-5a3f-4147-aea8-c5c5c434290f', 1, 1, 1, 0, 1),
	('2a616610-5a3f-4147-aea8-c5c5c434290f', 2, 1, 1, 0, 2),
	('e283388b-efc5-4f41-940b-d1b29da52ad9', 0, 0, 0, 0, 0),
	('e283388b-efc5-4f41-940b-d1b29da52ad9', 2, 0, 0, 0, 2),
	('e283388b-efc5-4f41-940b-d1b29da52ad9', 1, 1, 1, 0, 1),
	('c26f9775-661c-4505-8da5-5a09ddfc0f32', 0, 1, 1, 0, 0),
	('c26f9775-661c-4505-8da5-5a09ddfc0f32', 1, 1, 1, 0, 1),
	('c26f9775-661c-4505-8da5-5a09ddfc0f32', 2, 1, 1, 0, 2),
	('620ec17c-0127-4989-bb4b-49e6c38a8c73', 0, 1, 1, 0, 0),
	('620ec17c-0127-4989-bb4b-49e6c38a8c73', 1, 1, 1, 0, 1),
	('620ec17c-0127-4989-bb4b-49e6c38a8c73', 2, 1, 1, 0, 2),
	('022355b2-8672-48e0-9a7c-e1d2882e60c3', 0, 1, 1, 0, 0),
	('022355b2-8672-48e0-9a7c-e1d2882e60c3', 1, 1, 1, 0, 1),
	('022355b2-8672-48e0-9a7c-e1d2882e60c3', 2, 1, 1, 0, 2),
	('24691eb5-fc5c-4172-b806-8dc2aa4ff9c3', 0, 1, 1, 0, 0),
	('24691eb5-fc5c-4172-b806-8dc2aa4ff9c3', 1, 1, 1, 0, 1),
	('24691eb5-fc5c-4172-b806-8dc2aa4ff9c3', 2, 1, 1, 0, 2);
INSERT INTO public.hydration_jobs OVERRIDING SYSTEM VALUE VALUES
	('e283388b-efc5-4f41-940b-d1b29da52ad9', 2, '{"source":{"storage_url":"s3://logs","name":"a","settings":{}},"span":{"start_ms":1720000800000,"end_ms":1720011600000},"filters":[{"field":"n","operation":"eq","value":"5","type":"labels"}],"tags":{"ticket":"INC-7"},"destination":"local","address":"the service''s own database","enforces_retention":true,"settle_seconds":900,"count_by":{"interval":"1h","fields":[]}}', 1720000800000, 1720011600000, NULL, NULL, false, NULL, NULL, 'DONE', NULL, NULL, '-infinity', 'admin', NULL, NULL, 3, 3, 3, 0, 1, 200, 0, 4, 1, 1, 0, 0, 200, 0, 0, 0, '2026-12-31 20:47:20.114654+00', '2026-12-31 20:47:20.38121+00', NULL, '2026-12-31 20:47:20.38121+00', NULL, NULL, NULL, NULL, NULL, '2026-12-31 20:47:20.38121+00', 0, 2, 0, NULL, NULL, NULL, 1720011600000, NULL, '2026-12-31 20:47:20.183956+00', false, false, NULL, 2, 2, 0, 0, 0, 0, 'replay', 'a', '{ticket,INC-7}', 1, 2, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, true, false, NULL, 0, 2),
	('2a616610-5a3f-4147-aea8-c5c5c434290f', 1, '{"source":{"storage_url":"s3://logs","name":"a","settings":{"horizon":"0s"}},"span":{"start_ms":1720000800000,"end_ms":1720011600000},"dry_run":true,"destination":"","address":"","builds_index":true}', 1720000800000, 1720011600000, NULL, NULL, false, NULL, NULL, 'DONE', NULL, NULL, '-infinity', 'admin', NULL, NULL, 3, 3, 3, 0, 3, 604, 0, 12, 0, 0, 0, 0, 604, 0, 0, 0, '2026-12-31 20:47:19.589413+00', '2026-12-31 20:47:20.070582+00', NULL, '2026-12-31 20:47:20.070582+00', NULL, NULL, NULL, NULL, NULL, '2026-12-31 20:47:20.070582+00', 0, 2, 0, NULL, NULL, NULL, 1720011600000, NULL, '2026-12-31 20:47:19.710197+00', false, false, NULL, 4, 4, 0, 0, 0, 0, 'index', 'a', '{}', 0, 0, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, true, false, NULL, 0, 0),
	('c26f9775-661c-4505-8da5-5a09ddfc0f32', 3, '{"source":{"storage_url":"s3://logs","name":"a","settings":{}},"span":{"start_ms":1720000800000,"end_ms":1720011600000},"filters":[{"field":"","operation":"","type":"or","filters":[{"field":"n","operation":"in","values":["1","2"],"type":"labels"},{"field":"n","operation":"gte","value":"0","type":"labels"}]}],"tags":{"ticket":"INC-7"},"destination":"local","address":"the service''s own database","enforces_retention":true,"settle_seconds":900,"count_by":{"interval":"1h","fields":[]}}', 1720000800000, 1720011600000, NULL, 1, false, NULL, NULL, 'FAILED', 'maxLines is 1 and 4 lines were delivered: narrow the filters, or retry with a higher maxLines', NULL, '-infinity', 'admin', NULL, NULL, 3, 3, 1, 0, 3, 604, 0, 4, 4, 4, 0, 0, 200, 0, 0, 0, '2026-12-31 20:47:20.421991+00', '2026-12-31 20:47:20.573642+00', NULL, '2026-12-31 20:47:20.573642+00', NULL, NULL, NULL, NULL, NULL, '2026-12-31 20:47:20.573642+00', 0, 2, 0, NULL, NULL, NULL, 1720011600000, NULL, '2026-12-31 20:47:20.493893+00', false, false, NULL, 2, 0, 0, 0, 0, 0, 'replay', 'a', '{ticket,INC-7}', 1, 2, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, true, false, NULL, 0, 0),
	('620ec17c-0127-4989-bb4b-49e6c38a8c73', 4, '{"source":{"storage_url":"s3://logs","name":"a","settings":{}},"span":{"start_ms":1720000800000,"end_ms":1720011600000},"filters":[{"field":"","operation":"","type":"or","filters":[{"field":"n","operation":"in","values":["1","2"],"type":"labels"},{"field":"n","operation":"gte","value":"0","type":"labels"}]}],"tags":{"ticket":"INC-7"},"destination":"local","address":"the service''s own database","enforces_retention":true,"settle_seconds":900,"count_by":{"interval":"1h","fields":[]}}', 1720000800000, 1720011600000, NULL, NULL, false, NULL, NULL, 'CANCELED', NULL, NULL, '-infinity', 'admin', NULL, 'admin', 3, 3, 1, 0, 3, 604, 0, 4, 4, 4, 0, 0, 200, 0, 0, 0, '2026-12-31 20:47:20.648361+00', '2026-12-31 20:47:20.81657+00', NULL, '2026-12-31 20:47:20.81657+00', NULL, NULL, NULL, NULL, NULL, '2026-12-31 20:47:20.81657+00', 0, 2, 0, NULL, NULL, NULL, 1720011600000, NULL, '2026-12-31 20:47:20.703597+00', false, false, NULL, 2, 0, 0, 0, 0, 0, 'replay', 'a', '{ticket,INC-7}', 1, 2, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, true, false, NULL, 0, 0),
	('022355b2-8672-48e0-9a7c-e1d2882e60c3', 5, '{"source":{"storage_url":"s3://logs","name":"a","settings":{}},"span":{"start_ms":1720000800000,"end_ms":1720011600000},"filters":[{"field":"","operation":"","type":"or","filters":[{"field":"n","operation":"in","values":["1","2"],"type":"labels"},{"field":"n","operation":"gte","value":"0","type":"labels"}]}],"tags":{"ticket":"INC-7"},"destination":"local","address":"the service''s own database","enforces_retention":true,"settle_seconds":900,"count_by":{"interval":"1h","fields":[]}}', 1720000800000, 1720011600000, NULL, NULL, false, NULL, NULL, 'PAUSED', NULL, NULL, '-infinity', 'admin', 'admin', NULL, 3, 3, 1, 0, 3, 604, 0, 4, 4, 4, 0, 0, 200, 0, 0, 0, '2026-12-31 20:47:20.836272+00', '2026-12-31 20:47:21.060245+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 2, 0, NULL, NULL, NULL, 1720011600000, NULL, '2026-12-31 20:47:20.928531+00', false, false, NULL, 2, 0, 0, 0, 0, 0, 'replay', 'a', '{ticket,INC-7}', 1, 2, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, true, false, NULL, 0, 0),
	('24691eb5-fc5c-4172-b806-8dc2aa4ff9c3', 6, '{"source":{"storage_url":"s3://logs","name":"a","settings":{}},"span":{"start_ms":1720000800000,"end_ms":1720011600000},"filters":[{"field":"","operation":"","type":"or","filters":[{"field":"n","operation":"in","values":["1","2"],"type":"labels"},{"field":"n","operation":"gte","value":"0","type":"labels"}]}],"tags":{"ticket":"INC-7"},"destination":"local","address":"the service''s own database","enforces_retention":true,"settle_seconds":900,"count_by":{"interval":"1h","fields":[]}}', 1720000800000, 1720011600000, NULL, NULL, false, NULL, NULL, 'HYDRATING', NULL, NULL, '-infinity', 'admin', NULL, NULL, 3, 3, 1, 0, 3, 604, 0, 4, 4, 4, 0, 0, 200, 0, 0, 0, '2026-12-31 20:47:21.074647+00', '2026-12-31 20:47:21.238251+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 2, 0, NULL, NULL, NULL, 1720011600000, NULL, '2026-12-31 20:47:21.165238+00', false, false, NULL, 2, 0, 0, 0, 0, 0, 'replay', 'a', '{ticket,INC-7}', 1, 2, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, true, false, NULL, 0, 0),
	('1996982f-84f4-46c2-8a6a-3af91b2f97a8', 7, '{"source":{"storage_url":"s3://logs","name":"a","settings":{}},"span":{"start_ms":1720000800000,"end_ms":1720011600000},"filters":[{"field":"","operation":"","type":"or","filters":[{"field":"n","operation":"in","values":["1","2"],"type":"labels"},{"field":"n","operation":"gte","value":"0","type":"labels"}]}],"tags":{"ticket":"INC-7"},"destination":"local","address":"the service''s own database","enforces_retention":true,"settle_seconds":900,"count_by":{"interval":"1h","fields":[]}}', 1720000800000, 1720011600000, NULL, NULL, false, NULL, NULL, 'INIT', NULL, NULL, '-infinity', 'admin', NULL, NULL, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, '2026-12-31 20:47:21.276883+00', '2026-12-31 20:47:21.276883+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 2, 0, NULL, NULL, NULL, 1720011600000, NULL, NULL, false, false, NULL, 0, 0, 0, 0, 0, 0, 'replay', 'a', '{ticket,INC-7}', 0, 0, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, true, false, NULL, 0, 0);
INSERT INTO public.migrations VALUES
	(1, '2026-12-31 20:47:19.281958+00'),
	(2, '2026-12-31 20:47:19.281958+00'),
	(3, '2026-12-31 20:47:19.281958+00'),
	(4, '2026-12-31 20:47:19.281958+00'),
	(5, '2026-12-31 20:47:19.281958+00'),
	(6, '2026-12-31 20:47:19.281958+00'),
	(7, '2026-12-31 20:47:19.281958+00'),
	(8, '2026-12-31 20:47:19.281958+00'),
	(9, '2026-12-31 20:47:19.281958+00'),
	(10, '2026-12-31 20:47:19.281958+00');
INSERT INTO public.object_starts VALUES
	('be79b235-c80a-94eb-7174-93385dfefaf2', 1720000800000, false, 1720000803000),
	('9e761ae9-ad5e-248c-e251-2a3a6c5091eb', 1720004404000, false, 1720004407000),
	('e6874dc2-ec34-6712-20e2-393b5e4bc916', 1720008008000, false, 1720008011000);
INSERT INTO public.objects VALUES
	('2a616610-5a3f-4147-aea8-c5c5c434290f', 0, 0, 'a/20240703/10/0.json', '7c7e956fb596a59bbc983f291bb8a2f9', 200, 1720000800000, 1720004400000, 'read', NULL, 4, '[]', 200, 2, 0, 1798750039396, 'KEY', 2770003666335242574, NULL, NULL, false, NULL, 1720000800000, 1720000803000, 0, 0, 0, NULL, 0, false, false, 0),
	('2a616610-5a3f-4147-aea8-c5c5c434290f', 1, 0, 'a/20240703/11/0.json', '032eebfd9b7fef04abb9f1b28e30c180', 200, 1720004400000, 1720008000000, 'read', NULL, 4, '[]', 200, 2, 0, 1798750039396, 'KEY', 2770003666335242574, NULL, NULL, false, NULL, 1720004404000, 1720004407000, 0, 0, 0, NULL, 0, false, false, 0),
	('2a616610-5a3f-4147-aea8-c5c5c434290f', 2, 0, 'a/20240703/12/0.json', '855c6b9659e0fa9f4119b93b1729d65c', 204, 1720008000000, 1720011600000, 'read', NULL, 4, '[]', 204, 2, 0, 1798750039396, 'KEY', 2770003666335242574, NULL, NULL, false, NULL, 1720008008000, 1720008011000, 0, 0, 0, NULL, 0, false, false, 0),
	('e283388b-efc5-4f41-940b-d1b29da52ad9', 1, 0, 'a/20240703/11/0.json', '032eebfd9b7fef04abb9f1b28e30c180', 200, 1720004400000, 1720008000000, 'read', NULL, 4, '[]', 200, 2, 0, 1798750039396, 'KEY', -1120489739282077177, NULL, NULL, false, NULL, 1720004404000, 1720004407000, 1, 0, 0, NULL, 0, false, false, 0),
	('c26f9775-661c-4505-8da5-5a09ddfc0f32', 1, 0, 'a/20240703/11/0.json', '032eebfd9b7fef04abb9f1b28e30c180', 200, 1720004400000, 1720008000000, 'pending', NULL, 0, '[]', 0, 2, 0, 1798750039396, 'KEY', 7142353720266368725, NULL, NULL, false, NULL, NULL, NULL, 0, 0, 0, NULL, 0, false, false, 0),
	('c26f9775-661c-4505-8da5-5a09ddfc0f32', 2, 0, 'a/20240703/12/0.json', '855c6b9659e0fa9f4119b93b1729d65c', 204, 1720008000000, 1720011600000, 'pending', NULL, 0, '[]', 0, 2, 0, 1798750039396, 'KEY', 7142353720266368725, NULL, NULL, false, NULL, NULL, NULL, 0, 0, 0, NULL, 0, false, false, 0),
	('c26f9775-661c-4505-8da5-5a09ddfc0f32', 0, 0, 'a/20240703/10/0.json', '7c7e956fb596a59bbc983f291bb8a2f9', 200, 1720000800000, 1720004400000, 'read', NULL, 4, '[]', 200, 2, 0, 1798750039396, 'KEY', 7142353720266368725, NULL, NULL, false, NULL, 1720000800000, 1720000803000, 4, 0, 0, NULL, 0, false, false, 0),
	('620ec17c-0127-4989-bb4b-49e6c38a8c73', 1, 0, 'a/20240703/11/0.json', '032eebfd9b7fef04abb9f1b28e30c180', 200, 1720004400000, 1720008000000, 'pending', NULL, 0, '[]', 0, 2, 0, 1798750039396, 'KEY', -5837618116427540205, NULL, NULL, false, NULL, NULL, NULL, 0, 0, 0, NULL, 0, false, false, 0),
	('620ec17c-0127-4989-bb4b-49e6c38a8c73', 2, 0, 'a/20240703/12/0.json', '855c6b9659e0fa9f4119b93b1729d65c', 204, 1720008000000, 1720011600000, 'pending', NULL, 0, '[]', 0, 2, 0, 1798750039396, 'KEY', -5837618116427540205, NULL, NULL, false, NULL, NULL, NULL, 0, 0, 0, NULL, 0, false, false, 0),
	('620ec17c-0127-4989-bb4b-49e6c38a8c73', 0, 0, 'a/20240703/10/0.json', '7c7e956fb596a59bbc983f291bb8a2f9', 200, 1720000800000, 1720004400000, 'read', NULL, 4, '[]', 200, 2, 0, 1798750039396, 'KEY', -5837618116427540205, NULL, NULL, false, NULL, 1720000800000, 1720000803000, 4, 0, 0, NULL, 0, false, false, 0),
	('022355b2-8672-48e0-9a7c-e1d2882e60c3', 1, 0, 'a/20240703/11/0.json', '032eebfd9b7fef04abb9f1b28e30c180', 200, 1720004400000, 1720008000000, 'pending', NULL, 0, '[]', 0, 2, 0, 1798750039396, 'KEY', -3744113720286814017, NULL, NULL, false, NULL, NULL, NULL, 0, 0, 0, NULL, 0, false, false, 0),
	('022355b2-8672-48e0-9a7c-e1d2882e60c3', 2, 0, 'a/20240703/12/0.json', '855c6b9659e0fa9f4119b93b1729d65c', 204, 1720008000000, 1720011600000, 'pending', NULL, 0, '[]', 0, 2, 0, 1798750039396, 'KEY', -3744113720286814017, NULL, NULL, false, NULL, NULL, NULL, 0, 0, 0, NULL, 0, false, false, 0),
	('022355b2-8672-48e0-9a7c-e1d2882e60c3', 0, 0, 'a/20240703/10/0.json', '7c7e956fb596a59bbc983f291bb8a2f9', 200, 1720000800000, 1720004400000, 'read', NULL, 4, '[]', 200, 2, 0, 1798750039396, 'KEY', -3744113720286814017, NULL, NULL, false, NULL, 1720000800000, 1720000803000, 4, 0, 0, NULL, 0, false, false, 0),
	('24691eb5-fc5c-4172-b806-8dc2aa4ff9c3', 1, 0, 'a/20240703/11/0.json', '032eebfd9b7fef04abb9f1b28e30c180', 200, 1720004400000, 1720008000000, 'pending', NULL, 0, '[]', 0, 2, 0, 1798750039396, 'KEY', 6873298472668547557, NULL, NULL, false, NULL, NULL, NULL, 0, 0, 0, NULL, 0, false, false, 0),
	('24691eb5-fc5c-4172-b806-8dc2aa4ff9c3', 2, 0, 'a/20240703/12/0.json', '855c6b9659e0fa9f4119b93b1729d65c', 204, 1720008000000, 1720011600000, 'pending', NULL, 0, '[]', 0, 2, 0, 1798750039396, 'KEY', 6873298472668547557, NULL, NULL, false, NULL, NULL, NULL, 0, 0, 0, NULL, 0, false, false, 0),
	('24691eb5-fc5c-4172-b806-8dc2aa4ff9c3', 0, 0, 'a/20240703/10/0.json', '7c7e956fb596a59bbc983f291bb8a2f9', 200, 1720000800000, 1720004400000, 'read', NULL, 4, '[]', 200, 2, 0, 1798750039396, 'KEY', 6873298472668547557, NULL, NULL, false, NULL, 1720000800000, 1720000803000, 4, 0, 0, NULL, 0, false, false, 0);
INSERT INTO public.parts VALUES
	('24691eb5-fc5c-4172-b806-8dc2aa4ff9c3', -1, 0, 'finished', NULL, NULL, 1, NULL, NULL, '2026-12-31 20:47:21.186956+00', 0, 0, NULL, false, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL, NULL, 0, 0, false, false, NULL),
	('2a616610-5a3f-4147-aea8-c5c5c434290f', 0, 0, 'finished', '[0,1)', NULL, 1, NULL, NULL, '2026-12-31 20:47:19.847056+00', 0, 0, NULL, false, NULL, 4, 0, 0, 0, 0, 200, 0, 0, 0, 0, NULL, NULL, 0, 0, false, false, NULL),
	('022355b2-8672-48e0-9a7c-e1d2882e60c3', 0, 0, 'finished', '[0,1)', NULL, 1, NULL, NULL, '2026-12-31 20:47:21.028114+00', 0, 0, NULL, false, NULL, 4, 4, 4, 0, 0, 200, 0, 0, 0, 0, NULL, NULL, 0, 1, false, false, NULL),
	('2a616610-5a3f-4147-aea8-c5c5c434290f', 1, 0, 'finished', '[0,1)', NULL, 1, NULL, NULL, '2026-12-31 20:47:19.882409+00', 0, 0, NULL, false, NULL, 4, 0, 0, 0, 0, 200, 0, 0, 0, 0, NULL, NULL, 0, 0, false, false, NULL),
	('620ec17c-0127-4989-bb4b-49e6c38a8c73', 0, 0, 'finished', '[0,1)', NULL, 1, NULL, NULL, '2026-12-31 20:47:20.784319+00', 0, 0, NULL, false, NULL, 4, 4, 4, 0, 0, 200, 0, 0, 0, 0, NULL, NULL, 0, 1, false, false, NULL),
	('e283388b-efc5-4f41-940b-d1b29da52ad9', 1, 0, 'finished', '[0,1)', NULL, 1, NULL, NULL, '2026-12-31 20:47:20.320236+00', 0, 0, NULL, false, NULL, 4, 1, 1, 0, 0, 200, 0, 0, 0, 0, NULL, NULL, 0, 1, false, false, NULL),
	('2a616610-5a3f-4147-aea8-c5c5c434290f', 2, 0, 'finished', '[0,1)', NULL, 1, NULL, NULL, '2026-12-31 20:47:19.949559+00', 0, 0, NULL, false, NULL, 4, 0, 0, 0, 0, 204, 0, 0, 0, 0, NULL, NULL, 0, 0, false, false, NULL),
	('c26f9775-661c-4505-8da5-5a09ddfc0f32', 0, 0, 'finished', '[0,1)', NULL, 1, NULL, NULL, '2026-12-31 20:47:20.573642+00', 0, 0, NULL, false, NULL, 4, 4, 4, 0, 0, 200, 0, 0, 0, 0, NULL, NULL, 0, 1, false, false, NULL),
	('2a616610-5a3f-4147-aea8-c5c5c434290f', -1, 0, 'finished', NULL, NULL, 2, NULL, NULL, '2026-12-31 20:47:20.070582+00', 0, 0, NULL, false, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL, NULL, 0, 0, false, false, NULL),
	('c26f9775-661c-4505-8da5-5a09ddfc0f32', 1, 0, 'waiting', '[0,1)', NULL, 0, NULL, NULL, '2026-12-31 20:47:20.493893+00', 0, 0, NULL, false, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL, NULL, 0, 0, false, false, NULL),
	('c26f9775-661c-4505-8da5-5a09ddfc0f32', 2, 0, 'waiting', '[0,1)', NULL, 0, NULL, NULL, '2026-12-31 20:47:20.493893+00', 0, 0, NULL, false, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL, NULL, 0, 0, false, false, NULL),
	('e283388b-efc5-4f41-940b-d1b29da52ad9', -1, 0, 'finished', NULL, NULL, 2, NULL, NULL, '2026-12-31 20:47:20.38121+00', 0, 0, NULL, false, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL, NULL, 0, 0, false, false, NULL),
	('c26f9775-661c-4505-8da5-5a09ddfc0f32', -1, 0, 'finished', NULL, NULL, 1, NULL, NULL, '2026-12-31 20:47:20.511184+00', 0, 0, NULL, false, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL, NULL, 0, 0, false, false, NULL),
	('620ec17c-0127-4989-bb4b-49e6c38a8c73', 1, 0, 'waiting', '[0,1)', NULL, 0, NULL, '2026-12-31 20:47:20.703597+00', '2026-12-31 20:47:20.703597+00', 0, 0, NULL, false, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL, NULL, 0, 0, false, false, NULL),
	('620ec17c-0127-4989-bb4b-49e6c38a8c73', 2, 0, 'waiting', '[0,1)', NULL, 0, NULL, '2026-12-31 20:47:20.703597+00', '2026-12-31 20:47:20.703597+00', 0, 0, NULL, false, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL, NULL, 0, 0, false, false, NULL),
	('620ec17c-0127-4989-bb4b-49e6c38a8c73', -1, 0, 'finished', NULL, NULL, 1, NULL, NULL, '2026-12-31 20:47:20.730179+00', 0, 0, NULL, false, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL, NULL, 0, 0, false, false, NULL),
	('022355b2-8672-48e0-9a7c-e1d2882e60c3', 1, 0, 'waiting', '[0,1)', NULL, 0, NULL, '2026-12-31 20:47:20.928531+00', '2026-12-31 20:47:20.928531+00', 0, 0, NULL, false, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL, NULL, 0, 0, false, false, NULL),
	('022355b2-8672-48e0-9a7c-e1d2882e60c3', 2, 0, 'waiting', '[0,1)', NULL, 0, NULL, '2026-12-31 20:47:20.928531+00', '2026-12-31 20:47:20.928531+00', 0, 0, NULL, false, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL, NULL, 0, 0, false, false, NULL),
	('022355b2-8672-48e0-9a7c-e1d2882e60c3', -1, 0, 'finished', NULL, NULL, 1, NULL, NULL, '2026-12-31 20:47:20.95857+00', 0, 0, NULL, false, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL, NULL, 0, 0, false, false, NULL),
	('24691eb5-fc5c-4172-b806-8dc2aa4ff9c3', 1, 0, 'waiting', '[0,1)', NULL, 0, NULL, '2026-12-31 20:47:21.165238+00', '2026-12-31 20:47:21.165238+00', 0, 0, NULL, false, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL, NULL, 0, 0, false, false, NULL),
	('24691eb5-fc5c-4172-b806-8dc2aa4ff9c3', 2, 0, 'waiting', '[0,1)', NULL, 0, NULL, '2026-12-31 20:47:21.165238+00', '2026-12-31 20:47:21.165238+00', 0, 0, NULL, false, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL, NULL, 0, 0, false, false, NULL),
	('24691eb5-fc5c-4172-b806-8dc2aa4ff9c3', 0, 0, 'finished', '[0,1)', NULL, 1, NULL, NULL, '2026-12-31 20:47:21.238251+00', 0, 0, NULL, false, NULL, 4, 4, 4, 0, 0, 200, 0, 0, 0, 0, NULL, NULL, 0, 1, false, false, NULL),
	('1996982f-84f4-46c2-8a6a-3af91b2f97a8', -1, 0, 'waiting', NULL, NULL, 0, NULL, '2026-12-31 20:47:21.286543+00', '2026-12-31 20:47:21.276883+00', 0, 0, NULL, false, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL, NULL, 0, 0, false, false, NULL);
SELECT pg_catalog.setval('public.api_tokens_number_seq', 1, true);
SELECT pg_catalog.setval('public.audit_log_number_seq', 9, true);
SELECT pg_catalog.setval('public.candidates_number_seq', 2, true);
SELECT pg_catalog.setval('public.jobs_number_seq', 7, true);
ALTER TABLE ONLY hydrated.job_022355b2867248e09a7ce1d2882e60c3
    ADD CONSTRAINT job_022355b2867248e09a7ce1d2882e60c3_pkey PRIMARY KEY (time_ns, origin, "position");
ALTER TABLE ONLY hydrated.job_24691eb5fc5c4172b8068dc2aa4ff9c3
    ADD CONSTRAINT job_24691eb5fc5c4172b8068dc2aa4ff9c3_pkey PRIMARY KEY (time_ns, origin, "position");
ALTER TABLE ONLY hydrated.job_620ec17c01274989bb4b49e6c38a8c73
    ADD CONSTRAINT job_620ec17c01274989bb4b49e6c38a8c73_pkey PRIMARY KEY (time_ns, origin, "position");
ALTER TABLE ONLY hydrated.job_c26f9775661c45058da55a09ddfc0f32
    ADD CONSTRAINT job_c26f9775661c45058da55a09ddfc0f32_pkey PRIMARY KEY (time_ns, origin, "position");
ALTER TABLE ONLY hydrated.job_e283388befc54f41940bd1b29da52ad9
    ADD CONSTRAINT job_e283388befc54f41940bd1b29da52ad9_pkey PRIMARY KEY (time_ns, origin, "position");
ALTER TABLE ONLY hydrated.purged
    ADD CONSTRAINT purged_pkey PRIMARY KEY (name);
ALTER TABLE ONLY hydrated.sizes
    ADD CONSTRAINT sizes_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.audit_log
    ADD CONSTRAINT audit_log_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.candidates
    ADD CONSTRAINT candidates_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.count_shares
    ADD CONSTRAINT count_shares_pkey PRIMARY KEY (job_id, hour, number);
ALTER TABLE ONLY public.counts
    ADD CONSTRAINT counts_pkey PRIMARY KEY (job_id, values_id, start_ms);
ALTER TABLE ONLY public.hours
    ADD CONSTRAINT hours_pkey PRIMARY KEY (job_id, hour);
ALTER TABLE ONLY public.hydration_jobs
    ADD CONSTRAINT hydration_jobs_idempotency_key_idempotency_owner_key UNIQUE (idempotency_key, idempotency_owner);
ALTER TABLE ONLY public.hydration_jobs
    ADD CONSTRAINT jobs_number_key UNIQUE (number);
ALTER TABLE ONLY public.hydration_jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.object_starts
    ADD CONSTRAINT object_starts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.objects
    ADD CONSTRAINT objects_pkey PRIMARY KEY (job_id, hour, number);
ALTER TABLE ONLY public.parts
    ADD CONSTRAINT parts_pkey PRIMARY KEY (job_id, hour, part);
ALTER TABLE ONLY public.sweeps
    ADD CONSTRAINT sweeps_pkey PRIMARY KEY (job_id, origin);
ALTER TABLE ONLY public.api_tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (hash);
CREATE INDEX audit_log_by_time ON public.audit_log USING btree (at, number);
CREATE INDEX candidates_by_start ON public.candidates USING btree (root, first_ms) WHERE (first_ms IS NOT NULL);
CREATE INDEX candidates_in_order ON public.candidates USING btree (job_id, number);
CREATE INDEX index_jobs ON public.hydration_jobs USING btree (archive_name, number) WHERE (kind = 'index'::text);
CREATE INDEX jobs_by_archive ON public.hydration_jobs USING btree (archive_name);
CREATE INDEX jobs_open ON public.hydration_jobs USING btree (number) WHERE (status = ANY (ARRAY['INIT'::text, 'HYDRATING'::text, 'PAUSED'::text]));
CREATE INDEX jobs_to_notify ON public.hydration_jobs USING btree (notify_due_at) WHERE (notify_due_at IS NOT NULL);
CREATE INDEX jobs_to_purge ON public.hydration_jobs USING btree (purge_due_at) WHERE (purge_due_at IS NOT NULL);
CREATE INDEX jobs_to_tally ON public.hydration_jobs USING btree (tally_due_at) WHERE (tally_due_at IS NOT NULL);
CREATE INDEX jobs_with_counts_to_expire ON public.hydration_jobs USING btree (expires_at) WHERE ((count_rows > 0) AND (expires_at IS NOT NULL));
CREATE INDEX objects_by_inode ON public.objects USING btree (public.key_id(job_id, inode)) WHERE (inode IS NOT NULL);
CREATE INDEX objects_by_key ON public.objects USING btree (public.key_id(job_id, key));
CREATE INDEX objects_by_start ON public.objects USING btree (root, first_ms) WHERE (first_ms IS NOT NULL);
CREATE INDEX objects_unread ON public.objects USING btree (job_id, hour, number) WHERE (state = ANY (ARRAY['failed'::text, 'cold'::text]));
CREATE INDEX parts_held_up ON public.parts USING btree (job_id, cold) WHERE (waiting_for IS NOT NULL);
CREATE INDEX parts_offered ON public.parts USING btree (job_id) WHERE (offered_at IS NOT NULL);
CREATE INDEX parts_open ON public.parts USING btree (job_id, hour, part) WHERE (state <> 'finished'::text);
CREATE INDEX parts_running ON public.parts USING btree (job_id) WHERE (state = 'running'::text);
CREATE UNIQUE INDEX tokens_live ON public.api_tokens USING btree (name) WHERE (revoked_at IS NULL);
