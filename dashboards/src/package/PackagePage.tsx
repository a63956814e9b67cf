import type { JSX } from "preact";
import type { Health } from "../api/packages";
import type { Packages } from "../api/types";
import { useApi } from "../api/useApi";
import { address } from "../lib/address";
import { useQuery, useTitle } from "../lib/router";
import { RunList } from "../runs/RunList";
import { Card } from "../ui/Card";
import { HealthPage } from "./HealthPage";
import { HealthRow } from "./HealthRow";
import { History } from "./History";
import { StandingCards } from "./StandingCards";

function Package({ name }: { name: string }): JSX.Element {
  useTitle(name);
  const params = { package: name };
  const health = useApi<{ packages: Health[] }>(address("/health", params), { refresh: "clock" })
    .data?.packages[0];
  const recent = useApi<Packages>(address("/packages", { ...params, limit: 20 }), {
    refresh: "slowly",
  }).data?.packages[0];
  return (
    <div class="page">
      <h1>{name}</h1>
      {health && (
        <ul class="card">
          <HealthRow health={health} runs={recent?.history ?? []} />
        </ul>
      )}
      <History name={name} />
      <StandingCards
        name={name}
        run={recent?.history[0]?.execution_id}
        suggestion={health?.suggestion}
      />
      <Card title="Runs">
        <RunList filters={params} />
      </Card>
    </div>
  );
}

export function PackagePage(): JSX.Element {
  const name = useQuery().text("name");
  return name ? <Package key={name} name={name} /> : <HealthPage />;
}
