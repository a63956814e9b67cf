import type { JSX } from "preact";
import type { Report, Task } from "../api/types";
import { duration } from "../lib/format";
import { Card } from "../ui/Card";
import { lookOf } from "../ui/looks";
import { TaskTree } from "./TaskTree";

export function TimelineTab({ run }: { run: Report }): JSX.Element {
  const begun = Date.parse(run.start_time ?? "");
  const startOf = (task: Task): number =>
    Math.max(0, Date.parse(task.start_time ?? "") - begun) || 0;
  const span = Math.max(
    1,
    ...run.tasks.map((task) => startOf(task) + (task.execution_duration ?? 0)),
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
