import type { JSX } from "preact";
import { whileActive } from "../api/connection";
import type { Column, Pair, Path, Report, Row, SideBySide } from "../api/types";
import { useSlice } from "../api/useSlice";
import { Grid, type GridColumn, type GridRow } from "../grid/Grid";
import { useSelection } from "../grid/useSelection";
import { count, counted } from "../lib/format";
import { names } from "../lib/forms";
import { useQuery } from "../lib/router";
import { Empty } from "../ui/Empty";
import { Loaded } from "../ui/Loaded";
import { Notes } from "../ui/Notes";
import { RowChanges } from "./RowChanges";

const SIGNS = { same: "", changed: "≠ ", added: "+ ", removed: "− " };
const LOOKS = { same: "", changed: "", added: "good", removed: "bad" };

function columnsOf({ from_columns, to_columns }: SideBySide): GridColumn[] {
  return [
    ...from_columns.map(({ name }) => ({ name, type: "before" })),
    ...to_columns.map(({ name }, i) => ({ name, type: "after", divided: i === 0 })),
  ];
}

function rowOf({ change, from, to, changed, differences }: Pair, sides: SideBySide): GridRow {
  const cells = (row: Row | null, columns: Column[]): GridRow["cells"] =>
    columns.map((_, i) => row?.cells[i]);
  return {
    label: SIGNS[change] + count(((to ?? from)?.position ?? 0) + 1),
    look: LOOKS[change],
    cells: [...cells(from, sides.from_columns), ...cells(to, sides.to_columns)],
    changed: [...sides.from_columns, ...sides.to_columns].map(({ name }) => changed.includes(name)),
    differences: [
      ...sides.from_columns.map(() => undefined),
      ...sides.to_columns.map(({ name }) => differences[changed.indexOf(name)]),
    ],
  };
}

/** The rows of two paths in pairs: by a key, or else in the order that they passed. */
export function Pairs({ run, from, to }: { run: Report; from: Path; to: Path }): JSX.Element {
  const query = useQuery();
  const key = names(query.text("key"));
  const keyed = key.length > 0;
  const [selection] = useSelection();
  const params = {
    from: from.dataflow_path_id_string,
    from_task: from.package_path,
    to: to.dataflow_path_id_string,
    task: to.package_path,
    key,
    as: names(query.text("as")),
    change: keyed && query.text("change"),
  };
  const answer = useSlice(
    `/runs/${run.execution_id}/side-by-side`,
    params,
    (slice: SideBySide) => slice.pairs,
    { refresh: whileActive(run) },
  );
  return (
    <Loaded answer={answer}>
      {(sides) => (
        <>
          <Notes notes={sides.notes} />
          {keyed && <RowChanges run={run.execution_id} params={params} sides={sides} />}
          {sides.total ? (
            <Grid
              key={answer.subject}
              {...selection}
              label="Pairs of rows"
              columns={columnsOf(sides)}
              total={sides.total}
              onShow={answer.show}
              at={(index) => {
                const pair = answer.at(index);
                return pair && rowOf(pair, sides);
              }}
            />
          ) : (
            <Empty
              icon="check"
              title={
                keyed
                  ? `No row ${params.change ? `was ${params.change}` : "differs"}`
                  : "Neither tap has rows"
              }
            />
          )}
          {!keyed && (
            <footer class="toolbar">
              {counted(sides.total, "row")}, paired in the order that they passed. Name a key if the
              step sorts or filters.
            </footer>
          )}
        </>
      )}
    </Loaded>
  );
}
