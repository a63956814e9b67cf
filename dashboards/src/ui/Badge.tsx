import type { JSX } from "preact";
import { sentence } from "../lib/format";
import { Icon } from "./Icon";
import { lookOf } from "./looks";

export function Badge({ word, plain }: { word: string; plain?: boolean }): JSX.Element {
  const [tone, icon] = lookOf(word);
  return (
    <span class={`badge ${tone} ${plain ? "plain" : ""}`}>
      <Icon name={icon} />
      {sentence(word.replace("_", " "))}
    </span>
  );
}
