import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Cell, Column } from "../api/types";
import { Button } from "../ui/Button";
import { Facts } from "../ui/Facts";
import { Difference } from "../ui/Difference";
import { Icon } from "../ui/Icon";
import { Text } from "../ui/Text";
import { Value } from "../ui/Value";
import { useVirtualizer } from "./useVirtualizer";
import { VirtualList, type ListProps } from "./VirtualList";

const CHARACTER_WIDTH = 7.3;
const PADDING = 26;
const NARROWEST = 7; // characters, which the labels for NULL and empty text need
const WIDEST = 44;
const NUMERIC = /^(u?int|float|double|decimal)/;

export interface GridColumn extends Column {
  /** Has a rule before it. */
  divided?: boolean;
}

export interface GridRow {
  label: string;
  /** A cell is undefined where the row has no such side. */
  cells: (Cell | undefined)[];
  changed?: boolean[];
  /** How each changed cell differs, where that is not plain to see. */
  differences?: (string | undefined)[];
  look?: string;
}

interface Props extends ListProps {
  columns: GridColumn[];
  at: (index: number) => GridRow | undefined;
  sort?: { column: string; descending: boolean; onSort: (column: string) => void };
}

const widthOf = (characters: number): number => Math.ceil(characters * CHARACTER_WIDTH) + PADDING;

/** Columns grow to fit what has been seen and never shrink, so that scrolling is calm. */
function widen(widths: number[], columns: Column[], rows: (GridRow | undefined)[]): number[] {
  return columns.map(({ name, type = "" }, i) => {
    const lengths = rows.map((row) => String(row?.cells[i] ?? "").length);
    const longest = Math.max(NARROWEST, name.length * 1.1 + 3, type.length - 2, ...lengths);
    return Math.max(widths[i] ?? 0, widthOf(Math.min(WIDEST, longest)));
  });
}

/** Rows of cells, with the selected one spelt out beside them. */
export function Grid({ columns, at, sort, ...list }: Props): JSX.Element {
  const [element, setElement] = useState<HTMLElement | null>(null);
  const [first, setFirst] = useState(0);
  const nearby = Array.from({ length: 40 }, (_, i) => at(first + i));
  const sizes = useRef({ label: widthOf(4), columns: [] as number[] }).current;
  sizes.label = Math.max(sizes.label, ...nearby.map((row) => widthOf(row?.label.length ?? 0)));
  sizes.columns = widen(sizes.columns, columns, nearby);
  const width = sizes.columns.reduce((sum, each) => sum + each, sizes.label);

  const across = useVirtualizer({
    horizontal: true,
    count: columns.length,
    overscan: 2,
    paddingStart: sizes.label,
    estimateSize: (i) => sizes.columns[i] ?? 0,
    getScrollElement: () => element,
  });
  useLayoutEffect(() => across.measure(), [across, width]);
  const shown = across.getVirtualItems().flatMap(({ index, start, size }) => {
    const column = columns[index];
    if (!column) return [];
    const number = NUMERIC.test(column.type ?? "") ? "number" : "";
    const look = `cell ${number} ${column.divided ? "divided" : ""}`;
    return { ...column, index, look, style: { left: start, width: size } };
  });

  const label = (text: string, role: "rowheader" | "columnheader"): JSX.Element => (
    <div class="row-label" role={role} style={{ width: sizes.label }}>
      {text}
    </div>
  );

  const headings = shown.map(({ index, name, type, look, style }) => {
    const order = sort?.column !== name ? undefined : sort.descending ? "descending" : "ascending";
    const Heading = sort ? "button" : "span";
    return (
      <div key={index} class={look} role="columnheader" aria-sort={order} style={style}>
        <Heading class="heading" title={name} onClick={() => sort?.onSort(name)}>
          <b>
            <span>
              <Text text={name} />
            </span>
            {order && <Icon name={order === "ascending" ? "up" : "down"} />}
          </b>
          {type && <small>{type}</small>}
        </Heading>
      </div>
    );
  });

  function drawRow(row: GridRow): JSX.Element[] {
    const cells = shown.map(({ index, look, style }) => {
      const value = row.cells[index];
      const mark = value === undefined ? "missing" : row.changed?.[index] ? "changed" : "";
      return (
        <div
          key={index}
          class={`${look} ${mark}`}
          role="gridcell"
          title={row.differences?.[index]}
          style={style}
        >
          {value !== undefined && <Value value={value} />}
        </div>
      );
    });
    return [label(row.label, "rowheader"), ...cells];
  }

  const selected = list.selected === undefined ? undefined : at(list.selected);
  return (
    <div class="with-detail">
      <VirtualList
        {...list}
        width={width}
        header={[label("Row", "columnheader"), ...headings]}
        headerHeight={columns.some(({ type }) => type) ? 44 : 32}
        onElement={setElement}
        onShow={(index) => {
          setFirst(index);
          list.onShow?.(index);
        }}
        row={(index) => {
          const row = at(index);
          return row && { cells: drawRow(row), look: row.look };
        }}
      />
      {selected && (
        <aside class="detail" aria-label="Selected row">
          <header class="toolbar">
            <h2>Row {selected.label}</h2>
            <span class="spacer" />
            <Button icon="close" label="Close" onClick={() => list.onSelect(undefined)} />
          </header>
          <Facts
            look="down"
            facts={columns.map(({ name }, i) => {
              const value = selected.cells[i];
              return [
                name,
                value !== undefined && (
                  <>
                    <Value value={value} whole />
                    <Difference how={selected.differences?.[i]} />
                  </>
                ),
              ];
            })}
          />
        </aside>
      )}
    </div>
  );
}
