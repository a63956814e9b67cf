import type { JSX } from "preact";
import type { Report } from "../api/types";

import { useQuery } from "../lib/router";
import { findPath, PathSelect } from "../path/PathSelect";
import { useTappedPaths } from "../path/useTappedPaths";
import { Empty } from "../ui/Empty";
import { Loaded } from "../ui/Loaded";
import { KeyField } from "./KeyField";
import { Pairs } from "./Pairs";
import { ReadingsField } from "./ReadingsField";

export function SideBySideTab({ run }: { run: Report }): JSX.Element {
  const query = useQuery();
  const answer = useTappedPaths(run);
  const tapped = answer.data ?? [];
  const from = findPath(tapped, query.text("from"), query.text("from_task")) ?? tapped[0];
  const to = findPath(tapped, query.text("to"), query.text("task")) ?? tapped[1];
  if (!from || !to)
    return (
      <Loaded answer={answer}>
        {() => (
          <Empty icon="change" title="This needs taps on two paths">
            <p>
              With a tap before a step and one after it, this shows what the step did to each cell.{" "}
              <code>--tap '*'</code> taps every path of a run.
            </p>
          </Empty>
        )}
      </Loaded>
    );
  return (
    <section class="card fill" aria-label="Side by side">
      <header class="toolbar">
        <PathSelect
          label="Before"
          paths={tapped}
          value={from}
          onChange={(path) =>
            query.set({
              from: path.dataflow_path_id_string,
              from_task: path.package_path,
              row: null,
            })
          }
        />
        <PathSelect
          label="After"
          paths={tapped}
          value={to}
          onChange={(path) =>
            query.set({ to: path.dataflow_path_id_string, task: path.package_path, row: null })
          }
        />
        <KeyField example={from.columns?.[0]} />
        <ReadingsField />
      </header>
      <Pairs run={run} from={from} to={to} />
    </section>
  );
}
