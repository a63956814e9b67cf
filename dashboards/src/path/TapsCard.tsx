import type { JSX } from "preact";
import { request } from "../api/client";
import { readOnly } from "../api/connection";
import type { Tap } from "../api/types";
import { count } from "../lib/format";
import { useStore } from "../lib/store";
import { announce, attempt } from "../lib/toast";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Card } from "../ui/Card";
import { Empty } from "../ui/Empty";
import { Table, type TableColumn } from "../ui/Table";
import { whatItKeeps } from "./source";

async function remove({ data_tap_id: id, rows_kept: kept }: Tap): Promise<void> {
  await request(`/taps/${id}`, { method: "DELETE" });
  announce(`Tap ${id} was removed.${kept ? " The rows that it kept can still be read." : ""}`);
}

const REMOVAL: TableColumn<Tap> = {
  heading: "",
  cell: (tap) =>
    ["waiting", "live"].includes(tap.status) && (
      <Button onClick={() => attempt(() => remove(tap))}>Remove</Button>
    ),
};

const COLUMNS: TableColumn<Tap>[] = [
  { heading: "Tap", cell: (tap) => tap.data_tap_id },
  { heading: "Status", cell: (tap) => <Badge word={tap.status} /> },
  { heading: "Keeps", look: "wide", cell: (tap) => tap.error ?? whatItKeeps(tap) },
  { heading: "Seen", look: "number", cell: (tap) => count(tap.rows_seen) },
  { heading: "Kept", look: "number", cell: (tap) => count(tap.rows_kept) },
  { heading: "Dropped", look: "number", cell: (tap) => count(tap.rows_dropped) },
];

const NEXT_COLUMNS: TableColumn<Tap>[] = [
  { heading: "Tap", cell: (tap) => tap.data_tap_id },
  { heading: "Path", cell: (tap) => tap.dataflow_path_id_string },
  { heading: "Keeps", look: "wide", cell: whatItKeeps },
];

export function TapsCard({ taps, next }: { taps: Tap[]; next: Tap[] }): JSX.Element {
  const removal = useStore(readOnly) ? [] : [REMOVAL];
  return (
    <>
      <Card title="Taps on this path">
        {taps.length ? (
          <Table rows={taps} columns={[...COLUMNS, ...removal]} />
        ) : (
          <Empty icon="tap" title="No taps" />
        )}
      </Card>
      {next.length > 0 && (
        <Card title="Taps waiting for the next run">
          <Table rows={next} columns={[...NEXT_COLUMNS, ...removal]} />
        </Card>
      )}
    </>
  );
}
