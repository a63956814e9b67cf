// The answers of docs/api.md, as far as the pages read them.

/** Decimals, NaN, infinities and integers beyond 2^53 arrive as strings, and stay so. */
export type Cell = string | number | boolean | null;

export type Status =
  "created" | "running" | "succeeded" | "failed" | "canceled" | "crashed" | "ended";

export interface Run {
  execution_id: number;
  execution_uuid: string;
  package_name: string;
  package_full_name: string;
  status: Status;
  exit_code: number | null;
  signal: number | null;
  start_time: string | null;
  end_time: string | null;
  execution_duration: number | null;
  failed_tasks: number;
  incomplete: boolean;
  logging_level: string | null;
  machine_name: string | null;
  executed_as_name: string | null;
  process_id: number | null;
  out_of_contact_since: string | null;
  trouble: string | null;
  baseline_runs: number | null;
  mark: "good" | "bad" | null;
  unusual: UnusualFinding[];
}

export interface UnusualFinding {
  kind: string;
  package_path: string | null;
  path: string | null;
  column: string | null;
  message: string;
  now: string | null;
  usual: string | null;
}

export interface Report extends Run {
  tasks: Task[];
  paths: Path[];
  parameters: NamedValue[];
  variables: NamedValue[];
  details: NamedValue[];
  notes: Note[];
}

export interface Note {
  level?: string;
  message: string;
}

export interface Task {
  statistics_id: number;
  depth: number;
  executable_name: string;
  pass: number | null;
  package_path: string;
  kind: string;
  status: Status;
  start_time: string | null;
  execution_duration: number | null;
  exit_code: number | null;
  signal: number | null;
  left_out_before: number;
}

export interface PathName {
  package_path: string;
  dataflow_path_id_string: string;
}

export interface Path extends PathName {
  source_component_name: string | null;
  destination_component_name: string | null;
  rows_sent: number | null;
  columns: string[] | null;
  column_types: string[] | null;
  masked_columns: string[] | null;
  last_rows: number | null;
}

export interface Tap {
  /** As it was asked for: `*` is every path. */
  dataflow_path_id_string: string;
  data_tap_id: number;
  status: string;
  rows_seen: number | null;
  rows_kept: number | null;
  rows_dropped: number | null;
  max_rows: number | null;
  columns: string[] | null;
  mask: string[] | null;
  where: string | null;
  sample: string | null;
  error: string | null;
}

export interface TappedPath extends Path {
  taps: Tap[];
  next_taps: Tap[];
}

export interface NamedValue {
  execution_path: string;
  name: string;
  value: Cell;
  sensitive: boolean;
}

export interface LogEvent {
  event_message_id: number;
  execution_id: number;
  message_time: string;
  event_name: string;
  message: string;
  message_code: number | null;
  subcomponent_name: string | null;
  message_source_name: string | null;
  package_path: string | null;
  stream: string | null;
  message_size?: number;
}

export interface Slice {
  total: number;
  offset: number;
}

export interface Log extends Slice {
  events: LogEvent[];
}

export interface Hit extends Omit<LogEvent, "event_message_id"> {
  event_message_id: number | null;
  package_name: string;
  parameter_name: string | null;
}

export interface PastRun {
  execution_id: number;
  status: Status;
  start_time: string | null;
  execution_duration: number | null;
  trouble: string | null;
}

export interface Package {
  package_name: string;
  runs: number;
  history: PastRun[];
}

export interface Packages {
  more: boolean;
  packages: Package[];
}

export interface Runs {
  more: boolean;
  runs: Run[];
}

export interface LiveRun {
  execution_id: number;
  package_name: string;
  state: string;
  execution_duration: number | null;
  rows_sent: number | null;
  rows_per_second: number | null;
  time_left: number | null;
  task_name: string | null;
}

export interface GraphComponent {
  id: number;
  name: string;
  package_path: string;
  kind: string;
  state: string;
}

export interface GraphPath extends PathName {
  label: string;
  output: string | null;
  from: number;
  to: number | null;
  rows_sent: number | null;
  tapped: boolean;
}

export interface Graph {
  components: GraphComponent[];
  paths: GraphPath[];
  pipes: { from: number; to: number }[];
}

export interface Column {
  name: string;
  type?: string;
}

export interface Row {
  number: number;
  position: number;
  batch: number;
  cells: Cell[];
}

export interface Rows extends Slice {
  columns: Column[];
  rows_passed: number | null;
  rows_kept: number;
  batches: number;
  rows: Row[];
  notes: string[];
}

export interface Profile {
  column: string;
  /** A tap's profile has the first, and the one that a job made has the second. */
  rows_kept: number | null;
  rows_sent: number | null;
  rows_profiled: number;
  nulls: number;
  empty: number | null;
  distinct: number | null;
  approximate: boolean | null;
  min: Cell;
  max: Cell;
  sum: Cell;
  exact_sum: string | null;
  mean: Cell;
  strays: number | null;
  commonest: string[] | null;
  commonest_counts: string[] | null;
}

export type ChartKind = "histogram" | "scatter" | "column";

export interface Axis {
  column: string;
  nulls: number;
  nans: number;
  infinities: number;
  others: number;
  edges?: number[];
  labels?: string[];
}

export interface Bar {
  label: string;
  rows: number;
  sum?: number | string;
}

export interface Chart {
  chart: ChartKind;
  rows: number;
  drawn: number;
  x: Axis;
  y?: Axis;
  counts?: number[];
  cells?: [x: number, y: number, rows: number][];
  bars?: Bar[];
  rest?: Bar;
  notes: string[];
}

export interface Viewing {
  state: "waiting" | "flowing" | "held" | "detached" | "failed" | "ended";
  data_tap_id: number;
  error: string | null;
  breakpoint_error: string | null;
  rows_passed: number;
  rows_shown: number;
  rows_expired: number;
  rows_dropped: number;
  hold: { number: number; position: number; at_breakpoint: boolean } | null;
}

export interface ParameterChange {
  name: string;
  change: string;
  baseline_value: Cell;
  value: Cell;
  sensitive: boolean;
  difference: string | null;
}

export interface WhyPath extends PathName {
  side: string;
  rows_sent: number | null;
  bad_row: number | null;
  columns: string[];
  last_rows: { row: number; values: Cell[] }[];
}

export interface Examples extends PathName {
  are_last_rows: boolean;
  check: string | null;
  columns: string[];
  rows: { row: number; values: Cell[] }[];
}

export interface LikelyRow extends PathName {
  row: number;
  line: number | null;
  reason: string;
  columns: string[];
  rows: { row: number; values: Cell[] }[];
}

export interface Why {
  likely_row: LikelyRow | null;
  summary: string;
  cause: string | null;
  memory_evidence: string | null;
  baseline_execution_id: number | null;
  error: LogEvent | null;
  messages: LogEvent[];
  parameters: ParameterChange[];
  code: ParameterChange[];
  variables: ParameterChange[];
  surroundings: ParameterChange[];
  new_lines: LogEvent[];
  new_warnings: LogEvent[];
  examples: Examples | null;
  same_cause: Run[];
  notes: Note[];
  commands: { command: string; purpose: string }[];
  paths: WhyPath[];
}

export interface Finding {
  kind: string;
  path: string | null;
  column: string | null;
  message: string;
  follows: string | null;
  differs: boolean;
}

export interface DiffPath extends PathName {
  path: string;
  baseline_rows_sent: number | null;
  rows_sent: number | null;
  compared_by: string;
  /** Both runs have a tap on it. */
  tapped: boolean;
  differs: boolean;
}

export interface Diff {
  differs: boolean;
  complete: boolean;
  conclusion: string | null;
  first_path: string | null;
  runs: Run[];
  findings: Finding[];
  paths: DiffPath[];
  parameters: ParameterChange[];
  notes: Note[];
}

export interface TraceStep extends PathName {
  step: number;
  path: string;
  verdict: string;
  message: string;
}

export interface TraceCell {
  step: number;
  position: number;
  column: string;
  change: string | null;
  previous_value: Cell;
  value: Cell;
  difference: string | null;
}

export interface Trace {
  found: boolean;
  steps: TraceStep[];
  cells: TraceCell[];
  notes: Note[];
}

export interface Pair {
  change: "same" | "changed" | "added" | "removed";
  from: Row | null;
  to: Row | null;
  changed: string[];
  /** For each changed column, how it differs; empty if that is plain to see. */
  differences: string[];
}

export interface SideBySide extends Slice {
  from_columns: Column[];
  to_columns: Column[];
  pairs: Pair[];
  key: string[] | null;
  rows_removed: number | null;
  rows_added: number | null;
  rows_changed: number | null;
  rows_same: number | null;
  notes: string[];
}

export interface SqlResult {
  columns: string[];
  rows: Cell[][];
  more: boolean;
  notes: string[];
}
