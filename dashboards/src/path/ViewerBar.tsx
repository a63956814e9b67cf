import type { JSX } from "preact";
import type { Viewing } from "../api/types";
import { count } from "../lib/format";
import { attempt } from "../lib/toast";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Field } from "../ui/Field";
import type { Viewer } from "./useViewer";

function describe({ hold, error, rows_dropped, rows_expired }: Viewing, pausing: boolean): string {
  const where = hold?.at_breakpoint ? "At the breakpoint, on row" : "After row";
  const parts = [
    error,
    pausing && "Will hold after the next batch",
    hold && `${where} ${count(hold.position + 1)}`,
    rows_dropped && `${count(rows_dropped)} dropped`,
    rows_expired && `${count(rows_expired)} made room for newer ones`,
  ];
  return parts.filter(Boolean).join(" · ");
}

export function ViewerBar({ viewer }: { viewer: Viewer }): JSX.Element {
  const { state, attached, pausing, condition, attach, steer } = viewer;
  const held = state?.state === "held";

  function breakWhen(break_when: string): void {
    if (break_when !== condition) attempt(() => attach({ break_when }));
  }
  function pauseOrContinue(): Promise<void> {
    return attached ? steer(held ? "continue" : "pause") : attach({ pause: true });
  }

  return (
    <section class={`card toolbar viewer-bar ${held ? "held" : ""}`} aria-label="Live viewer">
      <Button
        icon={held ? "play" : "pause"}
        primary={held}
        onClick={() => attempt(pauseOrContinue)}
      >
        {held ? "Continue" : "Pause"}
      </Button>
      <Button icon="step" disabled={!held} onClick={() => attempt(() => steer("step"))}>
        Step
      </Button>
      <Button
        icon={attached ? "close" : "tap"}
        onClick={() => attempt(() => (attached ? steer("detach") : attach({})))}
      >
        {attached ? "Detach" : "Watch"}
      </Button>
      <Field
        label="Break when"
        icon="bolt"
        placeholder="Break when, such as Amount < 0"
        value={condition}
        onSubmit={breakWhen}
      />
      <span class="viewer-state" role="status">
        {state && <Badge word={state.state} />}
        <small>
          {state ? describe(state, pausing) : "A viewer can hold the job while you look."}
        </small>
      </span>
    </section>
  );
}
