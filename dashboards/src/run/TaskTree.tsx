import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Report, Task } from "../api/types";
import { runAddress } from "../lib/address";
import { count, duration, exit } from "../lib/format";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Empty } from "../ui/Empty";
import { Table, type TableColumn } from "../ui/Table";

const INDENT = 18;

/** Tasks come depth first, so those inside one are the deeper ones that follow it. */
function outside(tasks: Task[], folded: number[]): Task[] {
  let hiddenBelow = Infinity;
  return tasks.filter(({ depth, statistics_id }) => {
    if (depth > hiddenBelow) return false;
    hiddenBelow = folded.includes(statistics_id) ? depth : Infinity;
    return true;
  });
}

interface Props {
  run: Report;
  tasks?: Task[];
  /** The tasks are in some order other than the tree's. */
  flat?: boolean;
  last?: TableColumn<Task>;
}

export function TaskTree({ run, tasks = run.tasks, flat, last }: Props): JSX.Element {
  const [folded, setFolded] = useState<number[]>([]);
  if (tasks.length === 0) return <Empty icon="clock" title="No task has started" />;
  const parents = new Set(tasks.filter((task, i) => (tasks[i + 1]?.depth ?? 0) > task.depth));

  function name(task: Task): JSX.Element {
    const id = task.statistics_id;
    const open = !folded.includes(id);
    const log = runAddress(run.execution_id, "log", { task: task.depth > 0 && task.package_path });
    return (
      <div class="branch" style={{ paddingLeft: flat ? 0 : task.depth * INDENT }}>
        {!flat && parents.has(task) && (
          <Button
            icon={open ? "down" : "right"}
            label={`Tasks in ${task.executable_name}`}
            aria-expanded={open}
            onClick={() => setFolded(open ? [...folded, id] : folded.filter((each) => each !== id))}
          />
        )}
        <a class="name" href={log} title={task.executable_name}>
          {task.executable_name}
        </a>
        {task.pass !== null && <small>pass {task.pass}</small>}
        {task.left_out_before > 0 && (
          <a href={runAddress(run.execution_id, "timeline")}>
            after {count(task.left_out_before)} more
          </a>
        )}
        <small class="trouble">{exit(task)}</small>
      </div>
    );
  }

  return (
    <Table
      rows={flat ? tasks : outside(tasks, folded)}
      wraps={Boolean(last)}
      rowKey={(task) => task.statistics_id}
      columns={[
        { heading: "Task", look: last ? undefined : "wide", cell: name },
        { heading: "Status", cell: (task) => <Badge word={task.status} plain /> },
        { heading: "Took", look: "number", cell: (task) => duration(task.execution_duration) },
        ...(last ? [last] : []),
      ]}
    />
  );
}
