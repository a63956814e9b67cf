import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Graph, TraceStep, UnusualFinding } from "../api/types";
import { samePath } from "../lib/address";
import { FlowEdge } from "./FlowEdge";
import { FlowNode } from "./FlowNode";
import { labelsOf } from "./labels";
import { layOut, planOf, type Plan } from "./layout";

/** A graph shrinks this far to fit its card, and past that it scrolls. */
const SMALLEST_FIT = 0.65;

interface Props {
  run: number;
  graph: Graph;
  labelChoice: string;
  zoom: number;
  steps?: TraceStep[];
  /** The earliest cause first. */
  findings: UnusualFinding[];
}

export function FlowGraph({ run, graph, labelChoice, zoom, steps, findings }: Props): JSX.Element {
  const first = findings.find(({ path }) => path);
  const labels = labelsOf(graph, labelChoice);
  const plan = JSON.stringify(planOf(graph, labels));
  const { width, height, nodes, edges } = useMemo(() => layOut(JSON.parse(plan) as Plan), [plan]);
  const fitted = `clamp(${width * SMALLEST_FIT}px, 100%, ${width}px)`;
  return (
    <div class="flow">
      <svg viewBox={`0 0 ${width} ${height}`} style={{ width: `calc(${zoom} * ${fitted})` }}>
        <marker
          id="arrow"
          viewBox="0 0 8 8"
          refX={7}
          refY={4}
          markerWidth={5}
          markerHeight={5}
          orient="auto"
        >
          <path d="M0 0L8 4L0 8z" />
        </marker>
        {graph.paths.map((path, i) => {
          const place = edges[i];
          const source = graph.components.find(({ id }) => id === path.from);
          return (
            place && (
              <FlowEdge
                run={run}
                path={path}
                place={place}
                label={labels[i]}
                moving={source?.state === "running" && Boolean(path.rows_sent)}
                atFault={
                  first?.path === path.dataflow_path_id_string &&
                  first.package_path === path.package_path
                }
                verdict={steps?.find((step) => samePath(step, path))?.verdict}
              />
            )
          );
        })}
        {edges.slice(graph.paths.length).map(({ line }) => (
          <path class="flow-line" d={line} marker-end="url(#arrow)" />
        ))}
        {graph.components.map((component, i) => {
          const place = nodes[i];
          return place && <FlowNode component={component} place={place} />;
        })}
      </svg>
    </div>
  );
}
