import type { JSX } from "preact";
import { post } from "../api/client";
import { readOnly } from "../api/connection";
import type { Run } from "../api/types";
import { useStore } from "../lib/store";
import { attempt } from "../lib/toast";
import { Button } from "../ui/Button";

/** A run that did not succeed teaches nothing, whatever its mark, and so is offered none. */
export function Marking({ run }: { run: Run }): JSX.Element | null {
  if (useStore(readOnly) || run.status !== "succeeded") return null;
  const button = (mark: string, text: string, title?: string): JSX.Element | false =>
    mark !== (run.mark ?? "none") && (
      <Button
        title={title}
        onClick={() => attempt(() => post(`/runs/${run.execution_id}/mark/${mark}`))}
      >
        {text}
      </Button>
    );
  return (
    <span class="toolbar bare">
      {run.trouble &&
        button("good", "Mark good", "It teaches what is usual, and is no longer in trouble")}
      {button("bad", "Mark bad", "No later run is compared with it")}
      {button("none", "Remove the mark")}
    </span>
  );
}
