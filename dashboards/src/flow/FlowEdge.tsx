import type { JSX } from "preact";
import type { GraphPath } from "../api/types";
import { pathAddress } from "../lib/address";
import { count, counted, pathName } from "../lib/format";
import { Icon } from "../ui/Icon";
import { lookOf } from "../ui/looks";
import { LABEL_HEIGHT, type Layout } from "./layout";

interface Props {
  run: number;
  path: GraphPath;
  place: Layout["edges"][number];
  label?: string;
  moving: boolean;
  /** Things first went wrong here. */
  atFault: boolean;
  verdict?: string;
}

/** A path, as a link to its rows. */
export function FlowEdge({
  run,
  path,
  place,
  label,
  moving,
  atFault,
  verdict,
}: Props): JSX.Element {
  const rows = count(path.rows_sent);
  const mark = path.tapped ? 16 : 0;
  const width = 18 + mark + 7 * rows.length;
  const size = path.rows_sent === null ? "no count" : counted(path.rows_sent, "row");
  const words = [
    path.label,
    size,
    path.tapped && "tapped",
    atFault && "first went wrong here",
    verdict,
  ];
  return (
    <a
      class={`flow-edge ${path.tapped ? "tapped" : ""} ${moving ? "moving" : ""} ${atFault ? "at-fault" : ""}`}
      href={pathAddress(run, path)}
      aria-label={words.filter(Boolean).join(", ")}
    >
      <title>{`${pathName(path)}${path.tapped ? " (tapped)" : ""}`}</title>
      <path
        class="flow-line"
        d={place.line}
        marker-end={path.to === null ? undefined : "url(#arrow)"}
      />
      <g transform={`translate(${place.x} ${place.y})`}>
        <rect x={-width / 2} y={-LABEL_HEIGHT / 2} width={width} height={LABEL_HEIGHT} rx={11} />
        {path.tapped && <Icon name="tap" x={5 - width / 2} y={-8} />}
        <text class="flow-count" x={mark / 2} y={4}>
          {rows}
        </text>
        {label && (
          <text class="flow-label" y={-18}>
            {label}
          </text>
        )}
        {atFault && (
          <text class="flow-verdict busy" y={42}>
            First went wrong here
          </text>
        )}
        {verdict && (
          <text class={`flow-verdict ${lookOf(verdict)[0]}`} y={27}>
            {verdict.replace("_", " ")}
          </text>
        )}
      </g>
    </a>
  );
}
