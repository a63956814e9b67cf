import type { JSX } from "preact";
import type { Diff, DiffCell, Report } from "../api/types";
import { useApi } from "../api/useApi";
import { address, pathParams, samePath } from "../lib/address";
import { count } from "../lib/format";
import { names } from "../lib/forms";
import { useQuery } from "../lib/router";
import { findPath, PathSelect } from "../path/PathSelect";
import { Badge } from "../ui/Badge";
import { Card } from "../ui/Card";
import { Difference } from "../ui/Difference";
import { Empty } from "../ui/Empty";
import { Facts } from "../ui/Facts";
import { Loaded } from "../ui/Loaded";
import { Notes } from "../ui/Notes";
import { Table, type TableColumn } from "../ui/Table";
import { Value } from "../ui/Value";
import { KeyField } from "./KeyField";
import { ReadingsField } from "./ReadingsField";

const LIMIT = 20;

const COLUMNS: TableColumn<DiffCell>[] = [
  { heading: "Key", cell: ({ key }) => <Value value={key} /> },
  { heading: "Change", cell: ({ change }) => <Badge word={change} plain /> },
  { heading: "Column", cell: ({ column }) => column },
  {
    heading: "Before",
    look: "wide",
    cell: (cell) => cell.change !== "added" && <Value value={cell.baseline_value} />,
  },
  {
    heading: "After",
    look: "wide",
    cell: (cell) =>
      cell.change !== "removed" && (
        <>
          <Value value={cell.value} />
          <Difference how={cell.difference} />
        </>
      ),
  },
];

/** Which rows and cells of one path differ between the two runs. */
export function KeyedRows({ run, diff }: { run: Report; diff: Diff }): JSX.Element {
  const query = useQuery();
  const tapped = run.paths.filter((path) =>
    diff.paths.some((each) => samePath(each, path) && each.compared_by !== "counts"),
  );
  const path = findPath(tapped, query.text("path"), query.text("task")) ?? tapped[0];
  const key = names(query.text("key"));
  const params = path &&
    key.length > 0 && {
      ...pathParams(path),
      key,
      as: names(query.text("as")),
      other: query.text("other"),
      limit: LIMIT,
    };
  const answer = useApi<Diff>(params ? address(`/runs/${run.execution_id}/diff`, params) : null);
  const tools = (
    <>
      <PathSelect
        label="Path"
        paths={tapped}
        value={path}
        onChange={(other) => query.set(pathParams(other))}
      />
      <KeyField example={path?.columns?.[0]} />
      <ReadingsField />
    </>
  );
  return (
    <Card title="Rows by key" tools={tools}>
      {params ? (
        <Loaded answer={answer}>
          {({ rows_added, rows_removed, rows_changed, rows_same, cells, notes }) => (
            <>
              <Facts
                look="figures"
                facts={[
                  ["Added", count(rows_added)],
                  ["Removed", count(rows_removed)],
                  ["Changed", count(rows_changed)],
                  ["The same", count(rows_same)],
                ]}
              />
              {cells.length > 0 && <Table rows={cells} columns={COLUMNS} />}
              <Notes notes={[...notes, `Up to ${LIMIT} rows of each kind are listed.`]} />
            </>
          )}
        </Loaded>
      ) : (
        <Empty icon="change" title="Name a key to see which rows changed" />
      )}
    </Card>
  );
}
