import type { JSX } from "preact";
import type { Diff, DiffPath, Finding, Run } from "../api/types";
import { runAddress } from "../lib/address";
import { count, dateTime, duration } from "../lib/format";
import { Badge } from "../ui/Badge";
import { Card } from "../ui/Card";
import { Empty } from "../ui/Empty";
import { Facts } from "../ui/Facts";
import { Notes } from "../ui/Notes";
import { Table, type TableColumn } from "../ui/Table";
import { ParameterChanges } from "./ParameterChanges";

const PERCENT = new Intl.NumberFormat("en", {
  style: "percent",
  signDisplay: "always",
  maximumSignificantDigits: 2,
});

const FINDINGS: TableColumn<Finding>[] = [
  { heading: "Path", cell: ({ path }) => <span class="name">{path ?? "–"}</span> },
  { heading: "Column", cell: ({ column }) => column ?? "–" },
  { heading: "Finding", look: "wide", cell: ({ message }) => message },
  { heading: "Follows from", cell: ({ follows }) => follows },
];

function growth({ baseline_rows_sent: before, rows_sent: after }: DiffPath): string {
  return before && after !== null && after !== before ? PERCENT.format(after / before - 1) : "";
}

const PATHS: TableColumn<DiffPath>[] = [
  { heading: "Path", look: "wide", cell: ({ path }) => <span class="name">{path}</span> },
  { heading: "Rows before", look: "number", cell: (path) => count(path.baseline_rows_sent) },
  { heading: "Rows after", look: "number", cell: (path) => count(path.rows_sent) },
  { heading: "Change", look: "number", cell: growth },
  { heading: "Compared by", cell: (path) => path.compared_by },
  {
    heading: "Result",
    cell: ({ differs, compared_by }) =>
      (differs || compared_by === "rows") && <Badge word={differs ? "differs" : "same"} plain />,
  },
];

function side(run: Run, index: number): JSX.Element {
  return (
    <div class="card toolbar">
      <h2>
        {index ? "After" : "Before"}: <a href={runAddress(run.execution_id)}>#{run.execution_id}</a>
      </h2>
      <Badge word={run.status} />
      <span class="spacer" />
      <Facts
        facts={[
          ["Started", dateTime(run.start_time)],
          ["Took", duration(run.execution_duration)],
        ]}
      />
    </div>
  );
}

export function Differences({ diff }: { diff: Diff }): JSX.Element {
  return (
    <>
      <div class="side-by-side">{diff.runs.map(side)}</div>
      <Card
        title="Findings"
        tools={
          <Badge word={diff.differs ? "differs" : diff.complete ? "same" : "partly compared"} />
        }
      >
        {diff.conclusion && (
          <Empty icon={diff.complete ? "check" : "change"} title={diff.conclusion} />
        )}
        {diff.first_path && (
          <Notes
            notes={[{ level: "warning", message: `The runs first differ at ${diff.first_path}.` }]}
          />
        )}
        {diff.findings.length > 0 && <Table rows={diff.findings} columns={FINDINGS} />}
        <Notes notes={diff.notes} />
      </Card>
      {diff.parameters.length > 0 && (
        <Card title="Parameters">
          <ParameterChanges changes={diff.parameters} />
        </Card>
      )}
      {diff.paths.length > 0 && (
        <Card title="Paths">
          <Table rows={diff.paths} columns={PATHS} />
        </Card>
      )}
    </>
  );
}
