import type { JSX } from "preact";
import type { SqlResult } from "../api/types";
import { Grid } from "../grid/Grid";
import { useSelection } from "../grid/useSelection";
import { count, counted } from "../lib/format";
import { Empty } from "../ui/Empty";
import { Notes } from "../ui/Notes";

export function SqlRows({
  result: { columns, rows, more, notes },
}: {
  result: SqlResult;
}): JSX.Element {
  const [selection] = useSelection();
  const amount = counted(rows.length, "row");
  return (
    <>
      <Notes notes={notes} />
      {rows.length ? (
        <Grid
          {...selection}
          label="Result"
          columns={columns.map((name) => ({ name }))}
          total={rows.length}
          at={(index) => rows[index] && { label: count(index + 1), cells: rows[index] }}
        />
      ) : (
        <Empty icon="search" title="The query gave no rows" />
      )}
      <footer class="toolbar">
        {more ? `The first ${amount}. The download has them all.` : amount}
      </footer>
    </>
  );
}
