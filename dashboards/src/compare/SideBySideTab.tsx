import type { JSX } from "preact";
import type { Report } from "../api/types";
import { samePath } from "../lib/address";
import { useQuery } from "../lib/router";
import { findPath, PathSelect } from "../path/PathSelect";
import { Empty } from "../ui/Empty";
import { KeyField } from "./KeyField";
import { Pairs } from "./Pairs";

export function SideBySideTab({ run }: { run: Report }): JSX.Element {
  const query = useQuery();
  const tapped = run.paths.filter((path) => run.taps.some((tap) => samePath(tap, path)));
  const from = findPath(tapped, query.text("from"), query.text("from_task")) ?? tapped[0];
  const to = findPath(tapped, query.text("to"), query.text("task")) ?? tapped[1];
  if (!from || !to)
    return (
      <Empty icon="change" title="This needs taps on two paths">
        <p>
          With a tap before a step and one after it, this shows what the step did to each cell.{" "}
          <code>--tap '*'</code> taps every path of a run.
        </p>
      </Empty>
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
      </header>
      <Pairs run={run.execution_id} from={from} to={to} />
    </section>
  );
}
