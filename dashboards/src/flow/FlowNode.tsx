import type { JSX } from "preact";
import type { GraphComponent } from "../api/types";
import { sentence, taskName } from "../lib/format";
import { Icon } from "../ui/Icon";
import { lookOf } from "../ui/looks";
import { NODE_HEIGHT, nodeName, type Box } from "./layout";

export function FlowNode({
  component,
  place,
}: {
  component: GraphComponent;
  place: Box;
}): JSX.Element {
  const { name, state, package_path } = component;
  const [tone, icon] = lookOf(state);
  return (
    <g
      class={`flow-node ${tone}`}
      role="img"
      aria-label={`${name}: ${state}`}
      transform={`translate(${place.x - place.width / 2} ${place.y - NODE_HEIGHT / 2})`}
    >
      <title>{`${name}, in ${taskName(package_path)}`}</title>
      <rect width={place.width} height={NODE_HEIGHT} rx={8} />
      <Icon name={icon} x={12} y={18} />
      <text class="flow-name" x={36} y={23}>
        {nodeName(name)}
      </text>
      <text class="flow-state" x={36} y={39}>
        {sentence(state)}
      </text>
    </g>
  );
}
