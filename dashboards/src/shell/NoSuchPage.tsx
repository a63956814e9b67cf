import type { JSX } from "preact";
import { Empty } from "../ui/Empty";

export function NoSuchPage(): JSX.Element {
  return (
    <Empty icon="unknown" title="There is no such page">
      <a href="/">Go to the runs</a>
    </Empty>
  );
}
