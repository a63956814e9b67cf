import assert from "node:assert/strict";
import { test } from "node:test";
import type { Run } from "../src/api/types";
import { trouble } from "../src/lib/format";
import { names } from "../src/lib/forms";

test("a list of names is read as the command line reads it", () => {
  assert.deepEqual(names(' id ,, "city, state" , "5"" disk",x'), [
    "id",
    "city, state",
    '5" disk',
    "x",
  ]);
});

test("a run whose host is silent says so", () => {
  const run: Partial<Run> = {
    failed_tasks: 0,
    unusual: [],
    out_of_contact_since: "2026-03-31T18:00:00",
  };
  assert.equal(trouble(run as Run), "out of contact since 2026-03-31 18:00:00");
});
