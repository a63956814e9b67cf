import type { Graph } from "../api/types";
import { samePath } from "../lib/address";
import { pathName, shortened } from "../lib/format";
import type { Choice } from "../ui/Select";

export const LABEL_CHOICES: Choice[] = [
  ["", "As needed"],
  ["source", "Source name"],
  ["path", "Path name"],
  ["never", "Never"],
];

/** One for each path. A label is needed where a component has more than one output. */
export function labelsOf({ paths }: Graph, choice: string): string[] {
  return paths.map((path) => {
    const needed =
      !choice && paths.some((other) => other.from === path.from && !samePath(other, path));
    if (choice === "path") return shortened(pathName(path), 48);
    return needed || choice === "source" ? shortened(path.output ?? path.label, 48) : "";
  });
}
