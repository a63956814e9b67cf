import type { JSX } from "preact";
import type { Report, Slice, Task } from "../api/types";
import { useApi } from "../api/useApi";
import { address } from "../lib/address";
import { count, duration, isActive } from "../lib/format";
import { useQuery } from "../lib/router";
import { Loaded } from "../ui/Loaded";
import { lookOf } from "../ui/looks";
import { Tabs } from "../ui/Tabs";
import { TaskTree } from "./TaskTree";

const PAGE = 500;
const UNITS = [3_600_000, 60_000, 1000, 1];
const ROUND = [1, 2, 3, 5, 10, 15, 20, 30, 50, 100, 150, 250, 500];

/** The least time that holds this one, and whose quarters are round. */
function roundedUp(milliseconds: number): number {
  const quarter = milliseconds / 4;
  const unit = UNITS.find((each) => quarter > each / 2) ?? 1;
  return 4 * unit * (ROUND.find((each) => each * unit >= quarter) ?? Math.ceil(quarter / unit));
}

function Pager({ offset, total }: Slice): JSX.Element {
  const query = useQuery();
  const end = Math.min(offset + PAGE, total);
  return (
    <nav class="links" aria-label="Pages of tasks">
      {offset > 0 && <a href={query.href({ offset: Math.max(0, offset - PAGE) })}>Previous</a>}
      <span>
        {count(Math.min(offset + 1, end))} to {count(end)} of {count(total)}
      </span>
      {end < total && <a href={query.href({ offset: end })}>Next</a>}
    </nav>
  );
}

export function TimelineTab({ run }: { run: Report }): JSX.Element {
  const query = useQuery();
  const longest = Boolean(query.text("longest"));
  const params = { longest, offset: query.number("offset"), limit: PAGE };
  const answer = useApi<Slice & { tasks: Task[] }>(
    address(`/runs/${run.execution_id}/tasks`, params),
    { refresh: isActive(run.status) ? "clock" : "changes" },
  );
  const begun = Date.parse(run.start_time ?? "");
  const startOf = (task: Task): number =>
    Math.max(0, Date.parse(task.start_time ?? "") - begun) || 0;
  const span = roundedUp(
    Math.max(
      0,
      ...[...run.tasks, ...(answer.data?.tasks ?? [])].map(
        (task) => startOf(task) + (task.execution_duration ?? 0),
      ),
    ),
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
  const orders = [false, true].map((each) => ({
    text: each ? "Longest first" : "In order",
    href: query.href({ longest: each, offset: null }),
    current: each === longest,
  }));
  return (
    <section class="card" aria-label="Timeline">
      <header class="toolbar">
        <h2>Timeline</h2>
        <Tabs label="Order of the tasks" look="segments" tabs={orders} />
        <span class="spacer" />
        {answer.data && answer.data.total > PAGE && <Pager {...answer.data} />}
      </header>
      <Loaded answer={answer}>
        {({ tasks }) => (
          <TaskTree
            run={run}
            tasks={tasks}
            flat={longest}
            last={{ heading: scale, look: "wide", cell: bar }}
          />
        )}
      </Loaded>
    </section>
  );
}
