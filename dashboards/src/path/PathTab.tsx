import type { JSX } from "preact";
import type { Report, TappedPath } from "../api/types";
import { useApi } from "../api/useApi";
import { address, pathParams, samePath } from "../lib/address";
import { useQuery } from "../lib/router";
import { Empty } from "../ui/Empty";
import { Loaded } from "../ui/Loaded";
import { PathView } from "./PathView";

export function PathTab({ run }: { run: Report }): JSX.Element {
  const query = useQuery();
  const likeliest =
    run.paths.find((path) => run.taps.some((tap) => samePath(tap, path))) ?? run.paths[0];
  const named = query.text("path")
    ? { path: query.text("path"), task: query.text("task") }
    : likeliest && pathParams(likeliest);
  const url = named ? address(`/runs/${run.execution_id}/path`, named) : null;
  const answer = useApi<TappedPath>(url, { refresh: "changes" });
  if (!named)
    return (
      <Empty icon="tap" title="This run has no paths">
        <p>Rows appear here once they pass a probe, a data flow or a tap in the job's code.</p>
      </Empty>
    );
  return <Loaded answer={answer}>{(path) => <PathView key={url} run={run} path={path} />}</Loaded>;
}
