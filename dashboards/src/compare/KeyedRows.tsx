import type { JSX } from "preact";
import type { Refresh } from "../api/connection";
import type { Cell, Diff, Pair, Report, SideBySide } from "../api/types";
import { useApi } from "../api/useApi";
import { address, pathParams } from "../lib/address";
import { count } from "../lib/format";
import { names } from "../lib/forms";
import { useQuery } from "../lib/router";
import { findPath, PathSelect } from "../path/PathSelect";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Card } from "../ui/Card";
import { Difference } from "../ui/Difference";
import { Empty } from "../ui/Empty";
import { Loaded } from "../ui/Loaded";
import { Notes } from "../ui/Notes";
import { Table, type TableColumn } from "../ui/Table";
import { Value } from "../ui/Value";
import { KeyField } from "./KeyField";
import { ReadingsField } from "./ReadingsField";
import { RowChanges } from "./RowChanges";

const PAGE = 25;

/** A line for each row: all of one that was added or removed, and what changed of any other. */
function columnsOf({ key, from_columns, to_columns }: SideBySide): TableColumn<Pair>[] {
  const cell = (pair: Pair, side: "from" | "to", name: string): Cell => {
    // The two runs may spell a column's name in different cases.
    const columns = (side === "from" ? from_columns : to_columns).map((each) => each.name);
    const same = columns.find((each) => each.toLowerCase() === name.toLowerCase()) ?? name;
    return pair[side]?.cells[columns.indexOf(columns.includes(name) ? name : same)] ?? null;
  };
  const chip = (pair: Pair, name: string, changed = -1): JSX.Element => (
    <span class={`chip ${changed < 0 ? "" : "busy"}`}>
      <small>{name}</small>
      {changed >= 0 && [<Value value={cell(pair, "from", name)} />, "→"]}
      <Value value={cell(pair, pair.to ? "to" : "from", name)} />
      <Difference how={pair.differences[changed]} />
    </span>
  );
  const cells = (pair: Pair): JSX.Element[] =>
    pair.from && pair.to
      ? pair.changed.map((name, i) => chip(pair, name, i))
      : (pair.to ? to_columns : from_columns)
          .filter(({ name }) => !key?.includes(name))
          .map(({ name }) => chip(pair, name));
  return [
    { heading: "Key", cell: (pair) => key?.map((name) => chip(pair, name)) },
    { heading: "Change", cell: ({ change }) => <Badge word={change} plain /> },
    { heading: "Cells", look: "wide", cell: cells },
  ];
}

function Pager({ sides: { offset, total, pairs } }: { sides: SideBySide }): JSX.Element {
  const query = useQuery();
  const end = offset + pairs.length;
  return (
    <footer class="toolbar">
      <Button
        icon="left"
        label="Previous rows"
        disabled={offset === 0}
        onClick={() => query.set({ offset: Math.max(0, offset - PAGE) })}
      />
      {count(Math.min(offset + 1, end))} to {count(end)} of {count(total)}
      <Button
        icon="right"
        label="Next rows"
        disabled={end >= total}
        onClick={() => query.set({ offset: end })}
      />
    </footer>
  );
}

interface Props {
  run: Report;
  diff: Diff;
  refresh: Refresh;
}

/** Which rows and cells of one path differ between the two runs. */
export function KeyedRows({ run, diff, refresh }: Props): JSX.Element | null {
  const query = useQuery();
  const key = names(query.text("key"));
  const tapped = diff.paths.flatMap(({ dataflow_path_id_string, package_path, ...compared }) => {
    const path = findPath(run.paths, dataflow_path_id_string, package_path);
    return path && compared.tapped ? { ...path, differs: compared.differs } : [];
  });
  const keyed = tapped.filter(({ columns }) =>
    key.every((name) => columns?.some((each) => each.toLowerCase() === name.toLowerCase())),
  );
  const path =
    findPath(tapped, query.text("path"), query.text("task")) ??
    keyed.find(({ differs }) => differs) ??
    keyed.at(-1) ??
    tapped[0];
  const params = {
    other: diff.runs[0]?.execution_id,
    from: path?.dataflow_path_id_string,
    to: path?.dataflow_path_id_string,
    task: path?.package_path,
    key,
    as: names(query.text("as")),
    change: query.text("change"),
  };
  const subject = address(`/runs/${run.execution_id}/side-by-side`, params);
  const page = address("", { offset: query.number("offset") ?? 0, limit: PAGE }).slice(1);
  const url = path && key.length > 0 ? `${subject}&${page}` : null;
  const answer = useApi<SideBySide>(url, { refresh, subject });
  if (!path) return null;
  const tools = (
    <>
      <PathSelect
        label="Path"
        paths={tapped}
        value={path}
        onChange={(other) => query.set({ ...pathParams(other), offset: null })}
      />
      <KeyField example={path.columns?.[0]} />
      <ReadingsField />
    </>
  );
  return (
    <Card title="Rows by key" tools={tools}>
      {url ? (
        <Loaded answer={answer}>
          {(sides) => (
            <>
              <Notes notes={sides.notes} />
              <RowChanges run={run.execution_id} params={params} sides={sides} />
              {sides.pairs.length > 0 && <Table rows={sides.pairs} columns={columnsOf(sides)} />}
              {sides.total > sides.pairs.length && <Pager sides={sides} />}
            </>
          )}
        </Loaded>
      ) : (
        <Empty icon="change" title="Name a key to see which rows changed" />
      )}
    </Card>
  );
}
