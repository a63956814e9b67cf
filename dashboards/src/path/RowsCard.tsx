import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { download } from "../api/download";
import type { Rows, Viewing } from "../api/types";
import { useSlice } from "../api/useSlice";
import { Grid, type GridRow } from "../grid/Grid";
import { useSelection } from "../grid/useSelection";
import { count } from "../lib/format";
import { useQuery } from "../lib/router";
import { Button } from "../ui/Button";
import { Empty } from "../ui/Empty";
import { Loaded } from "../ui/Loaded";
import { Notes } from "../ui/Notes";
import { BatchPager } from "./BatchPager";
import { ColumnPicker } from "./ColumnPicker";
import { copyData } from "./copyData";
import { scanRefresh, type Source } from "./source";

interface Props {
  source: Source;
  where: string;
  hold?: Viewing["hold"];
}

/** Once for each hold, selects the row that met the breakpoint, or else goes to the new batch's
 * end. A viewer keeps rows with no gaps. */
function useHold(
  hold: Props["hold"],
  rows: Rows | undefined,
  select: (index: number) => void,
  follow: (wanted: boolean) => void,
): void {
  const shown = useRef(0);
  useEffect(() => {
    const first = rows?.rows[0];
    if (!hold || !first || shown.current === hold.number) return;
    const index = rows.offset + hold.position - first.position;
    if (index < 0 || index >= rows.total) return;
    shown.current = hold.number;
    if (hold.at_breakpoint) select(index);
    else follow(true);
  });
}

export function RowsCard({ source, where, hold }: Props): JSX.Element {
  const query = useQuery();
  const [column, sort] = [query.list("column"), query.text("sort")];
  const descending = Boolean(sort && query.text("descending"));
  const scans = Boolean(where || sort);
  const batch = scans ? undefined : query.number("batch");
  const [selection, setFollow] = useSelection(source.live);
  const follow = selection.follow && !sort && batch === undefined;
  const params = { ...source.params, column, where, sort, descending, batch };
  const answer = useSlice(`${source.api}/rows`, params, (slice: Rows) => slice.rows, {
    refresh: scans ? scanRefresh(source) : "changes",
    tail: follow,
  });
  const { data } = answer;
  useHold(hold, scans || batch !== undefined ? undefined : data, selection.onSelect, setFollow);

  function at(index: number): GridRow | undefined {
    const row = answer.at(index);
    if (!row) return undefined;
    const met = hold?.at_breakpoint && hold.position === row.position;
    const label = `${met ? "▶ " : ""}${count(row.position + 1)}`;
    return { label, cells: row.cells, look: met ? "note" : "" };
  }

  /** Up, then down, then as they passed. */
  function onSort(name: string): void {
    const again = name === sort;
    const order = { sort: !(again && descending) && name, descending: again && !descending };
    query.set({ ...order, row: null, batch: null });
  }

  const csv = `${source.api}/rows.csv`;
  return (
    <section class="card fill" aria-label="Grid">
      <header class="toolbar">
        <ColumnPicker all={source.columns} chosen={column} />
        {!scans && <BatchPager batch={batch} batches={data?.batches} />}
        <span class="spacer" />
        {source.live && (
          <Button icon="end" aria-pressed={follow} onClick={() => setFollow(!follow)}>
            Follow
          </Button>
        )}
        <Button
          icon="copy"
          disabled={!data?.total}
          onClick={() => copyData(csv, params, data?.total ?? 0)}
        >
          Copy Data
        </Button>
        <Button icon="download" disabled={!data} onClick={() => download(csv, params)}>
          Download CSV
        </Button>
      </header>
      <Loaded answer={answer}>
        {({ columns, total, rows_passed, rows_kept, notes }) => (
          <>
            <Notes notes={notes} />
            {total ? (
              <Grid
                key={answer.subject}
                {...selection}
                label="Rows"
                follow={follow}
                columns={columns}
                total={total}
                at={at}
                onShow={answer.show}
                sort={{ column: sort, descending, onSort }}
              />
            ) : (
              <Empty
                icon={where ? "filter" : "clock"}
                title={
                  where ? "No row matches" : source.live ? "Waiting for rows" : "No rows were kept"
                }
              />
            )}
            <footer class="toolbar">
              {count(rows_passed)} passed · {count(rows_kept)} kept · {count(total)} shown
            </footer>
          </>
        )}
      </Loaded>
    </section>
  );
}
