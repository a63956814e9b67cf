import type { JSX } from "preact";
import type { LikelyRow, WhyPath } from "../api/types";
import { pathAddress } from "../lib/address";
import { count, pathName } from "../lib/format";
import { Card } from "../ui/Card";
import { Notes } from "../ui/Notes";
import { Table, type TableColumn } from "../ui/Table";
import { Value } from "../ui/Value";

const SHOWN = 6;

type LastRow = WhyPath["last_rows"][number];

function valueColumns(names: string[]): TableColumn<LastRow>[] {
  return names.map((heading, i) => ({
    heading,
    cell: ({ values }: LastRow) => <Value value={values[i] ?? null} />,
  }));
}

/** The row that the evidence points to, among all that a probe kept. */
export function Likely({ likely }: { likely: LikelyRow }): JSX.Element {
  return (
    <Card title={`The likely row is row ${count(likely.row)} of ${pathName(likely)}`}>
      <Notes notes={[{ message: likely.reason }]} />
      <Table rows={likely.rows} columns={valueColumns(likely.columns)} rowClass={() => "bad"} />
    </Card>
  );
}

/** The rows that came just before a failure, up to the one at fault if that is known. */
export function LastRows({ run, path }: { run: number; path: WhyPath }): JSX.Element {
  const isBad = ({ row }: LastRow): boolean => row === path.bad_row;
  const end = path.last_rows.findIndex(isBad) + 1 || undefined;
  const columns: TableColumn<LastRow>[] = [
    { heading: "Row", cell: (each) => `${count(each.row)}${isBad(each) ? " (at fault)" : ""}` },
    ...valueColumns(path.columns),
  ];
  const place = path.side === "on" ? "on" : `${path.side} the step, on`;
  return (
    <Card
      title={`The last rows ${place} ${pathName(path)}`}
      tools={<a href={pathAddress(run, path, { tap: "last" })}>Open in the viewer</a>}
    >
      <Table
        rows={path.last_rows.slice(0, end).slice(-SHOWN)}
        columns={columns}
        rowClass={(row) => (isBad(row) ? "bad" : "")}
      />
    </Card>
  );
}
