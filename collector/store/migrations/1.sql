-- Format 1, of release 0.1.0. It never changes: migration.h says where a change goes.
--
-- Times are nanoseconds since 1970 UTC and are only shown. Clocks are nanoseconds of a
-- host's boot clock, and give order and durations. A `key` is the publisher's name for a thing.
-- Statuses, event types and other codes are the numbers of tapline.proto.
--
-- A row may be made by the first record that mentions it, before the one that describes it has
-- come from another process. Until then its columns have their defaults.

-- The homes on other hosts that have shipped runs here.
CREATE TABLE hosts (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,         -- as the list of allowed keys has it
    shipper INTEGER NOT NULL,
    silent_since INTEGER,       -- a time; NULL while it is in contact
    UNIQUE (name, shipper)
);

CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid TEXT NOT NULL UNIQUE,
    package TEXT NOT NULL DEFAULT '' COLLATE NOCASE,
    status INTEGER NOT NULL DEFAULT 2,
    logging INTEGER NOT NULL DEFAULT 0,
    created_time INTEGER NOT NULL,
    start_time INTEGER,
    end_time INTEGER,           -- of a crashed run, when it was last seen alive
    duration INTEGER,           -- once it has ended
    start_clock INTEGER,
    seen_clock INTEGER,         -- the latest sign of life
    exit_code INTEGER,
    signal INTEGER,
    failed_tasks INTEGER NOT NULL DEFAULT 0,
    lost_records INTEGER NOT NULL DEFAULT 0,    -- dropped by the job, rows aside
    damaged_records INTEGER NOT NULL DEFAULT 0, -- spooled, but they never arrived or made no sense
    loss_reason TEXT,
    host TEXT,
    user TEXT,
    pid INTEGER,
    origin INTEGER REFERENCES hosts, -- NULL for a run of this home
    owner INTEGER,              -- the key of the stream that began it
    stopped_by TEXT,
    -- What it ran, if that was deployed. Any of it may since have been deleted, hence the names.
    project INTEGER,
    project_version INTEGER,
    project_file INTEGER,
    reference INTEGER,
    folder_name TEXT COLLATE NOCASE,
    project_name TEXT COLLATE NOCASE,
    environment_folder_name TEXT COLLATE NOCASE, -- NULL if that is the project's
    environment_name TEXT COLLATE NOCASE,
    caller TEXT,
    pinned INTEGER NOT NULL DEFAULT 0,
    settled INTEGER,            -- by `age_clock`, when it began to grow old
    last_rows_pruned INTEGER NOT NULL DEFAULT 0,
    -- What `create` was told, for `start`.
    source TEXT,
    folder TEXT,
    last_rows INTEGER,
    mask TEXT,
    starter INTEGER
);
CREATE INDEX runs_by_package ON runs (package);
CREATE INDEX runs_by_status ON runs (status);
CREATE INDEX runs_by_package_and_status ON runs (package, status);
CREATE INDEX runs_by_time ON runs (coalesce(start_time, created_time));

-- How far each process's records have been stored.
CREATE TABLE streams (
    run INTEGER NOT NULL REFERENCES runs,
    key INTEGER NOT NULL,
    sequence INTEGER NOT NULL,
    clock INTEGER NOT NULL,
    PRIMARY KEY (run, key)
) WITHOUT ROWID;

-- One row for each time that a task ran. Key 0, with no parent, is the run itself.
CREATE TABLE tasks (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs,
    key INTEGER NOT NULL,
    stream INTEGER,             -- the key of the one that began it
    parent INTEGER REFERENCES tasks,
    name TEXT NOT NULL DEFAULT '',
    package_path TEXT NOT NULL DEFAULT '\Package',
    kind INTEGER NOT NULL DEFAULT 0,
    guid TEXT,
    pass INTEGER NOT NULL DEFAULT 0,
    status INTEGER NOT NULL DEFAULT 2,
    start_time INTEGER,
    start_clock INTEGER,
    duration INTEGER,
    exit_code INTEGER,
    signal INTEGER,
    UNIQUE (run, key)
);
CREATE INDEX tasks_by_path ON tasks (run, package_path);
CREATE INDEX tasks_in_doubt ON tasks (run, status) WHERE status <> 7;

-- A run's events are in the order (clock, id). `id` alone is the order of arrival.
CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT, -- followers and the search index count on it to rise
    run INTEGER NOT NULL REFERENCES runs,
    task INTEGER NOT NULL REFERENCES tasks,
    clock INTEGER NOT NULL,
    time INTEGER NOT NULL,
    type INTEGER NOT NULL,
    code INTEGER NOT NULL,
    subcomponent TEXT,
    message TEXT NOT NULL,      -- the bytes as they came: they may hold NUL, or not be UTF-8
    help_file TEXT,
    help_context INTEGER,
    percent INTEGER,
    count INTEGER
);
CREATE INDEX events_in_order ON events (run, clock);
CREATE INDEX events_of_trouble ON events (run, clock) WHERE type BETWEEN 110 AND 130;

-- Parameters, the latest value of each variable, and details.
CREATE TABLE task_values (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs,
    task INTEGER NOT NULL REFERENCES tasks,
    kind INTEGER NOT NULL,
    name TEXT NOT NULL,
    value TEXT,
    sensitive INTEGER NOT NULL,
    given INTEGER NOT NULL DEFAULT 0, -- by a command, before the run began
    UNIQUE (run, task, kind, name)
);
CREATE INDEX parameters_of_run ON task_values (run) WHERE kind = 0;
CREATE INDEX runs_by_parameter ON task_values (name COLLATE NOCASE, value, run) WHERE kind = 0;

-- One row for each opening of a path. To a user, those with the same task path and identification
-- string are one path.
CREATE TABLE paths (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs,
    key INTEGER NOT NULL,
    task INTEGER REFERENCES tasks,
    id_string TEXT NOT NULL DEFAULT '',
    source TEXT NOT NULL DEFAULT '',
    output TEXT NOT NULL DEFAULT '',
    destination TEXT,
    secondary INTEGER NOT NULL DEFAULT 0,
    open_clock INTEGER,
    source_done_clock INTEGER,  -- when the component at either end had done all its work
    destination_done_clock INTEGER,
    rows INTEGER NOT NULL DEFAULT 0,
    rows_clock INTEGER,         -- when `rows` last grew
    rate REAL NOT NULL DEFAULT 0, -- rows a second, over the few seconds up to then
    last_batch INTEGER,         -- how many of the rows came together at the end
    bad_position INTEGER,       -- of the row that made a step fail, where that is known
    piped INTEGER NOT NULL DEFAULT 0, -- a probe's: its reader may be any number of rows behind
    UNIQUE (run, key)
);
CREATE INDEX paths_by_task ON paths (run, task);
CREATE INDEX paths_by_name ON paths (id_string, run);

-- A path's own columns are its newest schema that is not derived.
CREATE TABLE schemas (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs,
    key INTEGER NOT NULL,
    path INTEGER REFERENCES paths,
    derived INTEGER NOT NULL DEFAULT 0,
    UNIQUE (run, key)
);
CREATE INDEX schemas_by_path ON schemas (path);

CREATE TABLE fields (
    schema INTEGER NOT NULL REFERENCES schemas,
    position INTEGER NOT NULL,
    name TEXT NOT NULL,
    type INTEGER NOT NULL,
    scale INTEGER NOT NULL,
    masked INTEGER NOT NULL,
    PRIMARY KEY (schema, position)
) WITHOUT ROWID;

CREATE TABLE taps (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER REFERENCES runs, -- NULL while it waits for the next run of `package`
    key INTEGER NOT NULL,
    package TEXT COLLATE NOCASE,
    path TEXT NOT NULL DEFAULT '',
    task TEXT,
    max_rows INTEGER,
    columns TEXT,               -- a JSON array, as is `mask`
    mask TEXT,
    filter TEXT,
    sample_every INTEGER,
    sample_share REAL,
    sample_key TEXT,
    file TEXT,
    exact INTEGER NOT NULL DEFAULT 0,
    origin INTEGER REFERENCES hosts, -- where it waits, if not in this home
    viewer INTEGER NOT NULL DEFAULT 0,
    window_bytes INTEGER NOT NULL DEFAULT 0, -- what a viewer's blocks take: see window.c
    removed INTEGER NOT NULL DEFAULT 0, -- taken off a live run; the rows that it kept remain
    pruned INTEGER NOT NULL DEFAULT 0,  -- its rows are gone, or going
    dump_file TEXT,             -- where `file` was written
    dump_error TEXT,            -- or why it was not
    UNIQUE (run, key)
);
CREATE INDEX taps_owing_a_dump ON taps (run)
    WHERE file IS NOT NULL AND dump_file IS NULL AND dump_error IS NULL;

-- What a tap did on one opening of a path. A tap with none never matched.
CREATE TABLE captures (
    tap INTEGER NOT NULL REFERENCES taps,
    path INTEGER NOT NULL REFERENCES paths,
    seen INTEGER NOT NULL DEFAULT 0,
    matched INTEGER NOT NULL DEFAULT 0, -- more than `kept` + `dropped` once `max_rows` is reached
    kept INTEGER NOT NULL DEFAULT 0,    -- rows in `blocks`, and those that have expired
    expired INTEGER NOT NULL DEFAULT 0, -- a viewer's oldest, which made room for newer ones
    dropped INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    hold INTEGER,               -- its number, while the job waits here for a viewer
    hold_position INTEGER,      -- these two are of the latest hold
    at_breakpoint INTEGER,
    PRIMARY KEY (tap, path)
) WITHOUT ROWID;

-- Rows, in the form of proto/rows/block.h. They passed in the order (clock, id).
CREATE TABLE blocks (
    id INTEGER PRIMARY KEY AUTOINCREMENT, -- forwarders count on it to rise
    path INTEGER NOT NULL REFERENCES paths,
    tap INTEGER REFERENCES taps, -- NULL for a path's last rows
    schema INTEGER NOT NULL REFERENCES schemas,
    clock INTEGER NOT NULL,
    first_position INTEGER NOT NULL,
    positioned INTEGER NOT NULL, -- the block has one more column, which holds the positions
    rows INTEGER NOT NULL,
    data BLOB NOT NULL
);
CREATE INDEX blocks_in_order ON blocks (path, tap, clock, id, rows, schema);

-- Settings. properties.c says what values each takes.
CREATE TABLE properties (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;
INSERT INTO properties VALUES
    ('RETENTION_WINDOW', '365'),            -- days
    ('OPERATION_CLEANUP_ENABLED', 'TRUE'),
    ('MAX_PROJECT_VERSIONS', '10'),
    ('VERSION_CLEANUP_ENABLED', 'TRUE'),
    ('SERVER_LOGGING_LEVEL', '1'),          -- SSIS's number, not tapline.proto's: 1 is Basic
    ('ROWS_RETENTION_WINDOW', '3650'),      -- rows never outlast their run
    ('LAST_ROWS_RETENTION_WINDOW', '30'),
    ('MAX_STORE_SIZE', '0');                -- bytes; 0 for no cap

-- What is deployed, and the environments that supply its parameters. SSIS's own names for these
-- things belong to the views. Runs and scripts keep ids of what may be deleted, so none is used again.

CREATE TABLE deployed_folders (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL COLLATE NOCASE UNIQUE,
    created_by TEXT,
    created_time INTEGER NOT NULL
);

CREATE TABLE deployed_projects (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    folder INTEGER NOT NULL REFERENCES deployed_folders,
    name TEXT NOT NULL COLLATE NOCASE,
    created_time INTEGER NOT NULL,
    UNIQUE (folder, name)
);

-- A version never changes. The newest is the one in use.
CREATE TABLE project_versions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project INTEGER NOT NULL REFERENCES deployed_projects,
    uuid TEXT NOT NULL UNIQUE,
    directory TEXT NOT NULL,    -- that it came from, which its packages' file names are relative to
    deployed_by TEXT,
    deployed_time INTEGER NOT NULL
);
CREATE INDEX versions_by_project ON project_versions (project);

CREATE TABLE project_files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    version INTEGER NOT NULL REFERENCES project_versions,
    name TEXT NOT NULL,
    package TEXT COLLATE NOCASE, -- NULL for a file that is no package
    description TEXT,
    data BLOB NOT NULL,
    UNIQUE (version, package)
);

-- These outlast their version, since they give the types of old runs' values.
CREATE TABLE project_parameters (
    id INTEGER PRIMARY KEY,
    version INTEGER NOT NULL,
    file INTEGER,               -- NULL for one of the whole project's
    name TEXT NOT NULL,
    type TEXT NOT NULL,         -- as .NET names it
    description TEXT,
    required INTEGER NOT NULL,
    sensitive INTEGER NOT NULL,
    initial                     -- a number or text, as its type has it
);
CREATE INDEX parameters_by_version ON project_parameters (version, name);

CREATE TABLE folder_environments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    folder INTEGER NOT NULL REFERENCES deployed_folders,
    name TEXT NOT NULL COLLATE NOCASE,
    created_by TEXT,
    created_time INTEGER NOT NULL,
    UNIQUE (folder, name)
);

CREATE TABLE environment_values (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    environment INTEGER NOT NULL REFERENCES folder_environments,
    name TEXT NOT NULL COLLATE NOCASE,
    origin INTEGER NOT NULL,    -- 0 if `text` is the value; 1 if it names a variable; 2 a file
    text TEXT NOT NULL,
    UNIQUE (environment, name)
);

CREATE TABLE project_references (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project INTEGER NOT NULL REFERENCES deployed_projects,
    environment INTEGER NOT NULL REFERENCES folder_environments,
    UNIQUE (project, environment)
);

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

-- An imported run is for its own store to forward. This marks it, so that its events stay here.
CREATE TABLE imported_runs (run INTEGER PRIMARY KEY REFERENCES runs);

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
