import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import type { Chart } from "../api/types";
import { useStore } from "../lib/store";
import { theme } from "../lib/theme";
import { drawingOf, type Inks } from "./drawing";
import { CHART_TITLES } from "./spec";

/** A canvas knows nothing of CSS, so the style sheet leaves the theme's colours on its frame. */
function inksOf(frame: HTMLElement): Inks {
  const { color, stroke, fill, fontSize, fontFamily } = getComputedStyle(frame);
  return { text: color, rule: stroke, fill, font: `${fontSize} ${fontFamily}` };
}

export function Plot({ chart }: { chart: Chart }): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  const [pointedAt, setPointedAt] = useState("");
  const colours = useStore(theme);

  useLayoutEffect(() => {
    const element = frame.current;
    if (!element) return;
    const { options, data, describe } = drawingOf(chart, inksOf(element));
    const size = (): { width: number; height: number } => ({
      width: element.clientWidth,
      height: element.clientHeight,
    });
    function setCursor(plot: uPlot): void {
      const { left = -1, top = -1 } = plot.cursor;
      const [x, y] = [plot.posToVal(left, "x"), plot.posToVal(top, "y")];
      setPointedAt(left < 0 ? "" : describe(Math.floor(x), Math.floor(y)));
    }
    const plot = new uPlot(
      {
        ...options,
        ...size(),
        padding: [14, 24, 0, 0],
        legend: { show: false },
        cursor: { y: chart.chart === "scatter", points: { show: false }, drag: { x: false } },
        hooks: { ...options.hooks, setCursor: [setCursor] },
      },
      data,
      element,
    );
    const observer = new ResizeObserver(() => plot.setSize(size()));
    observer.observe(element);
    return () => {
      observer.disconnect();
      plot.destroy();
    };
  }, [chart, colours]);

  const columns = [chart.x.column, chart.y?.column].filter(Boolean).join(" and ");
  return (
    <div class="plot">
      <div
        ref={frame}
        class="plot-frame"
        role="img"
        aria-label={`${CHART_TITLES[chart.chart]} of ${columns}`}
      />
      {pointedAt && <output>{pointedAt}</output>}
    </div>
  );
}
