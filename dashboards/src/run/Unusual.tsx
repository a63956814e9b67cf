import type { JSX } from "preact";
import type { Examples, Run, UnusualFinding, Why } from "../api/types";
import { ParameterChanges } from "../compare/ParameterChanges";
import { count, counted, pathName } from "../lib/format";
import { Card } from "../ui/Card";
import { Table, type TableColumn } from "../ui/Table";
import { Text } from "../ui/Text";
import { Value } from "../ui/Value";

const SHOWN = 8;

const FINDINGS: TableColumn<UnusualFinding>[] = [
  { heading: "Path", cell: ({ path }) => <span class="name">{path}</span> },
  { heading: "Finding", look: "wide", cell: ({ message }) => <Text text={message} multiline /> },
  { heading: "Now", cell: ({ now }) => <Text text={now ?? ""} /> },
  { heading: "Usually", cell: ({ usual }) => <Text text={usual ?? ""} /> },
];

type Example = Examples["rows"][number];

function ExampleRows({ examples }: { examples: Examples }): JSX.Element {
  const columns: TableColumn<Example>[] = [
    { heading: "Row", cell: ({ row }) => count(row) },
    ...examples.columns.map((heading, i) => ({
      heading,
      cell: ({ values }: Example) => <Value value={values[i] ?? null} />,
    })),
  ];
  const what = examples.are_last_rows ? "The last rows" : "Example rows";
  return (
    <Card title={`${what} on ${pathName(examples)}`}>
      <Table rows={examples.rows.slice(-SHOWN)} columns={columns} />
    </Card>
  );
}

/** The findings of an unusual run, rows that show the first, and what else changed. */
export function Unusual({ run, why }: { run: Run; why: Why }): JSX.Element {
  const changes = [...why.variables, ...why.surroundings];
  const earlier = counted(run.baseline_runs ?? 0, "earlier run");
  const title = run.unusual.every(({ kind }) => ["check", "unchecked"].includes(kind))
    ? "What its checks found"
    : `What is unusual, compared with ${earlier}`;
  return (
    <>
      <Card title={title}>
        <Table rows={run.unusual} columns={FINDINGS} />
      </Card>
      {why.examples && <ExampleRows examples={why.examples} />}
      {changes.length > 0 && (
        <Card title={`What else differs from #${why.baseline_execution_id}`}>
          <ParameterChanges changes={changes} />
        </Card>
      )}
      {why.new_lines.length > 0 && (
        <Card title="Lines that good runs never print">
          <Table
            rows={why.new_lines}
            columns={[
              { heading: "Message", cell: ({ message }) => <Text text={message} multiline /> },
            ]}
          />
        </Card>
      )}
    </>
  );
}
