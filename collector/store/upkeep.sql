-- Retention and the search index.

-- The store's own time, by which runs grow old. age.h says how it passes.
CREATE TABLE age_clock (
    elapsed INTEGER NOT NULL,
    boot TEXT NOT NULL,         -- the machine's boot id, clock and time when `elapsed` was noted
    clock INTEGER NOT NULL,
    time INTEGER NOT NULL
);
INSERT INTO age_clock VALUES (0, '', 0, 0);

CREATE INDEX runs_by_age ON runs (settled) WHERE status <> 2 AND NOT pinned;
CREATE INDEX taps_with_rows ON taps (run) WHERE NOT pruned;
CREATE INDEX blocks_of_last_rows ON blocks (path) WHERE tap IS NULL;

-- A run that was created long ago is young again once it has run.
CREATE TRIGGER runs_unsettle AFTER UPDATE OF status ON runs WHEN old.settled IS NOT NULL
BEGIN
    UPDATE runs SET settled = NULL WHERE id = new.id;
END;

-- A pruned run leaves `runs` at once. What it had in other tables is deleted bit by bit, for as
-- long as it is listed here.
CREATE TABLE sweepings (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL,
    tap INTEGER,                -- only this tap's blocks
    folder TEXT,                -- in the home's `runs`, of a run that never began
    -- A run that is being imported is spared for as long as its pages keep coming: see transfer.h.
    importer INTEGER,
    pages INTEGER,
    heard INTEGER               -- when the last came, in seconds since 1970
);
CREATE INDEX sweepings_of_imports ON sweepings (importer) WHERE importer NOT NULL;

-- The runs pruned most lately, so that a late record does not bring one back in part.
CREATE TABLE pruned_runs (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL,
    uuid TEXT NOT NULL UNIQUE
);

-- Segments of search_index.h. Events that no segment covers are searched by reading them.
CREATE TABLE search_index (
    last_event INTEGER PRIMARY KEY,
    first_event INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    data BLOB NOT NULL
);
