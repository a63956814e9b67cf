import type { JSX } from "preact";
import type { Health } from "../api/packages";
import type { PastRun } from "../api/types";
import { packageAddress, runAddress } from "../lib/address";
import { dateTime, sentence } from "../lib/format";
import { Badge } from "../ui/Badge";
import { Facts } from "../ui/Facts";
import { Text } from "../ui/Text";
import { RecentRuns } from "./RecentRuns";

export function HealthRow({ health, runs }: { health: Health; runs: PastRun[] }): JSX.Element {
  const { package_name: name, execution_id: run, next_due_time: due, cause } = health;
  // The server's words for a missed run have times in its own zone.
  const missed = health.state === "missed";
  const reason = missed ? "No run began when one was due" : sentence(health.reason);
  return (
    <li class="health">
      <Badge word={health.state} />
      <div>
        <h3>
          <a href={packageAddress(name)}>{name}</a>
        </h3>
        {run && !missed ? <a href={runAddress(run)}>{reason}</a> : reason}
        {cause && [": ", <Text text={cause} />]}
      </div>
      <Facts
        look="down"
        facts={[
          ["Last ran", health.last_start_time ? dateTime(health.last_start_time) : "Never"],
          [missed ? "Was due" : "Next due", due ? dateTime(due) : "Not set"],
        ]}
      />
      <RecentRuns runs={runs} />
    </li>
  );
}
