import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import type { Graph, PathName, Report, TappedPath } from "../api/types";
import { useApi } from "../api/useApi";
import { address, pathParams, samePath } from "../lib/address";
import { useQuery } from "../lib/router";
import { Empty } from "../ui/Empty";
import { Loaded } from "../ui/Loaded";
import { PathView } from "./PathView";

export function PathTab({ run }: { run: Report }): JSX.Element {
  const query = useQuery();
  // The graph has the paths of a run that has yet to start, too.
  const graph = useApi<Graph>(`/runs/${run.execution_id}/graph`, { refresh: "slowly" });
  // It lists a path once for each component that the path leads to.
  const paths = (graph.data?.paths ?? []).filter(
    (path, i, all) => all.findIndex((other) => samePath(other, path)) === i,
  );
  // Chosen once, so that a tap which someone else adds does not take the page away.
  const likeliest = useRef<PathName>();
  likeliest.current ??= paths.find((path) => path.tapped) ?? paths[0];

  const named = query.text("path")
    ? { path: query.text("path"), task: query.text("task") }
    : likeliest.current && pathParams(likeliest.current);
  const url = named ? address(`/runs/${run.execution_id}/path`, named) : null;
  const answer = useApi<TappedPath>(url, { refresh: "changes" });
  if (!named)
    return (
      <Loaded answer={graph}>
        {() => (
          <Empty icon="tap" title="This run has no paths">
            <p>Rows appear here once they pass a probe, a data flow or a tap in the job's code.</p>
          </Empty>
        )}
      </Loaded>
    );
  return (
    <Loaded answer={answer}>
      {(path) => <PathView key={url} run={run} path={path} paths={graph.data ? paths : [path]} />}
    </Loaded>
  );
}
