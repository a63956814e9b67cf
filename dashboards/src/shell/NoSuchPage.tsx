import type { JSX } from "preact";
import { pageAddress } from "../lib/address";
import { Empty } from "../ui/Empty";

export function NoSuchPage(): JSX.Element {
  return (
    <Empty icon="unknown" title="There is no such page">
      <a href={pageAddress("/")}>Go to the runs</a>
    </Empty>
  );
}
