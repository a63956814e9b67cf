import type { JSX } from "preact";
import type { Hit, Runs } from "../api/types";
import { useApi } from "../api/useApi";
import { address, runAddress } from "../lib/address";
import { dateTime, excerpt } from "../lib/format";
import { useQuery, useTitle } from "../lib/router";
import { EventKind } from "../log/EventKind";
import { Badge } from "../ui/Badge";
import { Empty } from "../ui/Empty";
import { Field } from "../ui/Field";
import { Loaded } from "../ui/Loaded";
import { Notes } from "../ui/Notes";
import { Table, type TableColumn } from "../ui/Table";
import { Text } from "../ui/Text";

const LIMIT = 200;

function hitAddress({ execution_id: run, event_message_id: event }: Hit): string {
  return event ? runAddress(run, "log", { event }) : runAddress(run, "parameters");
}

function columns(q: string): TableColumn<Hit>[] {
  return [
    {
      heading: "Run",
      cell: (hit) => (
        <a class="row-link" href={hitAddress(hit)}>
          #{hit.execution_id}
        </a>
      ),
    },
    { heading: "Package", cell: (hit) => <span class="name">{hit.package_name}</span> },
    { heading: "Time", cell: (hit) => dateTime(hit.message_time) },
    { heading: "Kind", cell: (hit) => (hit.parameter_name ? "Parameter" : <EventKind of={hit} />) },
    {
      heading: "Text",
      look: "wide",
      cell: (hit) => (
        <span class="value">
          <Text text={excerpt(hit.message, q)} highlight={q} />
        </span>
      ),
    },
  ];
}

/** A text such as `#58` may be the name of a run, as well as part of a message. */
function NamedRun({ q }: { q: string }): JSX.Element | null {
  const id = Number(/^#?(\d{1,15})$/.exec(q)?.[1]);
  const url = id ? address("/runs", { before: id + 1, limit: 1 }) : null;
  const run = useApi<Runs>(url).data?.runs[0];
  if (run?.execution_id !== id) return null;
  return (
    <p class="toolbar">
      <a href={runAddress(id)}>
        Run #{id} of {run.package_name}
      </a>
      <Badge word={run.status} />
    </p>
  );
}

export function SearchPage(): JSX.Element {
  useTitle("Search");
  const query = useQuery();
  const q = query.text("q");
  const url = q ? address("/search", { q, limit: LIMIT }) : null;
  const answer = useApi<{ more: boolean; hits: Hit[] }>(url);
  return (
    <div class="page">
      <h1>Search</h1>
      <section class="card">
        <header class="toolbar">
          <Field label="Search every run" value={q} onSubmit={(text) => query.set({ q: text })} />
        </header>
        <NamedRun q={q} />
        {q ? (
          <Loaded answer={answer}>
            {({ hits, more }) => (
              <>
                {hits.length > 0 && <Table rows={hits} columns={columns(q)} wraps />}
                {hits.length === 0 && (
                  <Empty icon="search" title="No message or parameter holds that text" />
                )}
                {more && <Notes notes={[`These are the first ${LIMIT}. Try a longer text.`]} />}
              </>
            )}
          </Loaded>
        ) : (
          <Empty icon="search" title="Find a message or a parameter">
            <p>Type part of an error, a file name or a key, in any case, and press Enter.</p>
          </Empty>
        )}
      </section>
    </div>
  );
}
