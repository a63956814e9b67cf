-- The triggers. Like the views, they are made afresh after the migrations.
--
-- Status 2 is RUNNING in tapline.proto, and every status above it is an ending. So `status > 2`
-- means that the run or task has ended.

-- A run that was created long ago is young again once it has run.
CREATE TRIGGER runs_unsettle AFTER UPDATE OF status ON runs WHEN old.settled IS NOT NULL
BEGIN
    UPDATE runs SET settled = NULL WHERE id = new.id;
END;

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

CREATE TRIGGER runs_import AFTER INSERT ON runs
WHEN EXISTS (SELECT 1 FROM sweepings WHERE importer NOT NULL AND run = new.id)
BEGIN
    INSERT INTO imported_runs VALUES (new.id);
END;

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

-- What follows a run is queued in `pending_steps`. A figure that arrives late has it judged again.

CREATE TRIGGER runs_end_steps AFTER UPDATE OF status ON runs
WHEN new.status > 2 AND new.status <> old.status
BEGIN
    INSERT INTO pending_steps (run, step) VALUES (new.id, 'verdict');
    INSERT INTO pending_steps (run, step)
    SELECT run, 'dumps' FROM owed_dumps WHERE run = new.id LIMIT 1;
END;

CREATE TRIGGER taps_come_late AFTER UPDATE OF run, file ON taps
BEGIN
    INSERT INTO pending_steps (run, step) SELECT run, 'dumps' FROM owed_dumps WHERE id = new.id;
END;

CREATE TRIGGER counts_come_late AFTER INSERT ON changes WHEN new.kind = 'amended'
BEGIN
    INSERT INTO pending_steps (run, step) SELECT id, 'verdict' FROM judged_runs WHERE id = new.run;
END;

CREATE TRIGGER variables_come_late AFTER INSERT ON task_values WHEN new.kind = 1
BEGIN
    INSERT INTO pending_steps (run, step) SELECT id, 'verdict' FROM judged_runs WHERE id = new.run;
END;

CREATE TRIGGER variables_change_late AFTER UPDATE OF value ON task_values WHEN new.kind = 1
BEGIN
    INSERT INTO pending_steps (run, step) SELECT id, 'verdict' FROM judged_runs WHERE id = new.run;
END;

-- Another process records a job's files, and those of a run that failed are judged too.
CREATE TRIGGER files_come_late AFTER INSERT ON task_values
WHEN new.kind = 2 AND (new.name GLOB 'reads *=*' OR new.name GLOB 'writes *=*')
BEGIN
    INSERT INTO pending_steps (run, step)
    SELECT id, 'verdict' FROM runs WHERE id = new.run AND status > 2 AND id NOT IN imported_runs;
END;

CREATE TRIGGER profiles_come_late AFTER INSERT ON profiles
BEGIN
    INSERT INTO pending_steps (run, step) SELECT id, 'verdict' FROM judged_runs WHERE id = new.run;
END;

CREATE TRIGGER profiles_change_late AFTER UPDATE OF data ON profiles
BEGIN
    INSERT INTO pending_steps (run, step) SELECT id, 'verdict' FROM judged_runs WHERE id = new.run;
END;

-- `package_activity` follows the runs, which may arrive in any order. An imported run is inserted
-- whole, and so never gets there. A gap is steady if it is within a tenth of those before it.

CREATE TRIGGER packages_start AFTER UPDATE OF start_time ON runs
WHEN new.start_time NOT NULL AND new.id NOT IN imported_runs
BEGIN
    INSERT INTO package_activity (package, last_start) VALUES (new.package, new.start_time)
    ON CONFLICT DO UPDATE SET last_start = new.start_time, (steady_since, steady_gaps) =
        (SELECT iif(steady, steady_since, last_start), iif(steady, steady_gaps + 1, 1)
         FROM (SELECT 1.0 * (new.start_time - last_start) * steady_gaps
                      / (last_start - steady_since) BETWEEN 0.9 AND 1.1 AS steady))
    WHERE new.start_time > last_start;
END;

CREATE TRIGGER packages_end AFTER UPDATE OF status ON runs
WHEN new.status > 2 AND new.start_time NOT NULL AND new.id NOT IN imported_runs
BEGIN
    UPDATE package_activity SET last_ended = new.id WHERE package = new.package
        AND NOT EXISTS (SELECT 1 FROM runs WHERE id = last_ended AND end_time > new.end_time);
END;

-- A package that is expected keeps its last start, since its next run is due from then.
CREATE TRIGGER packages_lose_run AFTER DELETE ON runs
BEGIN
    UPDATE package_activity SET last_ended = (SELECT id FROM runs WHERE package = old.package
        AND status > 2 AND start_time NOT NULL AND id NOT IN imported_runs
        ORDER BY end_time DESC, id DESC)
    WHERE package = old.package AND last_ended = old.id;
    DELETE FROM package_activity WHERE package = old.package AND last_ended IS NULL
        AND package NOT IN (SELECT package FROM expectations)
        AND NOT EXISTS (SELECT 1 FROM runs WHERE package = old.package AND status = 2);
END;
