import type { JSX } from "preact";
import type { LiveRun } from "../api/types";
import { useApi } from "../api/useApi";
import { runAddress } from "../lib/address";
import { count, duration } from "../lib/format";
import { Badge } from "../ui/Badge";
import { Card } from "../ui/Card";
import { Table, type TableColumn } from "../ui/Table";

const COLUMNS: TableColumn<LiveRun>[] = [
  {
    heading: "Run",
    cell: (run) => (
      <a class="row-link" href={runAddress(run.execution_id)}>
        #{run.execution_id}
      </a>
    ),
  },
  { heading: "Package", cell: (run) => <span class="name">{run.package_name}</span> },
  { heading: "State", cell: (run) => <Badge word={run.state} /> },
  { heading: "Task", look: "wide", cell: (run) => run.task_name },
  { heading: "Rows", look: "number", cell: (run) => count(run.rows_sent) },
  { heading: "Rows a second", look: "number", cell: (run) => count(run.rows_per_second) },
  { heading: "Running for", look: "number", cell: (run) => duration(run.execution_duration) },
  { heading: "Time left", look: "number", cell: (run) => duration(run.time_left) },
];

export function LiveRuns(): JSX.Element | null {
  const runs = useApi<{ runs: LiveRun[] }>("/live", { refresh: "clock" }).data?.runs;
  if (!runs?.length) return null;
  return (
    <Card title="Running now">
      <Table rows={runs} columns={COLUMNS} rowKey={(run) => run.execution_id} />
    </Card>
  );
}
