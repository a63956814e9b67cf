// The server has binned the rows, so the axes here count bins: bin i lies between i and i + 1.
import uPlot from "uplot";
import type { Axis, Chart } from "../api/types";
import { compact, counted, real, shortened } from "../lib/format";

export interface Inks {
  text: string;
  rule: string;
  fill: string;
  font: string;
}

export interface Drawing {
  options: Pick<uPlot.Options, "series" | "scales" | "axes" | "hooks">;
  data: uPlot.AlignedData;
  /** What is at a place, in words. */
  describe: (x: number, y: number) => string;
}

const CHARACTER_WIDTH = 6.5;

const longest = (labels: string[]): number => Math.max(1, ...labels.map((label) => label.length));

function plainAxis({ text, rule, font }: Inks): uPlot.Axis {
  return { stroke: text, font, gap: 4, grid: { stroke: rule, width: 1 }, ticks: { show: false } };
}

/** Labels as many of the bins' edges as fit, counting from zero so that they are round. */
function edgeAxis(axis: Axis | undefined, inks: Inks, upwards: boolean): uPlot.Axis {
  const { labels = [], edges: [start = 0, next = 1] = [] } = axis ?? {};
  const binsBefore = Math.round(start / (next - start)) || 0;
  const width = longest(labels) * CHARACTER_WIDTH;
  return {
    ...plainAxis(inks),
    size: upwards ? width + 14 : 26,
    space: upwards ? 28 : width + 20,
    incrs: [1, 2, 5, 10, 20, 50, 100],
    splits(_plot, _axis, _least, _most, step) {
      const round = [...labels.keys()].filter((edge) => (binsBefore + edge) % step === 0);
      return round.length ? round : [0];
    },
    values: (_, edges) => edges.map((edge) => labels[edge] ?? ""),
  };
}

function binRange(labels: string[], bin: number): string {
  return `${labels[bin]} to ${labels[bin + 1]}`;
}

function bars(
  heights: number[],
  across: uPlot.Axis,
  share: number,
  inks: Inks,
): Omit<Drawing, "describe"> {
  const paths = uPlot.paths.bars?.({ size: [share, 64], gap: 1 });
  const [least, most] = [Math.min(0, ...heights), Math.max(0, ...heights)];
  return {
    data: [heights.map((_, i) => i + 0.5), heights],
    options: {
      series: [{}, { paths, fill: inks.fill, width: 0, points: { show: false } }],
      scales: {
        x: { time: false, range: [0, heights.length] },
        y: { range: [least, most * 1.05 || 1] },
      },
      axes: [
        { ...across, grid: { show: false } },
        { ...plainAxis(inks), size: 48, values: (_, ticks) => ticks.map(compact) },
      ],
    },
  };
}

function histogram({ x, counts = [] }: Chart, inks: Inks): Drawing {
  return {
    ...bars(counts, edgeAxis(x, inks, false), 1, inks),
    describe: (bin) => `${binRange(x.labels ?? [], bin)}: ${counted(counts[bin] ?? 0, "row")}`,
  };
}

function columnChart({ bars: all = [] }: Chart, inks: Inks): Drawing {
  const across: uPlot.Axis = {
    ...plainAxis(inks),
    size: 26,
    splits: () => all.map((_, i) => i + 0.5),
    values: (plot) => {
      const room = Math.floor((plot.width - 64) / all.length / CHARACTER_WIDTH);
      return all.map(({ label }) => shortened(label || '""', Math.max(2, room)));
    },
  };
  // A sum that overflowed has no height.
  const heights = all.map(({ rows, sum = rows }) => (typeof sum === "number" ? sum : 0));
  return {
    ...bars(heights, across, 0.7, inks),
    describe(index) {
      const bar = all[index];
      if (!bar) return "";
      const sum =
        bar.sum === undefined
          ? ""
          : `, sum ${typeof bar.sum === "number" ? real(bar.sum) : bar.sum}`;
      return `${bar.label}: ${counted(bar.rows, "row")}${sum}`;
    },
  };
}

/** A dot for each cell that has rows, darker where it has more. */
function scatter({ x: across, y: up, cells = [] }: Chart, inks: Inks): Drawing {
  const [xs, ys] = [across.labels ?? [], up?.labels ?? []];
  const most = Math.max(...cells.map(([, , rows]) => rows));
  function draw(plot: uPlot): void {
    const { ctx } = plot;
    ctx.save();
    ctx.fillStyle = inks.fill;
    for (const [x, y, rows] of cells) {
      const [left, top] = [plot.valToPos(x + 0.5, "x", true), plot.valToPos(y + 0.5, "y", true)];
      ctx.globalAlpha = 0.3 + (0.7 * Math.log1p(rows)) / Math.log1p(most);
      ctx.beginPath();
      ctx.arc(left, top, 2.2 * uPlot.pxRatio, 0, 2 * Math.PI);
      ctx.fill();
    }
    ctx.restore();
  }
  const [wide, high] = [xs.length - 1, ys.length - 1];
  return {
    data: [
      [0, wide],
      [0, high],
    ],
    options: {
      series: [{}, { paths: () => null, points: { show: false } }],
      scales: { x: { time: false, range: [0, wide] }, y: { range: [0, high] } },
      axes: [edgeAxis(across, inks, false), edgeAxis(up, inks, true)],
      hooks: { draw: [draw] },
    },
    describe(x, y) {
      const cell = cells.find((each) => each[0] === x && each[1] === y);
      return cell ? `${binRange(xs, x)}, ${binRange(ys, y)}: ${counted(cell[2], "row")}` : "";
    },
  };
}

export function drawingOf(chart: Chart, inks: Inks): Drawing {
  return { histogram, scatter, column: columnChart }[chart.chart](chart, inks);
}
