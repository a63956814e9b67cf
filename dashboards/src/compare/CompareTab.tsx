import type { JSX } from "preact";
import { whileActive } from "../api/connection";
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
  const siblings = useApi<Runs>(address("/runs", { package: run.package_full_name, limit: 100 }), {
    refresh: "slowly",
  });
  const chosen = siblings.data?.runs.filter((each) => String(each.execution_id) === other) ?? [];
  const refresh = whileActive(run, ...chosen);
  const answer = useApi<Diff>(address(`/runs/${run.execution_id}/diff`, { other }), { refresh });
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
          onChange={(other) => query.set({ other, offset: null })}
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
              <KeyedRows run={run} diff={diff} refresh={refresh} />
            </>
          )}
        </Loaded>
      )}
    </>
  );
}
