import type { JSX } from "preact";
import type { PastRun } from "../api/types";
import { runAddress } from "../lib/address";
import { count, dateTime, duration } from "../lib/format";
import { Icon } from "../ui/Icon";
import { lookOf } from "../ui/looks";

const MEASURES = {
  duration: { value: (run: PastRun) => run.execution_duration, format: duration },
  rows: { value: (run: PastRun) => run.rows_sent, format: count },
};

interface Props {
  /** Newest first. */
  runs: PastRun[];
  of: keyof typeof MEASURES;
  large?: boolean;
}

/** A bar for each run, oldest first. One that did not succeed is striped as well as coloured. */
export function History({ runs, of, large }: Props): JSX.Element {
  const { value, format } = MEASURES[of];
  const most = Math.max(0, ...runs.map((run) => value(run) ?? 0));
  return (
    <div class={`history ${large ? "large" : ""}`}>
      {large && (
        <div class="history-scale">
          <span>{format(most)}</span>
          <span>0</span>
        </div>
      )}
      {[...runs].reverse().map((run) => {
        const { execution_id: id, status, start_time } = run;
        const [tone, icon] = lookOf(status);
        const label = `Run ${id}, ${status}, ${dateTime(start_time)}: ${format(value(run))}`;
        const link = { href: runAddress(id), title: label, tabIndex: large ? 0 : -1 };
        return (
          <a key={id} class={tone} aria-label={label} {...link}>
            <span style={{ height: `${(100 * (value(run) ?? 0)) / (most || 1)}%` }} />
            {large && <Icon name={icon} />}
          </a>
        );
      })}
    </div>
  );
}
