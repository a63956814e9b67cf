import type { JSX } from "preact";
import { home } from "../api/connection";
import { useStore } from "../lib/store";
import { Empty } from "../ui/Empty";

export function NoRuns(): JSX.Element {
  return (
    <Empty icon="tap" title="No runs yet" command="tapline exec -- ./nightly.sh">
      <p>
        Nothing has been recorded in <code>{useStore(home)}</code>. Record any command, and it will
        appear here as it runs.
      </p>
    </Empty>
  );
}
