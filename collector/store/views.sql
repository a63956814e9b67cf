-- The views of SSIS's catalog, with its names, columns and codes. docs/catalog.md describes them.
-- The store's statuses are SSIS's own: 1 created, 2 running, 3 canceled, 4 failed, 6 ended
-- unexpectedly (crashed) and 7 succeeded.
--
-- They use only what every SQLite has, so that any client can read them. That is why the one way
-- to write a time, `2027-01-31 09:15:02.1234567+00:00`, is spelled out wherever it is needed.
--
-- The big views read one table, and look the rest up in subqueries. On the right of a LEFT JOIN,
-- SQLite would work out all of a view that is itself a join, and not only the rows of one run.

-- ---- What the SSIS views share ----

-- Each time that a task ran another package.
CREATE VIEW package_calls AS
SELECT run, task, value AS child FROM task_values WHERE name = 'child package' AND kind = 2;

-- `caller` is the task that ran the child package which a task is in, or NULL.
CREATE VIEW nested_tasks AS
SELECT t.*, CASE WHEN EXISTS (SELECT 1 FROM package_calls WHERE run = t.run) THEN
    (WITH RECURSIVE climb (above) AS (
         SELECT t.parent UNION ALL SELECT parent FROM climb JOIN tasks ON id = above)
     SELECT max(task) FROM climb CROSS JOIN package_calls ON run = t.run AND task = above)
    END AS caller
FROM tasks t;

-- In SSIS, a task's path begins at the package that it is in, and not at the run's.
-- A command in a caller stands for the child package itself.
CREATE VIEW packaged_tasks AS
SELECT t.*, t.kind = 4 AND t.caller IS t.parent AS is_child,
    coalesce((SELECT child FROM package_calls WHERE run = t.run AND task = t.caller),
        (SELECT coalesce(own_name, package) FROM runs WHERE id = t.run)) COLLATE NOCASE AS package,
    coalesce((SELECT '\Package' || iif(t.kind = 4, '', substr(t.package_path,
        length(package_path) + 1)) FROM tasks WHERE id = t.caller), t.package_path) AS own_path
FROM nested_tasks t;

-- An executable is all the times that one task ran in a run, and has the id of the first.
CREATE VIEW placed_tasks AS
SELECT t.*, iif(is_child, package, name) AS source_name,
    (SELECT logging FROM runs WHERE id = t.run) AS logging,
    '{' || upper(coalesce(trim(t.guid, '{}'), (SELECT substr(uuid, 1, 24) FROM runs
        WHERE id = t.run) || printf('%012x', executable))) || '}' AS source_id,
    iif(t.key = 0, '\' || t.name,
        (WITH RECURSIVE climb (next, path) AS (
             SELECT iif(is_child, t.parent, t.id), ''
             UNION ALL
             SELECT parent, iif(pass, '[' || pass || ']', '') || '\' || name || coalesce(
                 (SELECT '\' || child FROM package_calls
                  WHERE (path != '' OR is_child) AND run = t.run AND task = next), '') || path
             FROM climb JOIN tasks ON id = next)
         SELECT path FROM climb WHERE next IS NULL)) AS execution_path,
    datetime(t.start_time / 1000000000, 'unixepoch')
        || printf('.%07d+00:00', t.start_time % 1000000000 / 100) AS start_text,
    datetime((t.start_time + t.duration) / 1000000000, 'unixepoch')
        || printf('.%07d+00:00', (t.start_time + t.duration) % 1000000000 / 100) AS end_text
FROM (SELECT p.*, (SELECT min(id) FROM packaged_tasks WHERE run = p.run
          AND package_path = p.package_path AND package = p.package) AS executable
      FROM packaged_tasks p) t
WHERE EXISTS (SELECT 1 FROM runs WHERE id = t.run); -- not half pruned or imported

CREATE VIEW current_versions AS
SELECT v.* FROM project_versions v
WHERE v.id = (SELECT max(id) FROM project_versions WHERE project = v.project);

-- ---- What is deployed ----

CREATE VIEW folders AS
SELECT id AS folder_id, name, NULL AS description, NULL AS created_by_sid,
    created_by AS created_by_name,
    datetime(created_time / 1000000000, 'unixepoch')
        || printf('.%07d+00:00', created_time % 1000000000 / 100) AS created_time
FROM deployed_folders;

CREATE VIEW projects AS
SELECT p.id AS project_id, p.folder AS folder_id, p.name, NULL AS description,
    1 AS project_format_version, NULL AS deployed_by_sid, v.deployed_by AS deployed_by_name,
    datetime(v.deployed_time / 1000000000, 'unixepoch')
        || printf('.%07d+00:00', v.deployed_time % 1000000000 / 100) AS last_deployed_time,
    datetime(p.created_time / 1000000000, 'unixepoch')
        || printf('.%07d+00:00', p.created_time % 1000000000 / 100) AS created_time,
    v.id AS object_version_lsn, 'N' AS validation_status, NULL AS last_validation_time
FROM deployed_projects p JOIN current_versions v ON v.project = p.id;

CREATE VIEW packages AS
SELECT f.id AS package_id, f.package AS name, NULL AS package_guid, f.description,
    1 AS package_format_version, 1 AS version_major, 0 AS version_minor, v.id AS version_build,
    NULL AS version_comments, upper(v.uuid) AS version_guid, v.project AS project_id,
    1 AS entry_point, 'N' AS validation_status, NULL AS last_validation_time
FROM current_versions v JOIN project_files f ON f.version = v.id
WHERE f.package IS NOT NULL;

CREATE VIEW environments AS
SELECT id AS environment_id, name, folder AS folder_id, description,
    NULL AS created_by_sid, created_by AS created_by_name,
    datetime(created_time / 1000000000, 'unixepoch')
        || printf('.%07d+00:00', created_time % 1000000000 / 100) AS created_time
FROM folder_environments;

CREATE VIEW environment_variables AS
SELECT id AS variable_id, environment AS environment_id, name, description, type,
    origin != 0 AS sensitive,
    CASE WHEN origin != 0 THEN NULL
         WHEN type = 'Boolean' THEN trim(lower(text)) IN ('true', '1', 'yes')
         WHEN type NOT IN ('String', 'Decimal', 'DateTime', 'UInt64') AND
             text = text + 0 THEN text + 0
         ELSE text END AS value
FROM environment_values;

CREATE VIEW environment_references AS
SELECT r.id AS reference_id, r.project AS project_id,
    iif(e.folder = p.folder AND NOT r.absolute, 'R', 'A') AS reference_type,
    iif(e.folder = p.folder AND NOT r.absolute, NULL, f.name) COLLATE NOCASE AS environment_folder_name,
    e.name AS environment_name, 'N' AS validation_status, NULL AS last_validation_time
FROM project_references r
JOIN deployed_projects p ON p.id = r.project
JOIN folder_environments e ON e.id = r.environment
JOIN deployed_folders f ON f.id = e.folder;

-- Unless a script has set it, a parameter is supplied by a referenced variable of the same name.
CREATE VIEW object_parameters AS
SELECT d.id AS parameter_id, v.project AS project_id, iif(d.file IS NULL, 20, 30) AS object_type,
    coalesce(f.package, p.name) COLLATE NOCASE AS object_name, d.name AS parameter_name,
    d.type AS data_type, d.required, d.sensitive, d.description,
    d.initial AS design_default_value,
    CASE WHEN d.sensitive THEN NULL
         WHEN d.type = 'Boolean' THEN trim(lower(s.text)) IN ('true', '1', 'yes')
         WHEN d.type NOT IN ('String', 'Decimal', 'DateTime', 'UInt64') THEN s.text + 0
         ELSE s.text END AS default_value,
    iif(coalesce(s.variable, e.name) IS NULL, 'V', 'R') AS value_type,
    coalesce(s.text, s.variable, e.name) IS NOT NULL AS value_set,
    coalesce(s.variable, e.name) COLLATE NOCASE AS referenced_variable_name,
    'N' AS validation_status, NULL AS last_validation_time
FROM current_versions v
JOIN deployed_projects p ON p.id = v.project
JOIN project_parameters d ON d.version = v.id
LEFT JOIN project_files f ON f.id = d.file
LEFT JOIN parameter_defaults s
    ON s.project = p.id AND s.package = coalesce(f.package, '') AND s.name = d.name
LEFT JOIN environment_values e ON s.text IS NULL AND e.id =
    (SELECT min(x.id) FROM project_references r JOIN environment_values x USING (environment)
     WHERE r.project = v.project AND x.name = d.name);

CREATE VIEW catalog_properties AS
SELECT name COLLATE NOCASE AS property_name, value AS property_value FROM properties;

-- ---- Runs ----

CREATE VIEW executions AS
SELECT r.id AS execution_id, r.folder_name, r.project_name,
    coalesce(r.own_name, r.package) COLLATE NOCASE AS package_name,
    r.reference AS reference_id,
    CASE WHEN r.environment_folder_name NOT NULL THEN 'A' WHEN r.reference THEN 'R' END
        AS reference_type,
    r.environment_folder_name, r.environment_name,
    r.project_version AS project_lsn, NULL AS executed_as_sid,
    coalesce(r.user, r.caller) AS executed_as_name, 0 AS use32bitruntime, 200 AS operation_type,
    datetime(r.created_time / 1000000000, 'unixepoch')
        || printf('.%07d+00:00', r.created_time % 1000000000 / 100) AS created_time,
    20 AS object_type, r.project AS object_id, r.status,
    datetime(r.start_time / 1000000000, 'unixepoch')
        || printf('.%07d+00:00', r.start_time % 1000000000 / 100) AS start_time,
    datetime(r.end_time / 1000000000, 'unixepoch')
        || printf('.%07d+00:00', r.end_time % 1000000000 / 100) AS end_time,
    NULL AS caller_sid, coalesce(r.caller, r.user) AS caller_name, r.pid AS process_id,
    NULL AS stopped_by_sid, r.stopped_by AS stopped_by_name, upper(r.uuid) AS dump_id,
    r.host AS server_name, r.host AS machine_name, NULL AS worker_agent_id,
    NULL AS total_physical_memory_kb, NULL AS available_physical_memory_kb,
    NULL AS total_page_file_kb, NULL AS available_page_file_kb, NULL AS cpu_count,
    iif(r.start_time IS NULL, NULL, 1) AS executed_count
FROM runs r;

CREATE VIEW operations AS
SELECT execution_id AS operation_id, operation_type, created_time, object_type, object_id,
    coalesce(project_name, package_name) COLLATE NOCASE AS object_name, status, start_time,
    end_time, caller_sid, caller_name, process_id, stopped_by_sid, stopped_by_name, server_name,
    machine_name, dump_id AS operation_guid
FROM executions;

CREATE VIEW extended_operation_info AS
SELECT execution_id AS info_id, execution_id AS operation_id, package_name AS object_name,
    30 AS object_type, reference_id, status, start_time, end_time
FROM executions WHERE start_time IS NOT NULL;

-- The run's parameters; those that a created run has yet to take from their defaults; and the
-- system's. Only the first are rows of their own, so the others have negative ids.
CREATE VIEW execution_parameter_values AS
SELECT v.id AS execution_parameter_id, v.run AS execution_id,
    iif(d.id IS NOT NULL AND d.file IS NULL, 20, 30) AS object_type,
    coalesce(d.type, 'String') AS parameter_data_type, v.name AS parameter_name,
    CASE WHEN v.value IS NULL THEN NULL
         WHEN d.type = 'Boolean' THEN trim(lower(v.value)) IN ('true', '1', 'yes')
         WHEN d.type NOT IN ('String', 'Decimal', 'DateTime', 'UInt64') THEN v.value + 0
         ELSE v.value END AS parameter_value,
    v.sensitive, coalesce(d.required, 0) AS required, v.given OR r.source IS NULL AS value_set,
    v.given OR r.source IS NULL AS runtime_override
FROM task_values v JOIN runs r ON r.id = v.run
LEFT JOIN project_parameters d ON d.version = r.project_version AND d.name = v.name
    AND coalesce(d.file = r.project_file, 1)
WHERE v.kind = 0 AND NOT EXISTS (SELECT 1 FROM package_calls WHERE run = v.run AND task = v.task)
UNION ALL
SELECT -(r.id << 20) - 8 - d.id % 1000000, r.id, iif(d.file IS NULL, 20, 30), d.type, d.name,
    d.initial, d.sensitive, d.required, 0, 0
FROM runs r JOIN project_parameters d
    ON d.version = r.project_version AND coalesce(d.file = r.project_file, 1)
WHERE NOT EXISTS (SELECT 1 FROM task_values WHERE run = r.id AND kind = 0 AND name = d.name)
UNION ALL
SELECT -(r.id << 20) - s.column1, r.id, 50, s.column2, s.column3,
    CASE WHEN v.id IS NOT NULL THEN iif(s.column2 = 'String', v.value, v.value + 0)
         WHEN s.column3 = 'LOGGING_LEVEL' THEN iif(r.logging < 2, 1 - r.logging, r.logging)
         ELSE s.column4 END,
    0, 0, 1, v.id IS NOT NULL
FROM runs r
CROSS JOIN (VALUES (1, 'Boolean', 'DUMP_ON_ERROR', 0), (2, 'Boolean', 'DUMP_ON_EVENT', 0),
                   (3, 'String', 'DUMP_EVENT_CODE', '0'), (4, 'Int32', 'LOGGING_LEVEL', NULL),
                   (5, 'String', 'CALLER_INFO', NULL), (6, 'Boolean', 'SYNCHRONIZED', 0)) s
LEFT JOIN task_values v ON v.run = r.id AND v.kind = 2 AND v.name = s.column3
    AND v.task = (SELECT id FROM tasks WHERE run = r.id AND key = 0);

-- ---- Messages ----

-- Where a run failed with no error, the line of its output that best says why is shown as one.
CREATE VIEW event_messages AS
SELECT e.id AS event_message_id, e.run AS operation_id,
    datetime(e.time / 1000000000, 'unixepoch')
        || printf('.%07d+00:00', e.time % 1000000000 / 100) AS message_time,
    CASE WHEN e.type < 1000 THEN e.type
         WHEN e.id = (SELECT cause FROM log_summaries WHERE run = e.run) THEN 120
         ELSE 70 END AS message_type,
    (SELECT CASE WHEN key = 0 OR is_child THEN 30 WHEN kind = 1 THEN 50 WHEN kind = 2 THEN 60
         ELSE 40 END FROM packaged_tasks WHERE id = e.task) AS message_source_type,
    iif(e.type > 1000, '', (SELECT source_name || ':' FROM placed_tasks WHERE id = e.task)) || CASE
         WHEN e.type = 70 THEN 'Information: ' || e.message
         WHEN e.type = 110 THEN 'Warning: ' || e.message
         WHEN e.type = 120 THEN 'Error: ' || e.message
         -- The time of day goes after the first word: `Start, 9:15:02 AM.`
         WHEN e.type IN (30, 40) THEN printf('%s, %d:%s %s%s.',
             substr(e.message, 1, instr(e.message || ',', ',') - 1),
             (e.time / 3600000000000 + 11) % 12 + 1,
             strftime('%M:%S', e.time / 1000000000, 'unixepoch'),
             iif(e.time / 3600000000000 % 24 < 12, 'AM', 'PM'),
             substr(e.message, instr(e.message || ',', ',')))
         ELSE e.message END AS message,
    NULL AS extended_info_id,
    (SELECT package FROM packaged_tasks WHERE id = e.task) COLLATE NOCASE AS package_name,
    CASE iif(e.type > 1000 AND e.id = (SELECT cause FROM log_summaries WHERE run = e.run), 120, e.type)
        WHEN 70 THEN 'OnInformation' WHEN 1001 THEN 'OnOutput' WHEN 1002 THEN 'OnOutput'
        WHEN 30 THEN 'OnPreExecute' WHEN 40 THEN 'OnPostExecute' WHEN 60 THEN 'OnProgress'
        WHEN 80 THEN 'OnVariableValueChanged' WHEN 90 THEN 'Diagnostic' WHEN 110 THEN 'OnWarning'
        WHEN 120 THEN 'OnError' WHEN 130 THEN 'OnTaskFailed' END AS event_name,
    (SELECT source_name FROM placed_tasks WHERE id = e.task) AS message_source_name,
    (SELECT source_id FROM placed_tasks WHERE id = e.task) AS message_source_id,
    CASE e.type WHEN 1001 THEN 'stdout' WHEN 1002 THEN 'stderr' ELSE e.subcomponent END
        AS subcomponent_name,
    (SELECT own_path FROM packaged_tasks WHERE id = e.task) AS package_path,
    (SELECT execution_path FROM placed_tasks WHERE id = e.task) AS execution_path,
    NULL AS threadID, e.code AS message_code, NULL AS event_message_guid
FROM events e WHERE EXISTS (SELECT 1 FROM runs WHERE id = e.run);

CREATE VIEW operation_messages AS
SELECT event_message_id AS operation_message_id, operation_id, message_time, message_type,
    message_source_type, message, extended_info_id
FROM event_messages;

-- For each error, the parameters, variables and details of its task and of the run.
CREATE VIEW event_message_context AS
SELECT (e.id << 20) + v.id % 1000000 AS context_id, e.id AS event_message_id,
    iif(v.task = e.task, 1, 2) AS context_depth, t.own_path AS package_path,
    CASE WHEN v.kind != 2 THEN 70 WHEN t.key = 0 THEN 60 ELSE 10 END AS context_type,
    t.name AS context_source_name, t.source_id AS context_source_id, v.name AS property_name,
    v.value AS property_value, NULL AS event_message_guid
FROM events e JOIN task_values v ON v.run = e.run JOIN placed_tasks t ON t.id = v.task
WHERE e.type BETWEEN 110 AND 130 AND e.type = 120 AND (t.id = e.task OR t.key = 0);

-- ---- Tasks and rows. The logging level None, which is 1 here, shows none of them. ----

CREATE VIEW executable_statistics AS
SELECT id AS statistics_id, run AS execution_id, executable AS executable_id, execution_path,
    start_text AS start_time, end_text AS end_time, duration / 1000000 AS execution_duration,
    CASE iif(is_child, (SELECT status FROM tasks WHERE id = t.parent), status)
        WHEN 7 THEN 0 WHEN 9 THEN 2 WHEN 3 THEN 3 ELSE 1 END AS execution_result,
    exit_code AS execution_value
FROM placed_tasks t WHERE duration IS NOT NULL AND logging != 1;

CREATE VIEW executables AS
SELECT id AS executable_id, run AS execution_id, source_name AS executable_name,
    source_id AS executable_guid, package AS package_name, own_path AS package_path
FROM placed_tasks t
WHERE id = executable AND logging != 1 AND EXISTS
    (SELECT 1 FROM tasks WHERE run = t.run AND package_path = t.package_path AND duration >= 0);

-- One row for each opening of a path, with all the rows that have passed so far.
CREATE VIEW execution_data_statistics AS
SELECT p.id AS data_stats_id, p.run AS execution_id,
    (SELECT package FROM packaged_tasks WHERE id = p.task) COLLATE NOCASE AS package_name,
    (SELECT name FROM tasks WHERE id = p.task) AS task_name, p.id_string AS dataflow_path_id_string,
    p.output AS dataflow_path_name, p.source AS source_component_name,
    p.destination AS destination_component_name, iif(p.uncounted, NULL, p.rows) AS rows_sent,
    (SELECT datetime(time / 1000000000, 'unixepoch')
         || printf('.%07d+00:00', time % 1000000000 / 100)
     FROM (SELECT start_time - start_clock + coalesce(p.rows_clock, p.open_clock) AS time
           FROM tasks WHERE id = p.task)) AS created_time,
    (SELECT execution_path FROM placed_tasks WHERE id = p.task) AS execution_path
FROM paths p WHERE (SELECT logging FROM runs WHERE id = p.run) != 1;

-- A component that was cut short ends with its task.
CREATE VIEW timed_paths AS
SELECT *,
    datetime(open_time / 1000000000, 'unixepoch')
        || printf('.%07d+00:00', open_time % 1000000000 / 100) AS open_text,
    datetime(source_done_time / 1000000000, 'unixepoch')
        || printf('.%07d+00:00', source_done_time % 1000000000 / 100) AS source_done_text,
    datetime(destination_done_time / 1000000000, 'unixepoch')
        || printf('.%07d+00:00', destination_done_time % 1000000000 / 100) AS destination_done_text
FROM (SELECT p.*, start_time - start_clock + open_clock AS open_time,
          start_time + coalesce(source_done_clock - start_clock, duration) AS source_done_time,
          start_time + coalesce(destination_done_clock - start_clock, duration)
              AS destination_done_time
      FROM paths p JOIN tasks t ON t.id = p.task);

-- The stages of a pipeline, each input of a component, and each source.
CREATE VIEW execution_component_phases AS
SELECT 3 * s.id AS phase_stats_id, s.run AS execution_id, s.package AS package_name,
    t.name AS task_name, s.name AS subcomponent_name, 'ProcessInput' AS phase,
    s.start_text AS start_time, s.end_text AS end_time, t.execution_path
FROM placed_tasks s JOIN placed_tasks t ON t.id = s.parent WHERE s.kind = 3 AND s.logging != 1
UNION ALL
SELECT 3 * p.id + 1, p.run, t.package, t.name, p.destination, 'ProcessInput', p.open_text, p.destination_done_text,
    t.execution_path
FROM timed_paths p JOIN placed_tasks t ON t.id = p.task WHERE t.kind = 2 AND t.logging != 1
    AND p.destination IS NOT NULL
UNION ALL
SELECT 3 * p.id + 2, p.run, t.package, t.name, p.source, 'PrimeOutput', p.open_text, p.source_done_text,
    t.execution_path
FROM timed_paths p JOIN placed_tasks t ON t.id = p.task WHERE t.kind = 2 AND t.logging != 1
    AND NOT EXISTS (SELECT 1 FROM paths WHERE run = p.run AND task = p.task
                    AND destination = p.source)
    AND NOT EXISTS (SELECT 1 FROM paths WHERE run = p.run AND task = p.task
                    AND source = p.source AND id < p.id);

CREATE VIEW execution_data_taps AS
SELECT id AS data_tap_id, run AS execution_id, iif(by_guid, NULL, task) AS package_path,
    path AS dataflow_path_id_string,
    iif(by_guid, upper(trim(task, '{}')), NULL) AS dataflow_task_guid,
    coalesce(max_rows, -1) AS max_rows, file AS filename
FROM (SELECT *, trim(task, '{}') LIKE '________-____-____-____-____________' AS by_guid FROM taps)
WHERE EXISTS (SELECT 1 FROM runs WHERE runs.id = run);

-- ---- Verdicts, which SSIS does not have ----

-- `trouble` is the one definition of a run in trouble: it has the gravest reason, or NULL. Whoever
-- marks a run good has looked at it, and has the last word.
CREATE VIEW execution_verdicts AS
SELECT r.id AS execution_id,
    coalesce(r.own_name, r.package) COLLATE NOCASE AS package_name, r.status,
    iif(r.status = 7 AND EXISTS
        (SELECT 1 FROM pending_steps WHERE run = r.id AND step = 'verdict'), 'pending', r.verdict)
        AS verdict,
    r.baseline_runs, r.mark,
    CASE WHEN r.status = 4 THEN 'failed'
         WHEN r.status = 6 THEN 'crashed'
         WHEN r.mark = 'good' THEN NULL
         WHEN r.failed_tasks > 0 THEN 'failed task'
         WHEN EXISTS (SELECT 1 FROM events WHERE run = r.id AND type = 120
                      AND type BETWEEN 110 AND 130) THEN 'error'
         WHEN r.verdict = 'unusual' THEN 'unusual'
         WHEN r.mark = 'bad' THEN 'marked bad' END AS trouble
FROM runs r;

CREATE VIEW execution_findings AS
SELECT f.run AS execution_id,
    coalesce(r.own_name, r.package) COLLATE NOCASE AS package_name, f.position, f.kind,
    f.task AS package_path, f.path AS dataflow_path_id_string, f.column_name, f.message, f.figure,
    f.value, f.usual_low, f.usual_high
FROM findings f JOIN runs r ON r.id = f.run;

-- The files of `exec --reads` and `--writes`, from the details that agent/wrap/exec/files/reading.h
-- describes. A file that is not compressed is its own unpacked form.
CREATE VIEW execution_files AS
SELECT run AS execution_id,
    (SELECT coalesce(own_name, package) FROM runs WHERE id = run) AS package_name,
    (SELECT package_path FROM tasks WHERE id = task) AS package_path,
    iif(name GLOB 'r*', 'input', 'output') AS direction,
    substr(name, instr(name, ' ') + 1, instr(name, '=') - instr(name, ' ') - 1) AS name,
    substr(name, instr(name, '=') + 1) AS file,
    substr(value, 8, instr(value || ',', ',') - 8) AS status,
    substr(value, nullif(instr(value, ' bytes '), 0) + 7) + 0 AS bytes,
    substr(value, nullif(instr(value, ' modified '), 0) + 10, 20) AS modified,
    substr(value, nullif(instr(value, ' hash '), 0) + 6, 32) AS hash,
    substr(value, nullif(instr(value, ' rows '), 0) + 6) + 0 AS row_count,
    substr(value, coalesce(nullif(instr(value, '_bytes '), 0), nullif(instr(value, ' bytes '), 0))
        + 7) + 0 AS unpacked_bytes,
    iif(instr(value, 'hash '), substr(value, -32), NULL) AS unpacked_hash
FROM task_values WHERE kind = 2 AND value GLOB 'status *'
    AND (name GLOB 'reads *=*' OR name GLOB 'writes *=*');

-- ---- What is owed after a run ends ----

CREATE VIEW owed_dumps AS
SELECT id, run, file FROM taps
WHERE file IS NOT NULL AND dump_file IS NULL AND dump_error IS NULL
    AND (SELECT status > 2 FROM runs WHERE runs.id = run);

-- The runs that this store judges: not those that were imported, or had ended before format 2.
CREATE VIEW judged_runs AS
SELECT id FROM runs r WHERE status > 2 AND id NOT IN imported_runs AND (verdict NOT NULL
    OR EXISTS (SELECT 1 FROM pending_steps WHERE run = r.id AND step = 'verdict'));

-- ---- What forwarders have yet to send ----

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
