import type { JSX } from "preact";
import type { Path, PathName } from "../api/types";
import { samePath } from "../lib/address";
import { pathName, taskName } from "../lib/format";
import { Select, type Choice } from "../ui/Select";

interface Props {
  label: string;
  paths: PathName[];
  value: PathName | undefined;
  onChange: (path: PathName) => void;
}

/** The path that an address names: by its identification string, or by its source. */
export function findPath(paths: Path[], name: string, task: string): Path | undefined {
  return paths.find(
    (path) =>
      [path.dataflow_path_id_string, path.source_component_name].includes(name) &&
      (!task || path.package_path === task),
  );
}

export function PathSelect({ label, paths, value, onChange }: Props): JSX.Element {
  const severalTasks = new Set(paths.map((path) => path.package_path)).size > 1;
  const choices = paths.map((path, i): Choice => [
    String(i),
    severalTasks ? `${taskName(path.package_path)}: ${pathName(path)}` : pathName(path),
  ]);
  return (
    <Select
      label={label}
      value={value ? String(paths.findIndex((path) => samePath(path, value))) : ""}
      choices={choices}
      onChange={(index) => {
        const path = paths[Number(index)];
        if (path) onChange(path);
      }}
    />
  );
}
