import type { Figure } from "../api/packages";
import { taskName } from "../lib/format";

const short = (path: string | null): string =>
  path?.replace(/^Paths\[(.*?)(\.Output)?\]$/s, "$1") ?? "";

/** The path, task, variable or line of the log that a figure is about. */
export function subjectOf({ kind, task, path, figure }: Figure): string {
  if (kind === "duration")
    return `Duration of ${task === "\\Package" ? "the run" : taskName(task ?? "")}`;
  if (kind === "variable") return `Variable ${figure}`;
  return kind === "count" ? `In the log: ${figure}` : short(path);
}

/** `label` is the text of the value or shape whose share the figure is. */
export function figureName(figure: string, label: string | null): string {
  if (label) return `share of '${label}'`;
  return figure.replace(/^(group|shape) \w+$/, "share of one particular value");
}

export function titleOf(of: Figure, label: string | null = null): string {
  if (!of.path) return subjectOf(of);
  if (of.kind === "check") return `${short(of.path)}: rows caught by ${of.figure}`;
  if (of.from) return `${short(of.from)} to ${short(of.path)}: ${of.figure}`;
  return `${short(of.path)}: ${of.column ? `${of.column}, ` : ""}${figureName(of.figure, label)}`;
}
