import type { ChartKind } from "../api/types";

export const CHART_TITLES: Record<ChartKind, string> = {
  histogram: "Histogram",
  scatter: "Scatter plot",
  column: "Column chart",
};

/** With no `x`, the server picks the columns. */
export interface ChartSpec {
  kind: ChartKind;
  x: string;
  y: string;
}

/** In an address, a chart is a query string of its own: `scatter&x=Price&y=Total`. */
export function writeSpec({ kind, x, y }: ChartSpec): string {
  return x ? `${kind}&${new URLSearchParams(y ? { x, y } : { x }).toString()}` : kind;
}

export function readSpec(text: string): ChartSpec[] {
  const parts = new URLSearchParams(text);
  const [kind = ""] = parts.keys();
  if (!Object.hasOwn(CHART_TITLES, kind)) return [];
  return [{ kind: kind as ChartKind, x: parts.get("x") ?? "", y: parts.get("y") ?? "" }];
}
