-- What list-jobs searches by. Postgres cannot look into a spec, which may hold a NUL and be a megabyte long.
ALTER TABLE hydration_jobs ADD kind text NOT NULL DEFAULT 'replay',
    ADD archive_name text NOT NULL DEFAULT '',
    -- The names and values of its tags.
    ADD tag_texts text[] NOT NULL DEFAULT '{}';

-- An escaped backslash is spelt otherwise first, so that what follows it is not taken for an escaped NUL.
UPDATE hydration_jobs SET (archive_name, tag_texts) = (
    SELECT asked -> 'source' ->> 'name',
        ARRAY(SELECT unnest(ARRAY[key, value]) FROM json_each_text(asked -> 'tags'))
    FROM CAST(replace(replace(spec, '\\', '\u005c'), '\u0000', '\ufffd') AS json) AS asked
);
