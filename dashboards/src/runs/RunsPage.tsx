import type { JSX } from "preact";
import type { Packages } from "../api/types";
import { useApi } from "../api/useApi";
import { useQuery, useTitle } from "../lib/router";
import { Field } from "../ui/Field";
import { Select, type Choice } from "../ui/Select";
import { LiveRuns } from "./LiveRuns";
import { RunList } from "./RunList";

const ANY: Choice = ["", "Any"];
const STATUSES = [ANY, "running", "succeeded", "failed", "crashed", "canceled", "created"];
const TROUBLE: Choice[] = [ANY, ["1", "In trouble"]];
const PERIODS: Choice[] = [
  ["", "Any time"],
  ["1h", "In the last hour"],
  ["today", "Today"],
  ["24h", "In the last 24 hours"],
  ["7d", "In the last 7 days"],
];

export function RunsPage(): JSX.Element {
  useTitle("Runs");
  const query = useQuery();
  const packages = useApi<Packages>("/packages?limit=1", { refresh: "slowly" }).data?.packages;
  const filter = (name: string, label: string, choices: Choice[]): JSX.Element => (
    <Select
      label={label}
      value={query.text(name)}
      choices={choices}
      onChange={(value) => query.set({ [name]: value, before: null })}
    />
  );
  const names = ["q", "package", "status", "trouble", "since"];
  return (
    <div class="page">
      <h1>Runs</h1>
      <LiveRuns />
      <section class="card" aria-label="Runs">
        <header class="toolbar">
          <Field
            label="Search runs"
            placeholder="Search by package, id or parameter"
            value={query.text("q")}
            onSubmit={(q) => query.set({ q, before: null })}
          />
          {filter("package", "Package", [ANY, ...(packages ?? []).map((p) => p.package_name)])}
          {filter("status", "Status", STATUSES)}
          {filter("trouble", "Trouble", TROUBLE)}
          {filter("since", "Started", PERIODS)}
        </header>
        <RunList filters={Object.fromEntries(names.map((name) => [name, query.text(name)]))} />
      </section>
    </div>
  );
}
