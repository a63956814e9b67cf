import type { ComponentChildren, JSX } from "preact";

export interface TableColumn<T> {
  heading: ComponentChildren;
  cell: (row: T) => ComponentChildren;
  /** `number` aligns to the right, and `wide` takes the spare room and wraps. */
  look?: "number" | "wide";
}

interface Props<T> {
  rows: T[];
  columns: TableColumn<T>[];
  rowClass?: (row: T) => string;
  /** For a list that changes, so that the keyboard's focus stays with its row. */
  rowKey?: (row: T) => string | number;
  /** For cells that need no headings. On a phone they wrap, and a wide one gets its own line. */
  wraps?: boolean;
}

/** For lists short enough to draw whole. */
export function Table<T>({ rows, columns, rowClass, rowKey, wraps }: Props<T>): JSX.Element {
  return (
    <div class={wraps ? "table wraps" : "table"}>
      <table>
        <thead>
          <tr>
            {columns.map(({ heading, look }) => (
              <th scope="col" class={look}>
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={rowKey?.(row)} class={rowClass?.(row)}>
              {columns.map(({ cell, look }) => (
                <td class={look}>{cell(row)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
