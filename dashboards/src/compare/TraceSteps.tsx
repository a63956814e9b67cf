import type { JSX } from "preact";
import type { Trace, TraceCell, TraceStep } from "../api/types";
import { pathAddress } from "../lib/address";
import { Badge } from "../ui/Badge";
import { Difference } from "../ui/Difference";
import { Table } from "../ui/Table";
import { Value } from "../ui/Value";

function chip({ column, change, previous_value, value, difference }: TraceCell): JSX.Element {
  const sign = change === "added" ? "+ " : change === "removed" ? "− " : "";
  const both = change === "changed" || change === "respelled";
  return (
    <span class={`chip ${change ? "busy" : ""}`}>
      <small>{sign + column}</small>
      {(both || change === "removed") && <Value value={previous_value} />}
      {both && "→"}
      {change !== "removed" && <Value value={value} />}
      <Difference how={difference} />
    </span>
  );
}

/** A line for each row: all of it where it is first seen, and after that what changed. */
function rowsAt({ step }: TraceStep, { cells }: Trace): JSX.Element[] {
  const news = cells.filter((cell) => cell.step === step && cell.change !== "same");
  return [...new Set(news.map((cell) => cell.position))].map((position) => (
    <div>{news.filter((cell) => cell.position === position).map(chip)}</div>
  ));
}

export function TraceSteps({ run, trace }: { run: number; trace: Trace }): JSX.Element {
  return (
    <Table
      wraps
      rows={trace.steps}
      columns={[
        { heading: "Path", cell: (step) => <a href={pathAddress(run, step)}>{step.path}</a> },
        { heading: "Verdict", cell: (step) => <Badge word={step.verdict} plain /> },
        { heading: "Detail", cell: (step) => step.message },
        { heading: "Cells", look: "wide", cell: (step) => rowsAt(step, trace) },
      ]}
    />
  );
}
