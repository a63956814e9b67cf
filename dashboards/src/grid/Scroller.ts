import { baseInList, baseOnTrack } from "./track";

export const ROW_HEIGHT = 28;

/** A pixel of the scroll bar moves further than this. Nothing else does, but a spun wheel. */
const LEAP = 2000;

/** Where a long list is scrolled to, in its own rows. See track.ts. */
export class Scroller {
  base = 0;
  total = 0;
  element: HTMLElement | null = null;
  /** The wheel has turned since the list was last still. */
  wheeling = false;
  private lastTop = 0;

  constructor(private readonly headerHeight: number) {}

  /** The row at the top, with a fraction. */
  get top(): number {
    return this.base + (this.element?.scrollTop ?? 0) / ROW_HEIGHT;
  }

  get rowsInView(): number {
    return ((this.element?.clientHeight ?? 0) - this.headerHeight) / ROW_HEIGHT;
  }

  get atEnd(): boolean {
    return this.top + this.rowsInView > this.total - 0.5;
  }

  scrollTo(row: number): void {
    if (!this.element) return;
    this.base = baseInList(row, this.total);
    this.element.scrollTop = (row - this.base) * ROW_HEIGHT;
    this.lastTop = this.element.scrollTop;
  }

  /** A row that is just out of sight comes to the edge, and any other to the middle. */
  reveal(row: number): void {
    const { top, rowsInView } = this;
    if (row < top - 2 || row > top + rowsInView + 1) this.scrollTo(row - rowsInView / 2);
    else if (row < top) this.scrollTo(row);
    else if (row + 1 > top + rowsInView) this.scrollTo(row + 1 - rowsInView);
  }

  /** Takes note of a scroll event, and returns how many pixels down the user went. */
  scrolled(): number {
    const top = this.element?.scrollTop ?? 0;
    const moved = top - this.lastTop;
    this.lastTop = top;
    if (Math.abs(moved) > LEAP && !this.wheeling)
      this.base = baseOnTrack(top / ROW_HEIGHT, this.total);
    return moved;
  }

  /** Puts the scroll bar right after small moves, and leaves the rows where they are. */
  settle(): void {
    this.wheeling = false;
    if (baseInList(this.top, this.total) !== this.base) this.scrollTo(this.top);
  }
}
