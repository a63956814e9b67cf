import type { JSX } from "preact";
import type { Health } from "../api/packages";
import type { Package, Packages } from "../api/types";
import { useApi } from "../api/useApi";
import { packageAddress } from "../lib/address";
import { count, counted } from "../lib/format";
import { useTitle } from "../lib/router";
import { LiveRuns } from "../runs/LiveRuns";
import { NoRuns } from "../runs/NoRuns";
import { Card } from "../ui/Card";
import { Loaded } from "../ui/Loaded";
import { HealthRow } from "./HealthRow";

/** The store ignores the case of a package's name. */
const keyOf = (each: Health | Package): string => each.package_name.toLowerCase();

export function HealthPage(): JSX.Element {
  // A package can become late with nothing stored, so this follows the clock.
  const answer = useApi<{ packages: Health[] }>("/health", { refresh: "clock" });
  const recent = useApi<Packages>("/packages?limit=20", { refresh: "slowly" }).data?.packages ?? [];
  const histories = new Map(recent.map((each) => [keyOf(each), each.history]));
  const all = answer.data?.packages ?? [];
  const troubled = all.filter(({ state }) => state !== "ok");
  const known = new Set(all.map(keyOf));
  const others = recent.filter((each) => !known.has(keyOf(each)));
  useTitle(troubled.length ? `${count(troubled.length)} in trouble` : "Health");

  const headline = troubled.length
    ? `${count(troubled.length)} of ${counted(all.length, "package")} ${troubled.length > 1 ? "are" : "is"} in trouble`
    : "Everything is all right";
  const list = (title: string, packages: Health[]): JSX.Element | false =>
    packages.length > 0 && (
      <Card title={title}>
        <ul>
          {packages.map((each) => (
            <HealthRow key={keyOf(each)} health={each} runs={histories.get(keyOf(each)) ?? []} />
          ))}
        </ul>
      </Card>
    );
  return (
    <div class="page">
      <Loaded answer={answer}>
        {() => (
          <>
            <h1>{all.length ? headline : "Health"}</h1>
            {list("In trouble", troubled)}
            <LiveRuns />
            {list(
              "All right",
              all.filter(({ state }) => state === "ok"),
            )}
            {others.length > 0 && (
              <Card title="With no run that started here">
                <p class="toolbar">
                  {others.map(({ package_name: name }) => (
                    <a class="chip" href={packageAddress(name)}>
                      {name}
                    </a>
                  ))}
                </p>
              </Card>
            )}
            {all.length + others.length === 0 && (
              <section class="card">
                <NoRuns />
              </section>
            )}
          </>
        )}
      </Loaded>
    </div>
  );
}
