import type { JSX } from "preact";
import type { ParameterChange } from "../api/types";
import { Setting } from "../run/Setting";
import { Badge } from "../ui/Badge";
import { Difference } from "../ui/Difference";
import { Table, type TableColumn } from "../ui/Table";

const COLUMNS: TableColumn<ParameterChange>[] = [
  { heading: "Name", cell: ({ name }) => <span class="name">{name}</span> },
  { heading: "Change", cell: ({ change }) => <Badge word={change} plain /> },
  {
    heading: "Before",
    look: "wide",
    cell: (each) => each.change !== "added" && <Setting {...each} value={each.baseline_value} />,
  },
  {
    heading: "After",
    look: "wide",
    cell: (each) =>
      each.change !== "removed" && (
        <>
          <Setting {...each} />
          <Difference how={each.difference} />
        </>
      ),
  },
];

export function ParameterChanges({ changes }: { changes: ParameterChange[] }): JSX.Element {
  return <Table rows={changes} columns={COLUMNS} />;
}
