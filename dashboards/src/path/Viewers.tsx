import type { JSX } from "preact";
import type { Viewing } from "../api/types";
import { ChartCard } from "../charts/ChartCard";
import { CHART_TITLES, readSpec, writeSpec, type ChartSpec } from "../charts/spec";
import { useQuery } from "../lib/router";
import { Button } from "../ui/Button";
import { Field } from "../ui/Field";
import { RowsCard } from "./RowsCard";
import type { Source } from "./source";

/** The grid and any number of charts, all under one filter. */
export function Viewers({ source, hold }: { source: Source; hold?: Viewing["hold"] }): JSX.Element {
  const query = useQuery();
  const where = query.text("where");
  const charts = query.list("chart").flatMap(readSpec);
  const setCharts = (specs: ChartSpec[]): void => query.set({ chart: specs.map(writeSpec) });
  return (
    <>
      <div class="toolbar bare">
        <Field
          label="Filter rows"
          icon="filter"
          placeholder={'Filter rows, such as Amount > 100 AND Country = "DE"'}
          value={where}
          onSubmit={(where) => query.set({ where, row: null, batch: null })}
        />
        {(["histogram", "scatter", "column"] as const).map((kind) => (
          <Button icon={kind} onClick={() => setCharts([...charts, { kind, x: "", y: "" }])}>
            {CHART_TITLES[kind]}
          </Button>
        ))}
      </div>
      {charts.length > 0 && (
        <div class="charts">
          {charts.map((spec, i) => (
            <ChartCard
              source={source}
              where={where}
              spec={spec}
              onChange={(changed) => setCharts(charts.map((each, j) => (j === i ? changed : each)))}
              onClose={() => setCharts(charts.filter((_, j) => j !== i))}
            />
          ))}
        </div>
      )}
      <RowsCard source={source} where={where} hold={hold} />
    </>
  );
}
