import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { join } from "node:path";
import { browserTest, eventually } from "./harness";

const MIB = 1 << 20;

browserTest(
  "five million rows can be dragged through, wheeled row by row, and paged by batch",
  async (d) => {
    d.home.sh("tapline exec --tap out -- actor run=big path=out batches=5000 end");
    await d.open("/runs/1/path");
    const grid = d.page.getByRole("grid");
    const topId = async (): Promise<number> => Number((await d.rowsInView())[0]?.[0]);
    await eventually(topId, 1);
    await grid.press("End");
    await eventually(async () => (await d.rowsInView()).at(-1), ["5000000", "name-5000000"]);
    assert.ok((await grid.getByRole("row").count()) < 40);

    await grid.evaluate((element) =>
      element.scrollTo(0, 28 * Math.round(element.scrollHeight / 56)),
    );
    await eventually(async () => Math.round((await topId()) / 10_000), 250);
    const middle = await topId();
    await grid.hover();
    for (const rows of [3, 6]) {
      await d.page.mouse.wheel(0, 3 * 28);
      await eventually(topId, middle + rows);
    }

    await d.open("/runs/1/path?row=1234567");
    await eventually(async () => (await d.rowsInView()).some(([id]) => id === "1234567"), true);
    await d.button("Batch by batch").click();
    await eventually(topId, 1);
    const firstBatch = Number(await grid.getAttribute("aria-rowcount")) - 1;
    await d.button("Next batch").click();
    await eventually(topId, firstBatch + 1);
  },
);

browserTest(
  "a word in message 150,000 of a failed run is found, and shown in its place",
  async (d) => {
    d.home.write("job", "seq -f 'line %.0f' 200000 | sed '150000s/$/ zebra/'; exit 3");
    d.home.sh("tapline exec -- sh job", 3);
    await d.open("/runs/1");
    await d.card("Why").waitFor();
    await d.link("Log").click();
    await d.enter("Search the log", "ZEBRA");
    await d.see("1 match");
    await d.page.getByRole("grid").locator("mark").click();
    await d.link("Show in context").click();
    const around = async (): Promise<unknown[]> => {
      const lines = (await d.rowsInView()).map((row) => row[3]);
      const hit = lines.indexOf("line 150000 zebra");
      return lines.slice(hit - 1, hit + 2);
    };
    await eventually(around, ["line 149999", "line 150000 zebra", "line 150001"]);
    assert.ok((await d.page.getByRole("row").count()) < 40);
  },
);

browserTest("an open tab and a stalled download do not make the store's log grow", async (d) => {
  d.home.write(
    "noise",
    randomBytes(15 * MIB)
      .toString("base64")
      .replace(/.{4096}/g, "$&\n"),
  );
  const ingest = "tapline probe noise --tap --input lines < noise > /dev/null; tapline ls";
  d.home.sh(ingest);
  await d.open("/runs");
  // The answer is kept and never read.
  const status = await d.page.evaluate(async () => {
    const headers = { Authorization: `Bearer ${localStorage.getItem("tapline.token")}` };
    const stalled = await fetch("/api/runs/1/rows.csv?path=noise", { headers });
    Object.assign(window, { stalled });
    return stalled.status;
  });
  assert.equal(status, 200);
  const sizes = Array.from({ length: 10 }, () => {
    d.home.sh(ingest);
    return statSync(join(d.home.folder, "home/store.db-wal")).size / MIB;
  });
  assert.ok(Math.max(...sizes) < 96 && (sizes.at(-1) ?? NaN) <= 64, sizes.join());
  await d.card("Runs").getByRole("link", { name: "#11" }).waitFor();
});

browserTest("the timeline reaches every task, and sorts them by duration", async (d) => {
  d.home.write(
    "job.py",
    `import tapline, time
for n in range(2001):
    with tapline.task(f"step {n}"):
        time.sleep(0.3 if n == 1234 else 0)
`,
  );
  d.home.sh("tapline exec --name many -- python3 job.py");
  await d.open("/runs/1/timeline?offset=1500");
  await d.link("Next").click();
  await d.see("step 2000");
  await d.page.getByText("Longest first").click();
  await d.see(/^1 to 500 of 2,00\d$/);
  await d.see("step 1234");
  const took = (await d.column("Timeline", 3)).map(
    (text) => parseFloat(text) * (text.endsWith("ms") ? 1 : 1000),
  );
  assert.deepEqual(
    took,
    [...took].sort((a, b) => b - a),
  );
});
