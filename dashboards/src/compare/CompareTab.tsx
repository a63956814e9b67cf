import type { JSX } from "preact";
import type { Diff, Report, Runs } from "../api/types";
import { useApi } from "../api/useApi";
import { address } from "../lib/address";
import { dateTime } from "../lib/format";
import { useQuery } from "../lib/router";
import { Empty } from "../ui/Empty";
import { Loaded } from "../ui/Loaded";
import { Select, type Choice } from "../ui/Select";
import { Differences } from "./Differences";
import { KeyedRows } from "./KeyedRows";

export function CompareTab({ run }: { run: Report }): JSX.Element {
  const query = useQuery();
  const other = query.text("other");
  const answer = useApi<Diff>(address(`/runs/${run.execution_id}/diff`, { other }));
  const siblings = useApi<Runs>(address("/runs", { package: run.package_name, limit: 100 }));
  const choices = (siblings.data?.runs ?? [])
    .filter((each) => each.execution_id !== run.execution_id)
    .map(({ execution_id: id, status, start_time }): Choice => [
      String(id),
      `#${id}, ${status}, ${dateTime(start_time)}`,
    ]);
  return (
    <>
      <div class="toolbar bare">
        <Select
          label="Compare with"
          value={other}
          choices={[["", "The last good run"], ...choices]}
          onChange={(other) => query.set({ other })}
        />
      </div>
      {!other && answer.error?.status === 404 ? (
        <Empty icon="change" title="No earlier run of this package succeeded">
          <p>{choices.length ? "Choose another run to compare with." : "This is its only run."}</p>
        </Empty>
      ) : (
        <Loaded answer={answer}>
          {(diff) => (
            <>
              <Differences diff={diff} />
              {diff.paths.some((path) => path.compared_by !== "counts") && (
                <KeyedRows run={run} diff={diff} />
              )}
            </>
          )}
        </Loaded>
      )}
    </>
  );
}
