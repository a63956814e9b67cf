-- Format 2, of release 0.2.0. It never changes: migration.h says where a change goes.

-- Those of `dropped` that the collector turned away, to keep the store under MAX_STORE_SIZE.
ALTER TABLE captures ADD COLUMN over_cap INTEGER NOT NULL DEFAULT 0 CHECK (over_cap >= 0);

-- Why a viewer's breakpoint had no answer for a row. Unlike `error`, it costs the tap no rows.
ALTER TABLE captures ADD COLUMN breakpoint_error TEXT;

-- See Tap in tapline.proto. A standing tap has no run, and each run's copy of it has its key.
ALTER TABLE taps ADD COLUMN keep INTEGER CHECK (keep > 0);
ALTER TABLE taps ADD COLUMN alert INTEGER NOT NULL DEFAULT 0;
ALTER TABLE taps ADD COLUMN standing_since INTEGER; -- a time; NULL in the copies
CREATE INDEX taps_standing ON taps (key) WHERE keep IS NOT NULL AND NOT pruned;

-- Whether a secret was replaced in some cells of the column. Format 1 did not record that.
ALTER TABLE fields ADD COLUMN redacted INTEGER NOT NULL DEFAULT 0;

-- The verdict on a run that succeeded, how many earlier runs it rests on, and what a user said.
ALTER TABLE runs ADD COLUMN verdict TEXT CHECK (verdict IN ('usual', 'unusual', 'too few runs'));
ALTER TABLE runs ADD COLUMN baseline_runs INTEGER CHECK (baseline_runs >= 0);
ALTER TABLE runs ADD COLUMN mark TEXT CHECK (mark IN ('good', 'bad'));

CREATE INDEX runs_in_doubt ON runs (id) WHERE failed_tasks > 0 OR verdict = 'unusual' OR mark = 'bad';
CREATE INDEX events_of_errors ON events (run) WHERE type = 120;

-- What made a run unusual. answers/verdict/finding.h describes the columns.
CREATE TABLE findings (
    run INTEGER NOT NULL REFERENCES runs,
    position INTEGER NOT NULL,  -- from 1, the earliest cause first
    kind TEXT NOT NULL,
    task TEXT,
    path TEXT,
    column_name TEXT,
    message TEXT NOT NULL,
    now TEXT,
    usual TEXT,
    figure TEXT,
    value REAL,
    usual_low REAL,
    usual_high REAL,
    PRIMARY KEY (run, position)
) WITHOUT ROWID;

-- The queue of pending_steps.h. Runs that ended in format 1 are not judged, but get their dumps.
CREATE TABLE pending_steps (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL REFERENCES runs,
    step TEXT NOT NULL
);
CREATE INDEX pending_steps_of_run ON pending_steps (run, step);
INSERT INTO pending_steps (run, step)
SELECT DISTINCT t.run, 'dumps' FROM taps t JOIN runs r ON r.id = t.run
WHERE t.file IS NOT NULL AND t.dump_file IS NULL AND t.dump_error IS NULL AND r.status > 2;

-- The profile of one opening of a path, or of several that were merged. See profiles.c.
CREATE TABLE profiles (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs,
    path INTEGER NOT NULL UNIQUE REFERENCES paths, -- the first of them
    level INTEGER NOT NULL CHECK (level >= 0), -- 0 for a checkpoint, 1 once closed, more if merged
    data BLOB NOT NULL
);
CREATE INDEX profiles_of_run ON profiles (run);

-- Whether rows passed that nobody could count, so that `rows` is only the least that did.
ALTER TABLE paths ADD COLUMN uncounted INTEGER NOT NULL DEFAULT 0;

-- The ASCII code between the fields of the file that the rows came from, if that is known.
ALTER TABLE schemas ADD COLUMN separator INTEGER;

-- How that file was written, as a Form of tapline.proto, and the lines above its header.
ALTER TABLE schemas ADD COLUMN form BLOB;
ALTER TABLE schemas ADD COLUMN title BLOB;

-- The example rows of a run in trouble. They are pruned with its last rows, and stay out of bundles.
CREATE TABLE examples (
    path INTEGER PRIMARY KEY REFERENCES paths,
    run INTEGER NOT NULL REFERENCES runs,
    data BLOB NOT NULL -- an Examples of tapline.proto
);
CREATE INDEX examples_of_run ON examples (run);

-- What a job said feeds a path, and the pipes round a probe. See Path in tapline.proto.
CREATE TABLE path_inputs (
    run INTEGER NOT NULL REFERENCES runs,
    path INTEGER NOT NULL REFERENCES paths,
    name TEXT NOT NULL,
    PRIMARY KEY (run, path, name)
) WITHOUT ROWID;

CREATE TABLE path_pipes (
    run INTEGER NOT NULL REFERENCES runs,
    path INTEGER NOT NULL REFERENCES paths,
    position INTEGER NOT NULL, -- 0 for the pipe that it reads, and from 1 for the next ones
    pipe INTEGER NOT NULL,
    PRIMARY KEY (run, path, position)
) WITHOUT ROWID;
CREATE INDEX path_pipes_read ON path_pipes (run, pipe) WHERE position = 0;

-- When a package should run. Durations are in seconds.
CREATE TABLE expectations (
    package TEXT PRIMARY KEY COLLATE NOCASE,
    every INTEGER,
    schedule TEXT,
    zone TEXT,
    grace INTEGER,
    within INTEGER,
    since INTEGER NOT NULL -- a time, from which a package that has never run is awaited
) WITHOUT ROWID;

-- `package` is now the full name of rows/lookup.h. This is the run's own, where that differs.
ALTER TABLE runs ADD COLUMN own_name TEXT;
UPDATE runs SET own_name = package, package = folder_name || '/' || project_name || '/' || package
WHERE project_name NOT NULL;
UPDATE runs SET own_name = coalesce(own_name, package), package = first.name
FROM (SELECT package AS name, min(id) FROM runs GROUP BY package) first
WHERE package = first.name AND package <> first.name COLLATE BINARY;
CREATE INDEX runs_by_own_name ON runs (coalesce(own_name, package) COLLATE NOCASE);

-- The latest of each package's own runs. Triggers keep it, so that `health` need not search them.
CREATE TABLE package_activity (
    package TEXT PRIMARY KEY COLLATE NOCASE,
    last_start INTEGER NOT NULL,
    last_ended INTEGER,   -- the id of the run
    steady_since INTEGER, -- the starts from this one to the last were evenly spaced,
    steady_gaps INTEGER   -- with so many gaps between them
) WITHOUT ROWID;
INSERT INTO package_activity (package, last_start, last_ended)
SELECT package, max(start_time), (SELECT id FROM runs WHERE package = r.package AND status > 2
    AND start_time NOT NULL AND id NOT IN imported_runs ORDER BY end_time DESC, id DESC)
FROM runs r WHERE start_time NOT NULL AND id NOT IN imported_runs GROUP BY package;

-- A LogSummary of tapline.proto. It can be made again from the events, and so stays out of bundles.
CREATE TABLE log_summaries (
    run INTEGER PRIMARY KEY REFERENCES runs,
    cause INTEGER, -- the event that the catalog shows as the error of a run that failed without one
    data BLOB NOT NULL
);

-- What a script said of an environment and its variables.
ALTER TABLE folder_environments ADD COLUMN description TEXT;
ALTER TABLE environment_values ADD COLUMN description TEXT;
ALTER TABLE environment_values ADD COLUMN type TEXT NOT NULL DEFAULT 'String';

ALTER TABLE project_references ADD COLUMN absolute INTEGER NOT NULL DEFAULT 0;

-- Most runs have no child package, and this tells the views so at once.
CREATE INDEX child_packages ON task_values (run) WHERE name = 'child package';

-- See SetDefault in tapline.proto. These go by names, so that they outlast a new deployment.
CREATE TABLE parameter_defaults (
    project INTEGER NOT NULL REFERENCES deployed_projects,
    package TEXT NOT NULL COLLATE NOCASE,
    name TEXT NOT NULL COLLATE NOCASE,
    text TEXT,
    variable TEXT COLLATE NOCASE,
    PRIMARY KEY (project, package, name)
) WITHOUT ROWID;

-- A run may have thousands of paths of one name, or in one task.
DROP INDEX paths_by_name;
CREATE INDEX paths_by_name ON paths (id_string, run, task);
CREATE INDEX paths_by_source ON paths (run, task, source);
CREATE INDEX paths_by_destination ON paths (run, task, destination) WHERE destination NOT NULL;

-- The catalog's views ask of every task whether its run called a child package.
CREATE INDEX package_calls_of_run ON task_values (run, kind, name, task)
    WHERE name = 'child package';
