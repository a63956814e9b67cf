import type { JSX } from "preact";
import type { Path, Report } from "../api/types";
import { FlowCard } from "../flow/FlowCard";
import { pathAddress } from "../lib/address";
import { count, pathName } from "../lib/format";
import { useTappedPaths } from "../path/useTappedPaths";
import { Card } from "../ui/Card";
import { Notes } from "../ui/Notes";
import { Table } from "../ui/Table";
import { TaskTree } from "./TaskTree";

function kept(path: Path, tapped: Path[] = []): string {
  if (tapped.includes(path)) return "Tapped";
  return path.last_rows ? `The last ${path.last_rows}` : "–";
}

export function FlowTab({ run }: { run: Report }): JSX.Element {
  const tapped = useTappedPaths(run).data;
  const link = (path: Path): JSX.Element => (
    <a class="row-link" href={pathAddress(run.execution_id, path)} title={path.package_path}>
      {pathName(path)}
    </a>
  );
  return (
    <>
      <Notes notes={run.notes} />
      <FlowCard run={run} />
      <div class="side-by-side">
        <Card title="Progress">
          <TaskTree run={run} />
        </Card>
        {run.paths.length > 0 && (
          <Card title="Paths">
            <Table
              rows={run.paths}
              columns={[
                { heading: "Path", look: "wide", cell: link },
                { heading: "Rows", look: "number", cell: (path) => count(path.rows_sent) },
                { heading: "Kept", cell: (path) => kept(path, tapped) },
              ]}
            />
          </Card>
        )}
      </div>
    </>
  );
}
