import { useState } from "preact/hooks";
import { address, type Params } from "../lib/address";
import type { Refresh } from "./connection";
import type { Slice } from "./types";
import { useApi, type Answer } from "./useApi";

const STEP = 100;
const LIMIT = 300;

export interface SliceAnswer<T, Item> extends Answer<T> {
  /** Differs when the list is another one, and not just another part of it. */
  subject: string;
  at: (index: number) => Item | undefined;
  /** Says which item is the first on the screen. */
  show: (first: number) => void;
}

/** Holds only the few hundred items of a long list that are on or near the screen. */
export function useSlice<T extends Slice, Item>(
  path: string,
  params: Params,
  itemsOf: (slice: T) => Item[],
  { refresh, tail = false }: { refresh?: Refresh; tail?: boolean } = {},
): SliceAnswer<T, Item> {
  const subject = address(path, params);
  const [view, setView] = useState({ subject, first: 0, wide: false });
  const { first, wide } = view.subject === subject ? view : { first: 0, wide: false };
  const near = wide ? first : Math.max(0, Math.floor(first / STEP) * STEP - STEP / 2);
  const last = wide ? STEP / 2 : LIMIT;
  const url = address(path, { ...params, offset: tail ? -last : near, limit: LIMIT });
  const answer = useApi<T>(url, { refresh, subject });

  const { offset = 0, total = 0 } = answer.data ?? {};
  const items = answer.data ? itemsOf(answer.data) : [];
  // An answer stops early if its items are huge. Then none can be spared for above the screen.
  const cutShort = items.length < Math.min(LIMIT, total - offset);
  return {
    ...answer,
    subject,
    at: (index) => items[index - offset],
    show: (index) => setView({ subject, first: index, wide: wide || cutShort }),
  };
}
