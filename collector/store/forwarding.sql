-- What forwarders read, and how far each has come.

-- What has happened to runs, in the order of arrival: an old run can end after a newer one.
-- `kind` is 'began', 'ended', 'task ended', or 'amended' for news that is none of those.
CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL REFERENCES runs,
    kind TEXT NOT NULL,
    task INTEGER
);
CREATE INDEX changes_of_run ON changes (run, kind);

CREATE TRIGGER runs_begin AFTER UPDATE OF owner ON runs
BEGIN
    INSERT INTO changes (run, kind) VALUES (new.id, 'began');
END;

CREATE TRIGGER runs_end AFTER UPDATE OF status ON runs
WHEN new.status > 2 AND new.status <> old.status AND new.start_time NOT NULL
BEGIN
    INSERT INTO changes (run, kind) VALUES (new.id, 'ended');
END;

CREATE TRIGGER tasks_end AFTER UPDATE OF status ON tasks
WHEN new.status > 2 AND new.status <> old.status AND new.start_time NOT NULL
BEGIN
    INSERT INTO changes (run, kind, task) VALUES (new.run, 'task ended', new.id);
END;

CREATE TRIGGER runs_amend AFTER UPDATE OF failed_tasks, lost_records, damaged_records ON runs
WHEN new.status > 2
BEGIN
    INSERT INTO changes (run, kind) VALUES (new.id, 'amended');
END;

CREATE TRIGGER paths_amend AFTER UPDATE OF rows ON paths
WHEN (SELECT status > 2 FROM runs WHERE id = new.run)
BEGIN
    DELETE FROM changes WHERE run = new.run AND kind = 'amended';
    INSERT INTO changes (run, kind) VALUES (new.run, 'amended');
END;

-- An imported run is for its own store to forward. This marks it, so that its events stay here.
CREATE TABLE imported_runs (run INTEGER PRIMARY KEY REFERENCES runs);

CREATE TRIGGER runs_import AFTER INSERT ON runs
WHEN EXISTS (SELECT 1 FROM sweepings WHERE importer NOT NULL AND run = new.id)
BEGIN
    INSERT INTO imported_runs VALUES (new.id);
END;

-- A forwarder has one position for each kind of thing that it sends.
CREATE TABLE forward_positions (
    forwarder TEXT NOT NULL,
    feed TEXT NOT NULL,
    source TEXT NOT NULL,       -- the table in which `position` is an id: changes, events or blocks
    position INTEGER NOT NULL,
    missed INTEGER NOT NULL DEFAULT 0, -- runs pruned before this forwarder had sent all of them
    last_missed INTEGER,
    PRIMARY KEY (forwarder, feed)
) WITHOUT ROWID;

-- With `tap`, what is unsent is that tap's rows.
CREATE VIEW unsent AS
SELECT f.forwarder, r.id AS run, NULL AS tap FROM forward_positions f, runs r
WHERE r.id NOT IN imported_runs AND CASE f.source
    WHEN 'events' THEN EXISTS (SELECT 1 FROM events WHERE run = r.id AND +id > f.position)
    WHEN 'changes' THEN EXISTS (SELECT 1 FROM changes WHERE run = r.id AND +id > f.position) END
UNION ALL
SELECT f.forwarder, t.run, t.id FROM forward_positions f, taps t
WHERE f.source = 'blocks' AND NOT t.pruned AND NOT t.viewer AND t.run NOT IN imported_runs
    AND EXISTS (SELECT 1 FROM captures c CROSS JOIN blocks b ON b.path = c.path AND b.tap = c.tap
                WHERE c.tap = t.id AND +b.id > f.position);

CREATE TRIGGER runs_go_unsent BEFORE DELETE ON runs
BEGIN
    UPDATE forward_positions SET missed = missed + 1, last_missed = old.id
    WHERE last_missed IS NOT old.id
        AND forwarder IN (SELECT forwarder FROM unsent WHERE run = old.id);
END;

CREATE TRIGGER taps_go_unsent BEFORE UPDATE OF pruned ON taps
BEGIN
    UPDATE forward_positions SET missed = missed + 1, last_missed = old.run
    WHERE last_missed IS NOT old.run
        AND forwarder IN (SELECT forwarder FROM unsent WHERE run = old.run AND tap = old.id);
END;
