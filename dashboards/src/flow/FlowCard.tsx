import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Graph, Report, TraceStep } from "../api/types";
import { useApi } from "../api/useApi";
import { taskName } from "../lib/format";
import { useQuery } from "../lib/router";
import { Button } from "../ui/Button";
import { Card } from "../ui/Card";
import { Empty } from "../ui/Empty";
import { Loaded } from "../ui/Loaded";
import { Select, type Choice } from "../ui/Select";
import { FlowGraph } from "./FlowGraph";
import { LABEL_CHOICES } from "./labels";

const ZOOM_STEP = 1.25;

function within({ components, paths, pipes }: Graph, task: string): Graph {
  const inside = paths.filter((path) => path.package_path === task);
  const ids = new Set(inside.flatMap(({ from, to }) => [from, to]));
  for (const { id, package_path } of components) if (package_path === task) ids.add(id);
  return {
    components: components.filter(({ id }) => ids.has(id)),
    paths: inside,
    pipes: pipes.filter(({ from }) => ids.has(from)),
  };
}

/** With `steps`, each path says what became of a traced record there. */
export function FlowCard({ run, steps }: { run: Report; steps?: TraceStep[] }): JSX.Element {
  const query = useQuery();
  const [zoom, setZoom] = useState(0);
  const answer = useApi<Graph>(`/runs/${run.execution_id}/graph`, { refresh: "changes" });
  const tasks = [...new Set(answer.data?.paths.map((path) => path.package_path))];
  const task = query.text("flow");
  const tools = tasks.length > 0 && (
    <>
      {tasks.length > 1 && (
        <Select
          label="Task"
          value={task}
          choices={[["", "All"], ...tasks.map((each): Choice => [each, taskName(each)])]}
          onChange={(flow) => query.set({ flow })}
        />
      )}
      <Select
        label="Path labels"
        value={query.text("labels")}
        choices={LABEL_CHOICES}
        onChange={(labels) => query.set({ labels })}
      />
      <Button
        icon="minus"
        label="Zoom out"
        disabled={zoom < -6}
        onClick={() => setZoom(zoom - 1)}
      />
      <Button icon="plus" label="Zoom in" disabled={zoom > 3} onClick={() => setZoom(zoom + 1)} />
    </>
  );
  return (
    <Card title="Data flow" tools={tools}>
      <Loaded answer={answer}>
        {(graph) =>
          graph.paths.length ? (
            <FlowGraph
              run={run.execution_id}
              graph={tasks.includes(task) ? within(graph, task) : graph}
              labelChoice={query.text("labels")}
              zoom={ZOOM_STEP ** zoom}
              steps={steps}
              findings={steps ? [] : run.unusual}
            />
          ) : (
            <Empty
              icon="tap"
              title="No rows have passed a path"
              command="tapline exec -c './extract | tapline probe raw | ./load'"
            >
              <p>Put a probe in a pipeline, and its rows are counted and can be tapped.</p>
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}
