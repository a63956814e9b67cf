import type { JSX } from "preact";
import type { Run } from "../api/types";
import { packageAddress } from "../lib/address";
import { dateTime, duration, trouble } from "../lib/format";
import { Badge } from "../ui/Badge";
import { Facts } from "../ui/Facts";
import { Marking } from "./Marking";

export function RunHeader({ run }: { run: Run }): JSX.Element {
  return (
    <header class="run-header">
      <h1>
        <a href={packageAddress(run.package_full_name)}>{run.package_full_name}</a>{" "}
        <span>#{run.execution_id}</span>
      </h1>
      <span role="status">
        <Badge word={run.status} />
      </span>
      <span class="trouble">{trouble(run)}</span>
      <span class="spacer" />
      <Facts
        facts={[
          ["Started", dateTime(run.start_time)],
          [run.status === "running" ? "Running for" : "Took", duration(run.execution_duration)],
        ]}
      />
      <Marking run={run} />
    </header>
  );
}
