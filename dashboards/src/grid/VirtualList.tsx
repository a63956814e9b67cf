import type { ComponentChildren, JSX } from "preact";
import { useId, useLayoutEffect, useState } from "preact/hooks";
import { ROW_HEIGHT, Scroller } from "./Scroller";
import { TRACK } from "./track";
import { useVirtualizer } from "./useVirtualizer";

export interface ListProps {
  label: string;
  total: number;
  /** Is told the index of the first row on the screen. */
  onShow?: (first: number) => void;
  selected?: number;
  onSelect: (index: number | undefined) => void;
  /** Keeps the last row in view as rows are added. */
  follow?: boolean;
  onLeaveEnd?: () => void;
}

interface Props extends ListProps {
  header: ComponentChildren;
  headerHeight: number;
  width?: number;
  /** Gives nothing for a row that has yet to be fetched. */
  row: (index: number) => { cells: ComponentChildren; look?: string } | undefined;
  onElement?: (element: HTMLElement | null) => void;
}

function rowAfterKey(key: string, row: number | undefined, list: Scroller): number | undefined {
  const page = Math.max(1, Math.floor(list.rowsInView) - 1);
  const moves: Record<string, number> = {
    ArrowDown: 1,
    ArrowUp: -1,
    PageDown: page,
    PageUp: -page,
  };
  const move = moves[key];
  if (key === "Home") return 0;
  if (key === "End") return list.total - 1;
  if (move === undefined) return undefined;
  return Math.max(
    0,
    Math.min(list.total - 1, row === undefined ? Math.ceil(list.top) : row + move),
  );
}

/** Any number of rows of one height, of which only those on the screen exist. */
export function VirtualList(props: Props): JSX.Element {
  const { total, selected, follow, headerHeight, onSelect, onShow, onElement } = props;
  const id = useId();
  const [list] = useState(() => new Scroller(headerHeight));
  const [, redraw] = useState({});
  // Where a key that is held down has got to. Browsers limit how often the address may change.
  const [moving, setMoving] = useState<number>();
  const current = moving ?? selected;
  list.total = total;

  const count = Math.min(total, TRACK);
  const virtualizer = useVirtualizer({
    count,
    overscan: 4,
    estimateSize: () => ROW_HEIGHT,
    getScrollElement: () => list.element,
  });
  const { isScrolling, scrollRect } = virtualizer;
  const items = virtualizer.getVirtualItems().filter(({ index }) => list.base + index < total);
  const first = list.base + (items[0]?.index ?? 0);

  useLayoutEffect(() => onElement?.(list.element), [onElement, list]);
  // eslint-disable-next-line react-hooks/exhaustive-deps -- it is news only when `first` moves
  useLayoutEffect(() => onShow?.(first), [first]);
  useLayoutEffect(() => {
    if (follow) list.scrollTo(total);
    redraw({});
  }, [list, follow, total, scrollRect?.height]);
  useLayoutEffect(() => {
    if (current !== undefined) list.reveal(current);
    redraw({});
  }, [list, current]);
  useLayoutEffect(() => {
    if (!isScrolling) list.settle();
  }, [list, isScrolling]);

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === "Escape") return onSelect(undefined);
    const next = rowAfterKey(event.key, current, list);
    if (next === undefined || total === 0 || event.altKey) return;
    event.preventDefault();
    list.reveal(next);
    if (event.repeat) setMoving(next);
    else onSelect(next);
  }

  function onKeyUp(): void {
    if (moving !== undefined) onSelect(moving);
    setMoving(undefined);
  }

  return (
    <div
      ref={(element) => void (list.element = element)}
      class="list"
      role="grid"
      tabIndex={0}
      aria-label={props.label}
      aria-rowcount={total + 1}
      aria-activedescendant={current === undefined ? undefined : `${id}-${current}`}
      onKeyDown={onKeyDown}
      onKeyUp={onKeyUp}
      onWheel={() => (list.wheeling = true)}
      onPointerDown={() => (list.wheeling = false)}
      onScroll={() => list.scrolled() < 0 && follow && !list.atEnd && props.onLeaveEnd?.()}
    >
      <div class="list-header" role="row" style={{ height: headerHeight, width: props.width }}>
        {props.header}
      </div>
      <div class="list-rows" style={{ height: count * ROW_HEIGHT, width: props.width }}>
        {items.map(({ index: place, start }) => {
          const index = list.base + place;
          const row = props.row(index);
          return (
            <div
              key={index}
              id={`${id}-${index}`}
              class={`list-row ${row ? (row.look ?? "") : "pending"}`}
              role="row"
              aria-rowindex={index + 2}
              aria-selected={index === current}
              style={{ top: start, height: ROW_HEIGHT }}
              onClick={() => onSelect(index)}
            >
              {row?.cells}
            </div>
          );
        })}
      </div>
    </div>
  );
}
