import type { JSX } from "preact";
import type { WhyPath } from "../api/types";
import { pathAddress } from "../lib/address";
import { count, pathName } from "../lib/format";
import { Card } from "../ui/Card";
import { Table, type TableColumn } from "../ui/Table";
import { Value } from "../ui/Value";

const SHOWN = 6;

type LastRow = WhyPath["last_rows"][number];

/** The rows that came just before a failure, up to the one at fault if that is known. */
export function LastRows({ run, path }: { run: number; path: WhyPath }): JSX.Element {
  const isBad = ({ row }: LastRow): boolean => row === path.bad_row;
  const end = path.last_rows.findIndex(isBad) + 1 || undefined;
  const columns: TableColumn<LastRow>[] = [
    { heading: "Row", cell: (each) => `${count(each.row)}${isBad(each) ? " (at fault)" : ""}` },
    ...path.columns.map((heading, i) => ({
      heading,
      cell: ({ values }: LastRow) => <Value value={values[i] ?? null} />,
    })),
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
