import { Graph as Dagre, layout } from "@dagrejs/dagre";
import type { EdgeLabel, GraphLabel, NodeLabel, Point } from "@dagrejs/dagre";
import type { Graph } from "../api/types";
import { shortened } from "../lib/format";

export const NODE_HEIGHT = 52;
export const LABEL_HEIGHT = 22;
const END_SIZE = 8;

/** What a layout depends on. Counts and states are not in it, so the graph holds still. */
export interface Plan {
  nodes: { id: number; width: number }[];
  edges: { from: number; to: number | null; width: number }[];
}

export interface Box extends Point {
  width: number;
}

export interface Layout {
  width: number;
  height: number;
  /** By their centres, in the order of the plan. */
  nodes: Box[];
  edges: (Box & { line: string })[];
}

export const nodeName = (name: string): string => shortened(name, 26);

const ruler = document.createElement("canvas").getContext("2d");

/** Of a node's name. Capitals and other scripts are far wider than the average letter. */
function widthOf(name: string): number {
  if (!ruler) return 0;
  const { fontSize, fontFamily } = getComputedStyle(document.body);
  ruler.font = `600 ${fontSize} ${fontFamily}`;
  return Math.ceil(ruler.measureText(name).width);
}

export function planOf({ components, paths, pipes }: Graph, labels: string[]): Plan {
  return {
    nodes: components.map(({ id, name }) => ({
      id,
      width: Math.max(116, 54 + widthOf(nodeName(name))),
    })),
    edges: paths
      .map(({ from, to, rows_sent }, i) => ({
        from,
        to,
        width: Math.max((rows_sent ?? 0) < 1e6 ? 72 : 104, 6.2 * (labels[i]?.length ?? 0)),
      }))
      .concat(pipes.map((pipe) => ({ ...pipe, width: 16 }))),
  };
}

/** Level at each point, so that it leaves and meets boxes squarely. */
function curveThrough(points: Point[]): string {
  return points
    .map(({ x, y }, i) => {
      const last = points[i - 1];
      if (!last) return `M${x},${y}`;
      const middle = (last.x + x) / 2;
      return `C${middle},${last.y} ${middle},${y} ${x},${y}`;
    })
    .join("");
}

/** A line runs level for the width of its label, and so never crosses the words. */
function levelUnder(label: Box, point: Point): Point[] {
  const reach = label.width / 2 - 8;
  return point.x === label.x
    ? [-reach, reach].map((step) => ({ x: point.x + step, y: point.y }))
    : [point];
}

export function layOut(plan: Plan): Layout {
  const graph = new Dagre<GraphLabel, NodeLabel, EdgeLabel>({ multigraph: true });
  graph.setGraph({ rankdir: "LR", ranksep: 36, nodesep: 36, marginx: 24, marginy: 40 });
  for (const { id, width } of plan.nodes) graph.setNode(`${id}`, { width, height: NODE_HEIGHT });
  const edges = plan.edges.map(({ from, to, width }, i) => {
    const edge = { v: `${from}`, w: to === null ? `end ${i}` : `${to}`, name: `${i}` };
    if (to === null) graph.setNode(edge.w, { width: END_SIZE, height: END_SIZE });
    graph.setEdge(edge, { width, height: 2 * LABEL_HEIGHT, labelpos: "c" });
    return edge;
  });
  layout(graph);

  const box = ({ x = 0, y = 0, width = 0 }: Partial<Box>): Box => ({ x, y, width });
  return {
    width: graph.graph().width ?? 0,
    height: graph.graph().height ?? 0,
    nodes: plan.nodes.map(({ id }) => box(graph.node(`${id}`))),
    edges: edges.map((edge) => {
      const [from, to, label] = [
        box(graph.node(edge.v)),
        box(graph.node(edge.w)),
        graph.edge(edge),
      ];
      const points = [
        { x: from.x + from.width / 2, y: from.y },
        ...(label.points ?? []).slice(1, -1).flatMap((point) => levelUnder(box(label), point)),
        { x: to.x - to.width / 2 - 2, y: to.y },
      ];
      return { ...box(label), line: curveThrough(points) };
    }),
  };
}
