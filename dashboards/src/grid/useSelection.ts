import { useState } from "preact/hooks";
import { useQuery } from "../lib/router";

interface Selection {
  selected: number | undefined;
  onSelect: (index: number | undefined) => void;
  follow: boolean;
  onLeaveEnd: () => void;
}

/** The selected row is in the address, from 1. A list follows its end only while none is. */
export function useSelection(followAtFirst = false): [Selection, (follow: boolean) => void] {
  const query = useQuery();
  const [follow, setFollow] = useState(followAtFirst);
  const row = query.number("row");
  const selection: Selection = {
    selected: row ? row - 1 : undefined,
    follow: follow && !row,
    onSelect(index) {
      if (index !== undefined) setFollow(false);
      query.amend({ row: index === undefined ? null : index + 1 });
    },
    onLeaveEnd: () => setFollow(false),
  };
  return [
    selection,
    (wanted) => {
      if (wanted) query.amend({ row: null });
      setFollow(wanted);
    },
  ];
}
