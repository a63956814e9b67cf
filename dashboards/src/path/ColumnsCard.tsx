import type { JSX } from "preact";
import type { Cell, Path, Profile } from "../api/types";
import { useApi } from "../api/useApi";
import { address, pathParams } from "../lib/address";
import { count, counted, real } from "../lib/format";
import { useQuery } from "../lib/router";
import { Card } from "../ui/Card";
import { Loaded } from "../ui/Loaded";
import { Notes } from "../ui/Notes";
import { Table, type TableColumn } from "../ui/Table";
import { Text } from "../ui/Text";
import { Value } from "../ui/Value";
import { scanRefresh, type Source } from "./source";

const SAMPLED_ABOVE = 500_000;

interface Described {
  name: string;
  type?: string;
  masked?: boolean;
  profile?: Profile;
}

const METADATA: TableColumn<Described>[] = [
  {
    heading: "Column",
    cell: ({ name }) => (
      <span class="name">
        <Text text={name} />
      </span>
    ),
  },
  { heading: "Type", cell: ({ type, masked }) => `${type}${masked ? ", masked" : ""}` },
];

const known = (value: Cell): JSX.Element | string =>
  value === null ? "–" : <Value value={value} />;

/** Only a fraction is shortened, so that no digit is shown that is not the number's own. */
function rounded(value: Cell): Cell {
  if (typeof value !== "number") return value;
  return real(Number(Math.abs(value) < 1e4 ? value.toPrecision(6) : value.toFixed(2)));
}

function sum({ exact_sum, sum }: Profile): Cell {
  return exact_sum ?? (typeof sum === "number" ? real(sum) : sum);
}

function commonest({ commonest, commonest_counts }: Profile): JSX.Element[] | undefined {
  return commonest?.map((value, i) => (
    <span class="chip">
      <Value value={value} />
      <small>{count(Number(commonest_counts?.[i]))}</small>
    </span>
  ));
}

const PROFILE: TableColumn<Profile>[] = [
  { heading: "NULL", look: "number", cell: (p) => count(p.nulls) },
  { heading: "Empty", look: "number", cell: (p) => count(p.empty) },
  {
    heading: "Distinct",
    look: "number",
    cell: (p) => (p.approximate ? "~" : "") + count(p.distinct),
  },
  { heading: "Least", cell: (p) => known(p.min) },
  { heading: "Greatest", cell: (p) => known(p.max) },
  { heading: "Sum", look: "number", cell: (p) => known(sum(p)) },
  { heading: "Mean", look: "number", cell: (p) => known(rounded(p.mean)) },
  { heading: "Strays", look: "number", cell: (p) => count(p.strays) },
  { heading: "Commonest", look: "wide", cell: commonest },
];

const ROUNDED =
  "The job made this profile, so its numbers are rounded. A tap on the path gives exact ones.";
const UNPROFILED = "With a tap on the path, each column's values are profiled here.";

interface Props {
  run: number;
  path: Path;
  source?: Source;
}

export function ColumnsCard({ run, path, source }: Props): JSX.Element {
  const query = useQuery();
  const whole = Boolean(query.text("whole")) || (path.rows_sent ?? 0) <= SAMPLED_ABOVE;
  const answer = useApi<{ profiles: Profile[]; notes: string[] }>(
    address(
      `/runs/${run}/profile`,
      source ? { ...source.params, whole } : { ...pathParams(path), untapped: true },
    ),
    { refresh: source ? scanRefresh(source) : "slowly" },
  );
  const profiles = answer.data?.profiles ?? [];
  const rows = (path.columns ?? []).map((name, i) => ({
    name,
    type: path.column_types?.[i],
    masked: path.masked_columns?.includes(name),
    profile: profiles.find(({ column }) => column === name),
  }));
  const profiled = PROFILE.map((column) => ({
    ...column,
    cell: ({ profile }: Described) => profile && column.cell(profile),
  }));
  const [first] = profiles;
  const total = first?.rows_kept ?? first?.rows_sent ?? 0;
  const sampled = first && first.rows_profiled < total;
  const extent = first && (
    <>
      <small>
        {sampled && `These figures are of a sample: ${count(first.rows_profiled)} of `}
        {counted(total, "row")}
      </small>
      {sampled && source && <a href={query.href({ whole: true })}>Profile them all</a>}
    </>
  );
  return (
    <Card title="Columns" tools={extent}>
      <Table rows={rows} columns={first ? [...METADATA, ...profiled] : METADATA} />
      {source ? (
        <Loaded answer={answer}>{({ notes }) => <Notes notes={notes} />}</Loaded>
      ) : (
        <Notes notes={[first ? ROUNDED : UNPROFILED]} />
      )}
    </Card>
  );
}
