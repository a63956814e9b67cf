import type { JSX } from "preact";

const RING = "M14 8A6 6 0 1 1 2 8a6 6 0 0 1 12 0";

const SHAPES = {
  check: `${RING}M5.4 8.2l1.8 1.8 3.4-3.8`,
  cross: `${RING}M6 6l4 4M10 6l-4 4`,
  spinner: "M14 8a6 6 0 1 1-6-6",
  clock: `${RING}M8 4.8V8l2 1.4`,
  barred: `${RING}M3.8 12.2l8.4-8.4`,
  minus: `${RING}M5.5 8h5`,
  plus: `${RING}M5.5 8h5M8 5.5v5`,
  info: `${RING}M8 7.5V11M8 5.2v.1`,
  unknown: `${RING}M6.3 6.5A1.7 1.7 0 1 1 8 8.3v.5M8 11v.1`,
  warning: "M8 2.2l6.3 11H1.7zM8 6.5v3M8 11.4v.1",
  bolt: "M9 1.5L3.5 9H8l-1 5.5L12.5 7H8z",
  tap: "M8 1.8c2.6 3 4.3 5.3 4.3 7.9a4.3 4.3 0 0 1-8.6 0C3.7 7.1 5.4 4.8 8 1.8z",
  pause: "M5.5 3v10M10.5 3v10",
  play: "M4.5 2.8l8.5 5.2-8.5 5.2z",
  step: "M3.5 3l7 5-7 5zM13 3v10",
  close: "M4 4l8 8M12 4l-8 8",
  right: "M6 3.5L10.5 8 6 12.5",
  left: "M10 3.5L5.5 8 10 12.5",
  down: "M3.5 6L8 10.5 12.5 6",
  up: "M3.5 10L8 5.5 12.5 10",
  end: "M8 2.5v8M4.5 7L8 10.5 11.5 7M3.5 13.5h9",
  download: "M8 2v8M5 7.2l3 3 3-3M2.5 10.5v3h11v-3",
  copy: "M5.5 5.5h8v8h-8zM10.5 5.5v-3h-8v8h3",
  search: "M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0M10.3 10.3L14 14",
  filter: "M2 3h12L9.5 8.5V13l-3-1.2V8.5z",
  columns: "M2 3h12v10H2zM6 3v10M10 3v10",
  histogram: "M3 13.5V9M6.3 13.5v-11M9.7 13.5v-8M13 13.5v-3",
  scatter: "M2.5 2v11.5H14M6 10v.1M8 7v.1M11 8.5v.1M12 4.5v.1",
  column: "M3.5 13.5v-11M8 13.5V6M12.5 13.5v-4",
  change: "M2.5 5.5h10L10 3M13.5 10.5h-10L6 13",
  sun: "M11 8a3 3 0 1 1-6 0 3 3 0 0 1 6 0M8 1v1.5M8 13.5V15M1 8h1.5M13.5 8H15M3 3l1 1M12 12l1 1M3 13l1-1M12 4l1-1",
  moon: "M13.5 9.7A6 6 0 0 1 6.3 2.5a6 6 0 1 0 7.2 7.2z",
  keyboard: "M1.5 4h13v8h-13zM5.5 9.7h5M4.2 6.7v.1M6.7 6.7v.1M9.3 6.7v.1M11.8 6.7v.1",
  lock: "M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
};

export type IconName = keyof typeof SHAPES;

/** Always beside words, or in something that has a label. */
export function Icon({ name, x, y }: { name: IconName; x?: number; y?: number }): JSX.Element {
  const place = { x, y, width: 16, height: 16 };
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true" {...place}>
      <path d={SHAPES[name]} />
    </svg>
  );
}
