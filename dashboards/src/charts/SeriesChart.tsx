// Runs are evenly spaced, whatever their times, so that a backfill does not pile up in one place.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Point, Series } from "../api/packages";
import { runAddress } from "../lib/address";
import { dateTime } from "../lib/format";
import { Empty } from "../ui/Empty";
import { lookOf, outcomeOf } from "../ui/looks";
import { Notes } from "../ui/Notes";

/** Gives a value's distance from the top, in percent. */
function scaleOf({ points }: Series): (value: number) => number {
  const values = points
    .flatMap((point) => [point.value, point.usual_low, point.usual_high])
    .filter((value) => value !== undefined);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  return (value) => (most > least ? (100 * (most - value)) / (most - least) : 50);
}

/** The greatest value, the least and the median, as far as they are clear of each other. */
function levelsOf(series: Series, y: (value: number) => number): [top: number, text: string][] {
  const known = series.points
    .flatMap(({ value, text = "" }): [number, string][] =>
      value === undefined ? [] : [[y(value), text]],
    )
    .sort(([a], [b]) => a - b);
  const levels = [0, known.length - 1, known.length >> 1].flatMap((i) => known.slice(i, i + 1));
  return levels.filter(([top], i) =>
    levels.slice(0, i).every(([other]) => Math.abs(top - other) > 14),
  );
}

/** The first, middle and last runs' days, or their times if the span is short. */
function datesOf(points: Point[]): string[] {
  const places = new Set([
    0,
    points.length % 2 || points.length > 8 ? points.length >> 1 : 0,
    points.length - 1,
  ]);
  const times = [...places].map((i) => dateTime(points[i]?.start_time ?? null));
  const days = times.map((time) => time.slice(0, 10));
  if (new Set(days).size === days.length) return days;
  return times.map((time, i) => time.slice(days[i] === days[i - 1] ? 11 : 0, 16));
}

function describe(point: Point): string {
  const { execution_id: id, start_time, text = "not measured", finding, code_changed } = point;
  const facts = [finding ?? text, point.trouble, code_changed && "the code changed"];
  return `Run ${id}, ${dateTime(start_time)}: ${facts.filter(Boolean).join("; ")}`;
}

export function SeriesChart({ series, small }: { series: Series; small?: boolean }): JSX.Element {
  const [pointedAt, setPointedAt] = useState<Point>();
  const { points } = series;
  if (points.every(({ value }) => value === undefined))
    return <Empty icon="histogram" title="No run in this span has the figure" />;
  const y = scaleOf(series);
  const levels = levelsOf(series, y);
  const line = points.map(({ value }, i) =>
    value === undefined
      ? ""
      : `${points[i - 1]?.value === undefined ? "M" : "L"}${i + 0.5} ${y(value)}`,
  );
  const band = points.map(({ usual_low: low, usual_high: high }, i) => {
    if (low === undefined || high === undefined) return "";
    const [middle, half] = [(y(low) + y(high)) / 2, Math.max((y(low) - y(high)) / 2, 2)];
    return `M${i} ${middle - half}h1v${2 * half}h-1z`;
  });
  return (
    <figure class={`series ${small ? "small" : ""} ${points.length > 90 ? "dense" : ""}`}>
      <div class="series-levels">
        {levels.map(([top, text]) => (
          <span style={{ top: `${top}%` }}>{text}</span>
        ))}
      </div>
      <div class="series-plot" onPointerLeave={() => setPointedAt(undefined)}>
        <svg viewBox={`0 0 ${points.length} 100`} preserveAspectRatio="none" aria-hidden="true">
          <path
            class="series-rule"
            d={levels.map(([top]) => `M0 ${top}H${points.length}`).join("")}
          />
          <path class="series-band" d={band.join("")} />
          <path class="series-line" d={line.join("")} />
        </svg>
        {points.map((point) => (
          <a
            key={point.execution_id}
            class={`${point.trouble ? lookOf(outcomeOf(point))[0] : "note"} ${point.finding ? "found" : ""} ${point.code_changed ? "code-changed" : ""}`}
            href={runAddress(point.execution_id)}
            aria-label={describe(point)}
            tabIndex={point.trouble || point.code_changed ? 0 : -1}
            onPointerEnter={() => setPointedAt(point)}
            onFocus={() => setPointedAt(point)}
          >
            {point.value !== undefined && <i style={{ top: `${y(point.value)}%` }} />}
          </a>
        ))}
      </div>
      <div class="series-dates">
        {datesOf(points).map((date) => (
          <span>{date}</span>
        ))}
      </div>
      <figcaption>
        {pointedAt ? (
          describe(pointedAt)
        ) : (
          <>
            {band.some(Boolean) && <span class="key-band">Usual range</span>}
            {points.some((point) => point.finding) && <span class="key-found">Unusual</span>}
            {points.some((point) => point.trouble && !point.finding) && (
              <span class="key-trouble">A run in trouble</span>
            )}
            {points.some((point) => point.code_changed) && (
              <span class="key-code">The code changed</span>
            )}
          </>
        )}
      </figcaption>
      {!small && <Notes notes={series.notes} />}
    </figure>
  );
}
