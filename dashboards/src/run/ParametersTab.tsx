import type { JSX } from "preact";
import type { NamedValue, Report } from "../api/types";
import { dateTime, sentence } from "../lib/format";
import { Card } from "../ui/Card";
import { Empty } from "../ui/Empty";
import { Facts } from "../ui/Facts";
import { Table, type TableColumn } from "../ui/Table";
import { Value } from "../ui/Value";
import { Setting } from "./Setting";

const COLUMNS: TableColumn<NamedValue>[] = [
  { heading: "Name", cell: ({ name }) => <span class="name">{name}</span> },
  { heading: "Value", look: "wide", cell: (each) => <Setting {...each} /> },
  { heading: "Task", cell: ({ execution_path }) => <small>{execution_path}</small> },
];

export function ParametersTab({ run }: { run: Report }): JSX.Element {
  return (
    <>
      <Card title="Parameters">
        {run.parameters.length ? (
          <Table rows={run.parameters} columns={COLUMNS} wraps />
        ) : (
          <Empty title="This run has no parameters" />
        )}
      </Card>
      {run.variables.length > 0 && (
        <Card title="Variables">
          <Table rows={run.variables} columns={COLUMNS} wraps />
        </Card>
      )}
      <Card title="About the run">
        <Facts
          look="down"
          facts={[
            ["UUID", <Value value={run.execution_uuid} />],
            ["Ended", run.end_time && dateTime(run.end_time)],
            ["Machine", run.machine_name],
            ["User", run.executed_as_name],
            ["Process", run.process_id],
            ["Logging", run.logging_level],
            ...run.details.map((each): [string, JSX.Element] => [
              sentence(each.name.replace("cpu", "CPU")),
              <Setting {...each} />,
            ]),
          ]}
        />
      </Card>
    </>
  );
}
