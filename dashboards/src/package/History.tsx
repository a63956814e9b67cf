import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import type { Figure, Series } from "../api/packages";
import { useApi, type Answer } from "../api/useApi";
import { SeriesChart } from "../charts/SeriesChart";
import { address, type Params } from "../lib/address";
import { useQuery, type Query } from "../lib/router";
import { Card } from "../ui/Card";
import { Loaded } from "../ui/Loaded";
import { Select, type Choice } from "../ui/Select";
import { figureName, subjectOf, titleOf } from "./figures";

const USUAL_RUNS = 60;
const SMALL_CHARTS = 6;
const SPANS: Choice[] = [
  ["", `The last ${USUAL_RUNS} runs`],
  ["7d", "7 days"],
  ["30d", "30 days"],
  ["365d", "A year"],
  ["all", "All runs"],
  ["dates", "Between dates"],
];

function spanOf(query: Query): Params {
  const span = query.text("span");
  if (span !== "dates") return span ? { since: span !== "all" && span } : { limit: USUAL_RUNS };
  // The days are the browser's.
  const at = (name: string, time: string): string | null =>
    new Date(`${query.text(name)}T${time}`).toJSON();
  return { since: at("first", "00:00"), until: at("last", "23:59:59.999") };
}

function figureIn(query: Query): Figure | undefined {
  const keys = ["kind", "task", "path", "column", "figure", "from", "from_task"];
  const figure = Object.fromEntries(keys.map((key) => [key, query.text(key) || null])) as Figure;
  return figure.figure ? figure : undefined;
}

function useSeries(name: string, figure: Figure): Answer<Series> {
  const url = address("/series", { package: name, ...figure, ...spanOf(useQuery()) });
  return useApi<Series>(url, { refresh: "slowly" });
}

function Small({ name, figure }: { name: string; figure: Figure }): JSX.Element {
  const open = <a href={useQuery().href(figure)}>Open</a>;
  return (
    <Card title={titleOf(figure)} tools={open}>
      <Loaded answer={useSeries(name, figure)}>
        {(series) => <SeriesChart series={series} small />}
      </Loaded>
    </Card>
  );
}

function SpanChoice(): JSX.Element {
  const query = useQuery();
  const day = (name: string, label: string): JSX.Element => (
    <input
      type="date"
      aria-label={label}
      value={query.text(name)}
      onChange={(event) => query.amend({ [name]: event.currentTarget.value })}
    />
  );
  const span = query.text("span");
  return (
    <>
      <Select label="Span" value={span} choices={SPANS} onChange={(span) => query.set({ span })} />
      {span === "dates" && [day("first", "First day"), day("last", "Last day")]}
    </>
  );
}

const keyOf = (figure: Figure): string => [figure.task, subjectOf(figure)].join(" ");

function Explorer({
  name,
  all,
  first,
}: {
  name: string;
  all: Figure[];
  first: Figure;
}): JSX.Element {
  const query = useQuery();
  const chosen = figureIn(query) ?? first;
  const answer = useSeries(name, chosen);
  const { columns = [], figures = [], label = null } = answer.data ?? {};
  const plain = { ...chosen, kind: "rows", from: null, from_task: null };
  const isAmbiguous = (figure: Figure): boolean =>
    all.some((other) => other.task !== figure.task && subjectOf(other) === subjectOf(figure));
  // Until a figure is picked, a column shows its median, or else what every column has.
  const hasMedian = chosen.figure !== "median" || figures.some(({ figure }) => figure === "median");
  useEffect(() => {
    if (figures.length && !hasMedian) query.amend({ figure: "nulls" });
  });
  const tools = (
    <>
      <Select
        label="Of"
        value={keyOf(chosen)}
        choices={all.map((each) => [
          keyOf(each),
          isAmbiguous(each) ? keyOf(each) : subjectOf(each),
        ])}
        onChange={(key) => query.set(all.find((each) => keyOf(each) === key) ?? {})}
      />
      {chosen.path && (
        <>
          <Select
            label="Column"
            value={chosen.column ?? ""}
            choices={[["", "Whole rows"], ...columns]}
            onChange={(column) =>
              query.set({ ...plain, column, figure: column ? "median" : "rows" })
            }
          />
          <Select
            label="Figure"
            value={chosen.figure}
            choices={figures.map(({ figure, label }) => [figure, figureName(figure, label)])}
            onChange={(figure) => query.set({ ...plain, figure })}
          />
        </>
      )}
      <SpanChoice />
    </>
  );
  const others = all.filter((each) => each.path && keyOf(each) !== keyOf(chosen));
  return (
    <>
      <Card title={titleOf(chosen, label)} tools={tools}>
        <Loaded answer={answer}>{(series) => <SeriesChart series={series} />}</Loaded>
      </Card>
      {others.length > 0 && (
        <div class="charts">
          {others.slice(0, SMALL_CHARTS).map((each) => (
            <Small key={keyOf(each)} name={name} figure={each} />
          ))}
        </div>
      )}
    </>
  );
}

/** One figure of the package over its runs, and below it the rows of the other paths. */
export function History({ name }: { name: string }): JSX.Element {
  const url = address("/figures", { package: name });
  return (
    <Loaded answer={useApi<{ figures: Figure[] }>(url, { refresh: "slowly" })}>
      {({ figures }) => figures[0] && <Explorer name={name} all={figures} first={figures[0]} />}
    </Loaded>
  );
}
