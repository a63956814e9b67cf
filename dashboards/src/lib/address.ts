import type { PathName } from "../api/types";

type Param = string | number | boolean | null | undefined;
export type Params = Record<string, Param | readonly Param[]>;

/** The path that a reverse proxy has the pages under, such as `/tapline`. The script is in it. */
export const BASE =
  document
    .querySelector("script")
    ?.getAttribute("src")
    ?.replace(/\/app\.js$/, "") ?? "";

/** Replaces the named parameters. True is 1, and what is false, empty or missing is left out. */
export function address(path: string, params: Params = {}, from?: URLSearchParams): string {
  const query = new URLSearchParams(from);
  for (const [name, values] of Object.entries(params)) {
    query.delete(name);
    for (const value of [values].flat())
      if (value || value === 0) query.append(name, value === true ? "1" : String(value));
  }
  const text = query.toString();
  return text ? `${path}?${text}` : path;
}

export function pageAddress(path: string, params?: Params): string {
  return address(BASE + path, params);
}

export function runAddress(run: number, tab?: string, params?: Params): string {
  return pageAddress(tab ? `/runs/${run}/${tab}` : `/runs/${run}`, params);
}

export function packageAddress(name: string): string {
  return pageAddress("/packages", { name });
}

export function pathParams(path: PathName): { path: string; task: string } {
  return { path: path.dataflow_path_id_string, task: path.package_path };
}

export function pathAddress(run: number, path: PathName, params?: Params): string {
  return runAddress(run, "path", { ...pathParams(path), ...params });
}

export function samePath(a: PathName, b: PathName): boolean {
  return (
    a.dataflow_path_id_string === b.dataflow_path_id_string && a.package_path === b.package_path
  );
}
