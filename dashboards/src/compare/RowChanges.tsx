import type { JSX } from "preact";
import { download } from "../api/download";
import type { SideBySide } from "../api/types";
import type { Params } from "../lib/address";
import { count } from "../lib/format";
import { useQuery } from "../lib/router";
import { Button } from "../ui/Button";
import { Facts } from "../ui/Facts";
import { Select } from "../ui/Select";

interface Props {
  run: number;
  params: Params;
  sides: SideBySide;
}

/** How many rows a key shows to differ, and the ways to reach them all. */
export function RowChanges({ run, params, sides }: Props): JSX.Element {
  const query = useQuery();
  return (
    <div class="toolbar">
      <Facts
        facts={[
          ["Removed", count(sides.rows_removed)],
          ["Added", count(sides.rows_added)],
          ["Changed", count(sides.rows_changed)],
          ["The same", count(sides.rows_same)],
        ]}
      />
      <span class="spacer" />
      <Select
        label="Show"
        value={query.text("change")}
        choices={[["", "all that differ"], "removed", "added", "changed"]}
        onChange={(change) => query.set({ change, row: null, offset: null })}
      />
      <Button
        icon="download"
        disabled={!sides.total}
        onClick={() => download(`/runs/${run}/side-by-side.csv`, params)}
      >
        Download CSV
      </Button>
    </div>
  );
}
