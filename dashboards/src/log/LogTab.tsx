import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import type { Log, Report } from "../api/types";
import { useApi } from "../api/useApi";
import { useSlice } from "../api/useSlice";
import { useSelection } from "../grid/useSelection";
import { address } from "../lib/address";
import { counted, isActive, taskName } from "../lib/format";
import { useQuery } from "../lib/router";
import { Button } from "../ui/Button";
import { Empty } from "../ui/Empty";
import { Field } from "../ui/Field";
import { Loaded } from "../ui/Loaded";
import { Select, type Choice } from "../ui/Select";
import { EventDetail } from "./EventDetail";
import { LogLines } from "./LogLines";

const LEVELS: Choice[] = [
  ["", "Everything"],
  ["info", "Information and above"],
  ["warning", "Warnings and errors"],
  ["error", "Errors"],
];

/** Links name an event by its id. This finds its row, and selects that. */
function useLinkedEvent(path: string): void {
  const query = useQuery();
  const around = query.number("event");
  const { data } = useApi<Log>(around ? address(path, { around, limit: 3 }) : null);
  useEffect(() => {
    if (!data) return;
    const index = data.events.findIndex((event) => event.event_message_id === around);
    query.amend({ event: null, row: index >= 0 && data.offset + index + 1 });
  }, [data, around, query]);
}

export function LogTab({ run }: { run: Report }): JSX.Element {
  const query = useQuery();
  const path = `/runs/${run.execution_id}/log`;
  const [q, level, task] = [query.text("q"), query.text("level"), query.text("task")];
  const [selection, setFollow] = useSelection(isActive(run.status));
  const log = useSlice(path, { q, level, task }, (slice: Log) => slice.events, {
    refresh: q ? "slowly" : "changes",
    tail: selection.follow,
  });
  useLinkedEvent(path);

  const tasks = [...new Set(run.tasks.filter((t) => t.depth > 0).map((t) => t.package_path))];
  const filtered = Boolean(q || level || task);
  const event = selection.selected === undefined ? undefined : log.at(selection.selected);
  return (
    <section class="card fill" aria-label="Log">
      <header class="toolbar">
        <Field label="Search the log" value={q} onSubmit={(q) => query.set({ q, row: null })} />
        <Select
          label="Level"
          value={level}
          choices={LEVELS}
          onChange={(level) => query.set({ level, row: null })}
        />
        <Select
          label="Task"
          value={task}
          choices={[["", "All"], ...tasks.map((each): Choice => [each, taskName(each)])]}
          onChange={(task) => query.set({ task, row: null })}
        />
        <Button
          icon="end"
          aria-pressed={selection.follow}
          onClick={() => setFollow(!selection.follow)}
        >
          Follow
        </Button>
      </header>
      <Loaded answer={log}>
        {({ total }) =>
          total ? (
            <>
              <div class="with-detail">
                <LogLines key={log.subject} log={log} total={total} highlight={q} {...selection} />
                {event && (
                  <EventDetail
                    key={event.event_message_id}
                    event={event}
                    filtered={filtered}
                    onClose={() => selection.onSelect(undefined)}
                  />
                )}
              </div>
              <footer class="toolbar">
                {filtered ? counted(total, "match", "matches") : counted(total, "event")}
              </footer>
            </>
          ) : (
            <Empty
              icon="search"
              title={filtered ? "No event matches" : "Nothing has been logged"}
            />
          )
        }
      </Loaded>
    </section>
  );
}
