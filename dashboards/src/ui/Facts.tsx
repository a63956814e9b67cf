import type { ComponentChildren, JSX } from "preact";

interface Props {
  /** Those with no value are left out. */
  facts: [name: string, value: ComponentChildren][];
  look?: "across" | "down" | "figures";
}

export function Facts({ facts, look = "across" }: Props): JSX.Element {
  return (
    <dl class={`facts ${look}`}>
      {facts
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
