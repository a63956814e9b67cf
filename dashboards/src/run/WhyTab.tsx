import type { JSX } from "preact";
import type { Report, Why } from "../api/types";
import { useApi } from "../api/useApi";
import { ParameterChanges } from "../compare/ParameterChanges";
import { runAddress } from "../lib/address";
import { isActive, timeOfDay } from "../lib/format";
import { EventKind } from "../log/EventKind";
import { Card } from "../ui/Card";
import { Loaded } from "../ui/Loaded";
import { Notes } from "../ui/Notes";
import { Table } from "../ui/Table";
import { Text } from "../ui/Text";
import { LastRows, Likely } from "./LastRows";
import { Unusual } from "./Unusual";
import { Verdict } from "./Verdict";

export function WhyTab({ run }: { run: Report }): JSX.Element {
  const id = run.execution_id;
  const refresh = isActive(run.status) ? "slowly" : "never";
  const answer = useApi<Why>(`/runs/${id}/why`, { refresh });
  return (
    <Loaded answer={answer}>
      {(why) => (
        <>
          <Verdict run={run} why={why} />
          {why.likely_row && <Likely likely={why.likely_row} />}
          <Notes notes={why.notes} />
          {run.unusual.length > 0 && <Unusual run={run} why={why} />}
          {why.paths.map((path) => path.last_rows.length > 0 && <LastRows run={id} path={path} />)}
          {why.parameters.length > 0 && (
            <Card title={`Parameters that differ from #${why.baseline_execution_id}`}>
              <ParameterChanges changes={why.parameters} />
            </Card>
          )}
          {why.messages.length > 0 && (
            <Card title="What led up to it">
              <Table
                rows={why.messages}
                columns={[
                  { heading: "Time", cell: (event) => timeOfDay(event.message_time) },
                  { heading: "Kind", cell: (event) => <EventKind of={event} /> },
                  {
                    heading: "Message",
                    look: "wide",
                    cell: ({ message, event_message_id: event }) => (
                      <a class="row-link value" href={runAddress(id, "log", { event })}>
                        <Text text={message} multiline />
                      </a>
                    ),
                  },
                ]}
              />
            </Card>
          )}
          {why.commands.length > 0 && (
            <Card title="To try in a terminal">
              <Table
                rows={why.commands}
                columns={[
                  { heading: "Command", look: "wide", cell: (each) => <code>{each.command}</code> },
                  { heading: "What for", cell: (each) => each.purpose },
                ]}
              />
            </Card>
          )}
        </>
      )}
    </Loaded>
  );
}
