import type { JSX } from "preact";
import type { Package, Packages } from "../api/types";
import { useApi } from "../api/useApi";
import { address, packageAddress } from "../lib/address";
import { count, dateTime } from "../lib/format";
import { useQuery, useTitle } from "../lib/router";
import { Badge } from "../ui/Badge";
import { Loaded } from "../ui/Loaded";
import { Notes } from "../ui/Notes";
import { Table, type TableColumn } from "../ui/Table";
import { History } from "./History";
import { NoRuns } from "./NoRuns";
import { PackageView } from "./PackageView";

const COLUMNS: TableColumn<Package>[] = [
  {
    heading: "Package",
    look: "wide",
    cell: ({ package_name }) => (
      <a class="row-link" href={packageAddress(package_name)}>
        {package_name}
      </a>
    ),
  },
  { heading: "Last run", cell: ({ history: [last] }) => last && <Badge word={last.status} /> },
  { heading: "Started", cell: ({ history: [last] }) => dateTime(last?.start_time ?? null) },
  { heading: "Runs", look: "number", cell: ({ runs }) => count(runs) },
  {
    heading: "Durations",
    look: "number",
    cell: ({ history }) => <History runs={history} of="duration" />,
  },
  { heading: "Rows", look: "number", cell: ({ history }) => <History runs={history} of="rows" /> },
];

export function PackagesPage(): JSX.Element {
  const name = useQuery().text("name");
  useTitle(name || "Packages");
  const url = address("/packages", { package: name, limit: name ? 40 : 20 });
  const answer = useApi<Packages>(url, { refresh: "changes" });
  return (
    <div class="page">
      <h1>{name || "Packages"}</h1>
      <Loaded answer={answer}>
        {({ packages, more }) =>
          name ? (
            <PackageView name={name} history={packages[0]?.history ?? []} />
          ) : (
            <section class="card">
              {packages.length ? <Table rows={packages} columns={COLUMNS} /> : <NoRuns />}
              {more && <Notes notes={["There are more packages. Search the runs for the rest."]} />}
            </section>
          )
        }
      </Loaded>
    </div>
  );
}
