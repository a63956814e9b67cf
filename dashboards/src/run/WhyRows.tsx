import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Cell, Examples, LikelyRow, WhyPath } from "../api/types";
import { pathAddress } from "../lib/address";
import { count, counted, pathName, sentence } from "../lib/format";
import { Button } from "../ui/Button";
import { Card } from "../ui/Card";
import { Notes } from "../ui/Notes";
import { Table } from "../ui/Table";
import { Value } from "../ui/Value";

const SHOWN = 6;

interface Props {
  columns: string[];
  rows: { row: number; values: Cell[] }[];
  bad?: number | null;
  /** What to call the bad row. */
  blame?: string;
}

/** The last few, up to the bad one if there is one, and the rest on request. */
function Rows({ columns, rows, bad, blame = "" }: Props): JSX.Element {
  const [whole, setWhole] = useState(false);
  const end = rows.findIndex(({ row }) => row === bad) + 1 || undefined;
  const shown = whole ? rows : rows.slice(0, end).slice(-SHOWN);
  return (
    <>
      <Table
        rows={shown}
        columns={[
          { heading: "Row", cell: ({ row }) => count(row) + (row === bad ? blame : "") },
          ...columns.map((heading, i) => ({
            heading,
            cell: ({ values }: Props["rows"][number]) => <Value value={values[i] ?? null} />,
          })),
        ]}
        rowClass={({ row }) => (row === bad ? "bad" : "")}
      />
      {shown.length < rows.length && (
        <footer class="toolbar">
          <Button onClick={() => setWhole(true)}>
            Show {count(rows.length - shown.length)} more
          </Button>
        </footer>
      )}
    </>
  );
}

/** The row that the evidence points to, among all that a probe kept. */
export function Likely({ likely }: { likely: LikelyRow }): JSX.Element {
  const line = likely.line ? `, on line ${count(likely.line)}` : "";
  return (
    <Card title={`The likely row is row ${count(likely.row)} of ${pathName(likely)}${line}`}>
      <Notes notes={[{ message: likely.reason }]} />
      <Rows {...likely} bad={likely.row} />
    </Card>
  );
}

/** The rows that came just before a failure. */
export function LastRows({ run, path }: { run: number; path: WhyPath }): JSX.Element {
  const place = `${path.side === "on" ? "on" : `${path.side} the step, on`} ${pathName(path)}`;
  const passed =
    path.rows_sent === null ? "an unknown number of rows" : counted(path.rows_sent, "row");
  if (!path.last_rows.length) return <Notes notes={[`Rows ${place}: ${passed} passed`]} />;
  const tools = (
    <>
      <small>{sentence(passed)} passed</small>
      <a href={pathAddress(run, path, { tap: "last" })}>Open in the viewer</a>
    </>
  );
  return (
    <Card title={`The last rows ${place}`} tools={tools}>
      <Rows columns={path.columns} rows={path.last_rows} bad={path.bad_row} blame=" (at fault)" />
    </Card>
  );
}

export function ExampleRows({ run, examples }: { run: number; examples: Examples }): JSX.Element {
  const what = examples.check
    ? `Rows caught by ${examples.check}`
    : examples.are_last_rows
      ? "The last rows"
      : "Example rows";
  return (
    <Card
      title={`${what} on ${pathName(examples)}`}
      tools={<a href={pathAddress(run, examples)}>Open in the viewer</a>}
    >
      <Rows {...examples} />
    </Card>
  );
}
