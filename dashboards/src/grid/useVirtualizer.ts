import {
  elementScroll,
  observeElementOffset,
  observeElementRect,
  Virtualizer,
  type VirtualizerOptions,
} from "@tanstack/virtual-core";
import { useLayoutEffect, useState } from "preact/hooks";

type AllOptions = VirtualizerOptions<HTMLElement, HTMLElement>;
type Options = Omit<AllOptions, "scrollToFn" | "observeElementRect" | "observeElementOffset">;

/** TanStack Virtual has no adapter for Preact. This does what its React adapter does. */
export function useVirtualizer(options: Options): Virtualizer<HTMLElement, HTMLElement> {
  const [, setChanges] = useState(0);
  const all: AllOptions = {
    ...options,
    observeElementRect,
    observeElementOffset,
    scrollToFn: elementScroll,
    onChange: () => setChanges((changes) => changes + 1),
  };
  const [virtualizer] = useState(() => new Virtualizer(all));
  virtualizer.setOptions(all);
  useLayoutEffect(() => virtualizer._didMount(), [virtualizer]);
  useLayoutEffect(() => virtualizer._willUpdate());
  return virtualizer;
}
