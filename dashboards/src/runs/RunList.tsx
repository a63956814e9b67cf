import type { JSX } from "preact";
import type { Run, Runs } from "../api/types";
import { useApi } from "../api/useApi";
import { address, packageAddress, pageAddress, runAddress } from "../lib/address";
import { dateTime, duration, trouble } from "../lib/format";
import { useQuery } from "../lib/router";
import { Badge } from "../ui/Badge";
import { Empty } from "../ui/Empty";
import { Loaded } from "../ui/Loaded";
import { Table, type TableColumn } from "../ui/Table";
import { NoRuns } from "./NoRuns";

const COLUMNS: TableColumn<Run>[] = [
  {
    heading: "Run",
    cell: (run) => (
      <a class="row-link" href={runAddress(run.execution_id)}>
        #{run.execution_id}
      </a>
    ),
  },
  {
    heading: "Package",
    cell: (run) => (
      <a class="name" href={packageAddress(run.package_full_name)}>
        {run.package_full_name}
      </a>
    ),
  },
  { heading: "Status", cell: (run) => <Badge word={run.status} /> },
  { heading: "Trouble", look: "wide", cell: (run) => <span class="trouble">{trouble(run)}</span> },
  { heading: "Started", cell: (run) => dateTime(run.start_time) },
  { heading: "Took", look: "number", cell: (run) => duration(run.execution_duration) },
];

/** The server would take today to begin in its own zone. */
function since(text = ""): string {
  return text === "today" ? new Date(new Date().setHours(0, 0, 0, 0)).toISOString() : text;
}

export function RunList({ filters }: { filters: Record<string, string> }): JSX.Element {
  const query = useQuery();
  const before = query.number("before");
  const answer = useApi<Runs>(
    address("/runs", { ...filters, since: since(filters.since), before }),
    { refresh: "clock" },
  );
  const filtered = before !== undefined || Object.values(filters).some(Boolean);
  const nothing = filtered ? (
    <Empty icon="search" title="No run matches">
      <a href={pageAddress("/runs")}>Show all runs</a>
    </Empty>
  ) : (
    <NoRuns />
  );
  return (
    <Loaded answer={answer}>
      {({ runs, more }) => (
        <>
          {runs.length ? (
            <Table rows={runs} columns={COLUMNS} rowKey={(run) => run.execution_id} wraps />
          ) : (
            nothing
          )}
          {(more || before !== undefined) && (
            <footer class="toolbar">
              {before !== undefined && <a href={query.href({ before: null })}>Newest runs</a>}
              <span class="spacer" />
              {more && <a href={query.href({ before: runs.at(-1)?.execution_id })}>Older runs</a>}
            </footer>
          )}
        </>
      )}
    </Loaded>
  );
}
