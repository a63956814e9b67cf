import assert from "node:assert/strict";
import { test } from "node:test";
import { baseInList, baseOnTrack, TRACK } from "../src/grid/track";

test("every row of a list has a place on the track, with room to scroll on", () => {
  for (const total of [TRACK, TRACK + 1, 5_000_000, 4e9]) {
    const steps = Array.from({ length: 1000 }, (_, i) => i);
    for (const row of steps.flatMap((i) => [i, Math.floor((total * i) / 1000), total - 1 - i])) {
      const place = row - baseInList(row, total);
      assert.ok(place >= Math.min(row, 1000), `${row} of ${total}`);
      assert.ok(TRACK - place >= Math.min(total - row, 1000), `${row} of ${total}`);
    }
    assert.deepEqual([baseOnTrack(0, total), baseOnTrack(TRACK - 50, total)], [0, total - TRACK]);
  }
});
