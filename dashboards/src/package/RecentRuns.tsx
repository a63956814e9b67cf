import type { JSX } from "preact";
import type { PastRun } from "../api/types";
import { runAddress } from "../lib/address";
import { dateTime, duration } from "../lib/format";
import { lookOf, outcomeOf } from "../ui/looks";

/** A bar for each run's duration, oldest first. One in trouble is striped as well as coloured. */
export function RecentRuns({ runs }: { runs: PastRun[] }): JSX.Element {
  const most = Math.max(1, ...runs.map((run) => run.execution_duration ?? 0));
  return (
    <div class="history">
      {[...runs].reverse().map((run) => {
        const { execution_id: id, start_time, execution_duration: took } = run;
        const label = `Run ${id}, ${outcomeOf(run)}, ${dateTime(start_time)}: ${duration(took)}`;
        const link = { href: runAddress(id), title: label, tabIndex: -1 };
        return (
          <a key={id} class={lookOf(outcomeOf(run))[0]} aria-label={label} {...link}>
            <span style={{ height: `${25 + (75 * (took ?? 0)) / most}%` }} />
          </a>
        );
      })}
    </div>
  );
}
