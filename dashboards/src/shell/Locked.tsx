import type { JSX } from "preact";
import { useTitle } from "../lib/router";
import { Empty } from "../ui/Empty";

export function Locked(): JSX.Element {
  useTitle("Locked");
  return (
    <Empty icon="lock" title="This dashboard needs its token">
      <p>
        Open the address that <code>tapline dashboard</code> printed, in any tab, and this page will
        carry on. If a colleague runs it, ask for the read-only address.
      </p>
    </Empty>
  );
}
