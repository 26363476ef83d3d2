-- The links that the API has met on the way to a folder. Paths are the file system's bytes.
CREATE TABLE known_links (
    -- With no other link in it.
    path bytea PRIMARY KEY,
    target bytea NOT NULL,
    -- Of the folder that held it.
    parent_inode numeric NOT NULL
);

-- Each [storage] in a folder whose links the API has listed.
CREATE TABLE listed_storages (path bytea PRIMARY KEY);
