-- The folder to which each path that goes through a link last led. Names and paths are the file system's bytes.
CREATE TABLE known_folders (
    -- An archive, or else the storage, the index or a destination.
    is_archive boolean,
    name bytea,
    path bytea NOT NULL,
    folder bytea NOT NULL,
    -- Of the folder in which the path ended.
    parent_inode numeric NOT NULL,
    PRIMARY KEY (is_archive, name)
);
