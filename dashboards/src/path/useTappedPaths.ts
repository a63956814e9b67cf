import type { Graph, Path, Report } from "../api/types";
import { useApi, type Answer } from "../api/useApi";
import { samePath } from "../lib/address";

/** A tap may name its path in part, or be on every path, so the server says which have one. */
export function useTappedPaths(run: Report): Answer<Path[]> {
  const answer = useApi<Graph>(`/runs/${run.execution_id}/graph`, { refresh: "slowly" });
  const tapped = answer.data?.paths.filter((path) => path.tapped);
  const data = tapped?.flatMap((each) => run.paths.find((path) => samePath(path, each)) ?? []);
  return { ...answer, data };
}
