import type { JSX } from "preact";
import type { LogEvent, ParameterChange, Report, Why } from "../api/types";
import { useApi } from "../api/useApi";
import { ParameterChanges } from "../compare/ParameterChanges";
import { FlowCard } from "../flow/FlowCard";
import { runAddress } from "../lib/address";
import { isActive, timeOfDay } from "../lib/format";
import { EventKind } from "../log/EventKind";
import { Card } from "../ui/Card";
import { Loaded } from "../ui/Loaded";
import { Notes } from "../ui/Notes";
import { Table, type TableColumn } from "../ui/Table";
import { Text } from "../ui/Text";
import { Findings } from "./Findings";
import { Verdict } from "./Verdict";
import { ExampleRows, LastRows, Likely } from "./WhyRows";

const EVENTS: TableColumn<LogEvent>[] = [
  { heading: "Time", cell: (event) => timeOfDay(event.message_time) },
  { heading: "Kind", cell: (event) => <EventKind of={event} /> },
  {
    heading: "Message",
    look: "wide",
    cell: ({ message, execution_id: run, event_message_id: event }) => (
      <a class="row-link value" href={runAddress(run, "log", { event })}>
        <Text text={message} multiline />
      </a>
    ),
  },
];

const COMMANDS: TableColumn<Why["commands"][number]>[] = [
  { heading: "Command", look: "wide", cell: (each) => <code>{each.command}</code> },
  { heading: "What for", look: "wide", cell: (each) => each.purpose },
];

function listCard<T>(title: string, rows: T[], columns: TableColumn<T>[]): JSX.Element | false {
  return (
    rows.length > 0 && (
      <Card title={title}>
        <Table rows={rows} columns={columns} />
      </Card>
    )
  );
}

function Answer({ run, why }: { run: Report; why: Why }): JSX.Element {
  const id = run.execution_id;
  const changeCard = (what: string, changes: ParameterChange[]): JSX.Element | false =>
    changes.length > 0 && (
      <Card title={`${what} from #${why.baseline_execution_id}`}>
        <ParameterChanges changes={changes} />
      </Card>
    );
  const newLines = why.new_lines.filter(
    (line) => line.event_message_id !== why.error?.event_message_id,
  );
  return (
    <>
      <Verdict run={run} why={why} />
      {why.likely_row && <Likely likely={why.likely_row} />}
      {run.unusual.length > 0 && <Findings run={run} />}
      {why.examples && <ExampleRows run={id} examples={why.examples} />}
      <Notes notes={why.notes} />
      {run.unusual.some(({ path }) => path) && <FlowCard run={run} />}
      {listCard("Lines that good runs never print", newLines, EVENTS)}
      {why.paths.map((path) => (
        <LastRows run={id} path={path} />
      ))}
      {changeCard("Code that differs", why.code)}
      {changeCard("Parameters that differ", why.parameters)}
      {changeCard("What else differs", [...why.variables, ...why.surroundings])}
      {listCard("What led up to it", why.messages, EVENTS)}
      {listCard("To try in a terminal", why.commands, COMMANDS)}
    </>
  );
}

export function WhyTab({ run }: { run: Report }): JSX.Element {
  const url = `/runs/${run.execution_id}/why`;
  // The verdict comes after the run's end, and a mark later still.
  const subject = [url, run.trouble, run.mark, run.unusual.length].join();
  const answer = useApi<Why>(url, { refresh: isActive(run.status) ? "slowly" : "never", subject });
  return <Loaded answer={answer}>{(why) => <Answer run={run} why={why} />}</Loaded>;
}
