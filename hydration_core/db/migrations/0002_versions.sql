-- A backend's own words can quote a line, so each gets a column apart from our text.
ALTER TABLE jobs ADD error_words text, ADD rejection_words text, ADD purge_error_words text;
ALTER TABLE parts ADD error_words text, ADD waiting_for_words text;

-- Schema 1 kept them at the end of the text: after an HTTP status, Postgres's code, or one of two phrases.
CREATE FUNCTION split_backend_words(stored text, OUT ours text, OUT words text) LANGUAGE sql AS $$
    SELECT coalesce(left(stored, -length(found) - 2), stored), found
    FROM substring(
        substring(stored FROM 'destination .*'),
        ' (?:answered [0-9]{3}|answered [0-9A-Z]{5}|is unavailable|refused the connection): (.*)'
    ) AS found
$$;
UPDATE jobs SET (error, error_words) = (SELECT * FROM split_backend_words(error)),
    (rejection, rejection_words) = (SELECT * FROM split_backend_words(rejection)),
    (purge_error, purge_error_words) = (SELECT * FROM split_backend_words(purge_error))
WHERE coalesce(error, rejection, purge_error) IS NOT NULL;
UPDATE parts SET (error, error_words) = (SELECT * FROM split_backend_words(error)),
    (waiting_for, waiting_for_words) = (SELECT * FROM split_backend_words(waiting_for))
WHERE coalesce(error, waiting_for) IS NOT NULL;
DROP FUNCTION split_backend_words;
