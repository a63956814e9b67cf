import { useLayoutEffect, useState } from "preact/hooks";
import { ROW_HEIGHT } from "../grid/Scroller";
import { address, type Params } from "../lib/address";
import { request } from "./client";
import type { Refresh } from "./connection";
import type { Slice } from "./types";
import { useApi, type Answer } from "./useApi";

const STEP = 100;
const LIMIT = 300;
const OVERSCAN = 4;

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
  const screenful = Math.ceil(innerHeight / ROW_HEIGHT) + OVERSCAN;
  const limit = wide ? screenful : LIMIT;
  const url = address(path, { ...params, offset: tail ? -limit : near, limit });

  // An answer stops early if its items are huge. Then just a screenful is fetched, in parts.
  async function load(url: string, init: RequestInit): Promise<T & { items: Item[] }> {
    const slice = await request<T>(url, init);
    const items = [...itemsOf(slice)];
    const wanted = wide ? Math.min(limit, slice.total - slice.offset) : 0;
    while (items.length < wanted) {
      const rest = { offset: slice.offset + items.length, limit: wanted - items.length };
      const more = itemsOf(await request<T>(address(path, { ...params, ...rest }), init));
      if (more.length === 0) break;
      items.push(...more);
    }
    return { ...slice, items };
  }
  const answer = useApi(url, { refresh, subject, load });

  const { offset = 0, total = 0, items = [] } = answer.data ?? {};
  const cutShort = items.length < Math.min(limit, total - offset);
  useLayoutEffect(() => {
    if (cutShort && !wide) setView({ subject, first, wide: true });
  }, [cutShort, wide, subject, first]);
  return {
    ...answer,
    subject,
    at: (index) => items[index - offset],
    show: (index) => setView({ subject, first: index, wide: wide || cutShort }),
  };
}
