import type { JSX } from "preact";
import type { Axis, Chart } from "../api/types";
import { useApi } from "../api/useApi";
import { address } from "../lib/address";
import { count, counted } from "../lib/format";
import { scanRefresh, type Source } from "../path/source";
import { Button } from "../ui/Button";
import { Empty } from "../ui/Empty";
import { Icon } from "../ui/Icon";
import { Loaded } from "../ui/Loaded";
import { Notes } from "../ui/Notes";
import { Select, type Choice } from "../ui/Select";
import { Plot } from "./Plot";
import { CHART_TITLES, type ChartSpec } from "./spec";

const BINS = {
  histogram: { x_bins: 40 },
  scatter: { x_bins: 96, y_bins: 48 },
  column: { x_bins: 12 },
};

interface Props {
  source: Source;
  where: string;
  spec: ChartSpec;
  onChange: (spec: ChartSpec) => void;
  onClose: () => void;
}

function leftOut(axis: Axis | undefined): string[] {
  if (!axis) return [];
  const kinds = {
    NULL: axis.nulls,
    NaN: axis.nans,
    infinite: axis.infinities,
    "not numeric": axis.others,
  };
  const parts = Object.entries(kinds).flatMap(([kind, rows]) =>
    rows ? `${count(rows)} ${kind}` : [],
  );
  return parts.length ? [`${axis.column}: ${parts.join(", ")}`] : [];
}

function summary({ drawn, rows, rest, x, y }: Chart): string {
  const others = rest?.rows ? [`${count(rest.rows)} with other values`] : [];
  return [
    `${count(drawn)} of ${counted(rows, "row")} drawn`,
    ...others,
    ...leftOut(x),
    ...leftOut(y),
  ].join(" · ");
}

export function ChartCard({ source, where, spec, onChange, onClose }: Props): JSX.Element {
  const { kind } = spec;
  const params = { ...source.params, ...BINS[kind], chart: kind, x: spec.x, y: spec.y, where };
  const answer = useApi<Chart>(address(`${source.api}/chart`, params), {
    refresh: scanRefresh(source),
  });
  const x = spec.x || (answer.data?.x.column ?? "");
  const y = spec.y || (answer.data?.y?.column ?? "");
  const [anyColumn = ""] = source.columns;
  const heights: Choice[] =
    kind === "column"
      ? [["", "Rows"], ...source.columns.map((name): Choice => [name, `Sum of ${name}`])]
      : source.columns;
  const title = CHART_TITLES[kind];
  return (
    <section class="card chart" aria-label={title}>
      <header class="toolbar">
        <span title={title}>
          <Icon name={kind} />
        </span>
        <Select
          label="X"
          value={x}
          choices={source.columns}
          onChange={(x) => onChange({ kind, x, y: kind === "scatter" ? y || x : y })}
        />
        {kind !== "histogram" && (
          <Select
            label="Y"
            value={y}
            choices={heights}
            onChange={(y) => onChange({ kind, x: x || anyColumn, y })}
          />
        )}
        <span class="spacer" />
        <Button icon="close" label={`Close the ${title.toLowerCase()}`} onClick={onClose} />
      </header>
      <Loaded answer={answer}>
        {(chart) => (
          <>
            <Notes notes={chart.notes} />
            {chart.drawn ? <Plot chart={chart} /> : <Empty icon={kind} title="Nothing to draw" />}
            <footer class="toolbar">{summary(chart)}</footer>
          </>
        )}
      </Loaded>
    </section>
  );
}
