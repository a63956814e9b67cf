import type { JSX } from "preact";
import { whileActive } from "../api/connection";
import type { Report, Trace } from "../api/types";
import { useApi } from "../api/useApi";
import { FlowCard } from "../flow/FlowCard";
import { address } from "../lib/address";
import { names } from "../lib/forms";
import { useQuery } from "../lib/router";
import { Card } from "../ui/Card";
import { Empty } from "../ui/Empty";
import { Field } from "../ui/Field";
import { Loaded } from "../ui/Loaded";
import { Notes } from "../ui/Notes";
import { Select } from "../ui/Select";
import { ReadingsField } from "./ReadingsField";
import { TraceSteps } from "./TraceSteps";

export function TraceTab({ run }: { run: Report }): JSX.Element {
  const query = useQuery();
  const columns = [...new Set(run.paths.flatMap((path) => path.columns ?? []))];
  const column = query.text("column") || columns[0];
  const value = query.text("value");
  const answer = useApi<Trace>(
    value
      ? address(`/runs/${run.execution_id}/trace`, { column, value, as: names(query.text("as")) })
      : null,
    { refresh: whileActive(run) },
  );
  if (column === undefined) return <Empty icon="search" title="This run has no rows to trace" />;
  return (
    <>
      <div class="toolbar bare">
        <Select
          label="Column"
          value={column}
          choices={columns}
          onChange={(column) => query.set({ column })}
        />
        <Field
          label="Value to trace"
          value={value}
          verbatim
          onSubmit={(value) => query.set({ column, value })}
        />
        <ReadingsField />
      </div>
      {value ? (
        <Loaded answer={answer}>
          {(trace) => (
            <>
              {!trace.found && (
                <Notes
                  notes={[{ level: "warning", message: "No row that was kept has this value." }]}
                />
              )}
              <FlowCard run={run} steps={trace.steps} />
              <Card title="Path by path">
                <TraceSteps run={run.execution_id} trace={trace} />
                <Notes notes={trace.notes} />
              </Card>
            </>
          )}
        </Loaded>
      ) : (
        <Empty icon="search" title="Follow one record through the flow">
          <p>Give its key, and see where it was changed, multiplied or dropped.</p>
        </Empty>
      )}
    </>
  );
}
