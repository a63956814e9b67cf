import type { JSX } from "preact";
import type { Viewing } from "../api/types";
import { count, sentence } from "../lib/format";
import { attempt } from "../lib/toast";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Field } from "../ui/Field";
import type { Viewer } from "./useViewer";

function describe(state: Viewing, { pausing, edited }: Viewer): string {
  const { hold, error, breakpoint_error, rows_dropped, rows_expired } = state;
  const where = hold?.at_breakpoint ? "At the breakpoint, on row" : "After row";
  const parts = [
    error,
    pausing && "Will hold after the next batch",
    hold && `${where} ${count(hold.position + 1)}`,
    edited && "The new breakpoint applies from the next batch",
    breakpoint_error && sentence(breakpoint_error),
    rows_dropped && `${count(rows_dropped)} dropped`,
    rows_expired && `${count(rows_expired)} made room for newer ones`,
  ];
  return parts.filter(Boolean).join(" · ");
}

export function ViewerBar({ viewer }: { viewer: Viewer }): JSX.Element {
  const { state, attached, condition, attach, steer } = viewer;
  const held = state?.state === "held";

  function breakWhen(wanted: string): void {
    if (wanted !== condition) attempt(() => viewer.breakWhen(wanted));
  }
  function pauseOrContinue(): Promise<void> {
    return attached ? steer(held ? "continue" : "pause") : attach(true);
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
        onClick={() => attempt(() => (attached ? steer("detach") : attach(false)))}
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
          {state ? describe(state, viewer) : "A viewer can hold the job while you look."}
        </small>
      </span>
    </section>
  );
}
