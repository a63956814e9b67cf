import type { JSX } from "preact";
import type { Report, Task } from "../api/types";
import { duration } from "../lib/format";
import { Card } from "../ui/Card";
import { lookOf } from "../ui/looks";
import { TaskTree } from "./TaskTree";

const UNITS = [3_600_000, 60_000, 1000, 1];
const ROUND = [1, 2, 3, 5, 10, 15, 20, 30, 50, 100, 150, 250, 500];

/** The least time that holds this one, and whose quarters are round. */
function roundedUp(milliseconds: number): number {
  const quarter = milliseconds / 4;
  const unit = UNITS.find((each) => quarter > each / 2) ?? 1;
  return 4 * unit * (ROUND.find((each) => each * unit >= quarter) ?? Math.ceil(quarter / unit));
}

export function TimelineTab({ run }: { run: Report }): JSX.Element {
  const begun = Date.parse(run.start_time ?? "");
  const startOf = (task: Task): number =>
    Math.max(0, Date.parse(task.start_time ?? "") - begun) || 0;
  const span = roundedUp(
    Math.max(0, ...run.tasks.map((task) => startOf(task) + (task.execution_duration ?? 0))),
  );
  const share = (milliseconds: number): string => `${(100 * milliseconds) / span}%`;

  const bar = (task: Task): JSX.Element => (
    <div class="lane" title={`Began after ${duration(startOf(task))}`}>
      <span
        class={lookOf(task.status)[0]}
        style={{ left: share(startOf(task)), width: share(task.execution_duration ?? 0) }}
      />
    </div>
  );
  const scale = (
    <div class="lane-scale">
      {[0, 1, 2, 3, 4].map((quarter) => (
        <span>{duration((span * quarter) / 4)}</span>
      ))}
    </div>
  );
  return (
    <Card title="Timeline">
      <TaskTree run={run} last={{ heading: scale, look: "wide", cell: bar }} />
    </Card>
  );
}
