import type { JSX } from "preact";
import type { Series } from "../api/packages";
import type { Run, UnusualFinding } from "../api/types";
import { useApi } from "../api/useApi";
import { SeriesChart } from "../charts/SeriesChart";
import { pageAddress } from "../lib/address";
import { counted } from "../lib/format";
import { titleOf } from "../package/figures";
import { Card } from "../ui/Card";
import { Loaded } from "../ui/Loaded";
import { Text } from "../ui/Text";

/** Below this, only checks and files judged the run. */
const RUNS_NEEDED = 5;

interface Props {
  run: Run;
  finding: UnusualFinding;
  position: number;
}

function Finding({ run, finding, position }: Props): JSX.Element {
  const answer = useApi<Series>(`/runs/${run.execution_id}/findings/${position}`);
  const series = answer.data;
  const tools = series && (
    <a href={pageAddress("/packages", { name: run.package_full_name, ...series.of })}>History</a>
  );
  return (
    <Card title={series ? titleOf(series.of, series.label) : (finding.path ?? "")} tools={tools}>
      <p class="finding">
        <Text text={finding.message} multiline />
      </p>
      <Loaded answer={answer}>
        {(series) =>
          series.points.some(({ text }) => text) && <SeriesChart series={series} small />
        }
      </Loaded>
    </Card>
  );
}

/** Each finding with its figure's history, the earliest cause first. */
export function Findings({ run }: { run: Run }): JSX.Element {
  const compared = run.baseline_runs ?? 0;
  return (
    <>
      <h2>
        What is unusual
        {compared >= RUNS_NEEDED && `, compared with ${counted(compared, "earlier run")}`}
      </h2>
      <div class="charts">
        {run.unusual.map((finding, i) => (
          <Finding key={i} run={run} finding={finding} position={i + 1} />
        ))}
      </div>
    </>
  );
}
