// Browsers cap an element's height, so what scrolls is a track of at most TRACK rows, and a `base`
// says which row of the list is the track's first. Small moves keep the base, and so go row by
// row. A drag of the scroll bar picks a new one, so that the bar spans the whole list. Near either
// end of the list the track is at that end too, so there is always room to scroll on.

export const TRACK = 100_000;
const MARGIN = 2000;

function spread(place: number, length: number, total: number): number {
  if (total <= TRACK) return 0;
  const share = Math.min(1, Math.max(0, (place - MARGIN) / (length - 2 * MARGIN)));
  return Math.round(share * (total - TRACK));
}

/** The base when the scroll bar has been dragged to this row of the track. */
export function baseOnTrack(place: number, total: number): number {
  return spread(place, TRACK, total);
}

/** The base that puts the scroll bar where it belongs for this row of the list. */
export function baseInList(row: number, total: number): number {
  return spread(row, total, total);
}
