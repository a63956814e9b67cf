import assert from "node:assert/strict";
import type { Locator } from "playwright-core";
import { browserTest, eventually } from "./harness";
import { ORDERS, runOrders } from "./orders";

browserTest("a run shows its flow, tasks, timeline and parameters", async (d) => {
  runOrders(d.home);
  await d.open("/runs/last");
  await d.page.getByRole("img", { name: "Price: succeeded" }).waitFor();
  await d.link("Read, 3 rows, tapped").waitFor();
  await eventually(() => d.address, "/runs/1/flow");

  const labels = (): Promise<string[]> => d.page.locator(".flow-label").allTextContents();
  assert.deepEqual(await labels(), []);
  await d.choose("Path labels", "Source name");
  await eventually(labels, ["Flat File Source Output", "Derived Column Output"]);
  await d.choose("Path labels", "Path name");
  await eventually(labels, ["Read.Flat File Source Output", "Price.Derived Column Output"]);
  await d.choose("Path labels", "Never");
  await eventually(labels, []);

  await d.link("Timeline").click();
  await eventually(() => d.column("Timeline", 1), ["orders", "Load"]);
  await d.button("Tasks in orders").click();
  await eventually(() => d.column("Timeline", 1), ["orders"]);

  await d.link("Parameters").click();
  await eventually(() => d.column("Parameters", 2), ["orders.csv", "sensitive, not recorded"]);
});

browserTest("a failed run opens on why, which leads to the log and the last rows", async (d) => {
  runOrders(d.home);
  runOrders(d.home, [...ORDERS, "4,dee,twelve"], { status: 1, input: "bad.csv" });
  await d.open("/runs/2");
  await d.card("Why").getByText("twelve").waitFor();
  await d.page.getByRole("row", { name: "4 (at fault) 4 dee twelve" }).waitFor();
  assert.deepEqual(await d.column("Parameters that differ from #1", 4), ["bad.csv"]);

  await d.link("See it in the log").click();
  await d.page.getByRole("row", { selected: true }).getByText("twelve").waitFor();
  await d.page.goBack();
  await d.link("Open in the viewer").first().click();
  await eventually(async () => (await d.rowsInView()).at(-1), ["4", "dee", "twelve"]);
  await d.link("Flow").click();
  await d.page.getByRole("img", { name: "Price: failed" }).waitFor();
});

browserTest("a pipeline's probes make a flow, and a path with no tap offers one", async (d) => {
  const line =
    "seq 9 | tapline probe raw --input lines | grep 1 | tapline probe ones --input lines";
  d.home.sh(`tapline exec --name counting -c '${line}'`);
  await d.open("/runs/1");
  await d.link("raw, 9 rows").waitFor();
  await d.link("ones, 1 row").click();
  await d.see("This path was not tapped");
  await d.button("Keep its rows").click();
  await d.button("Add the tap").click();
  await d.see("waits for the next run of counting");
  d.home.sh(`tapline exec --name counting -c '${line}'`);
  await d.open("/runs/2/path");
  await eventually(() => d.rowsInView(), [["1"]]);
});

const BRANCHES = `
tasks:
  - name: Load
    type: data flow
    components:
      - {name: Shops, type: flat file source, file: shops.csv}
      - {name: Sales, type: flat file source, file: /dev/stdin, columns: [Shop, Amount]}
      - {name: Find, type: lookup, from: [Sales, Shops], on: Shop}
      - {name: Route, type: conditional split, cases: {Paid: Amount > 0}, default: Rest}
      - {name: Good, type: flat file destination, from: Route.Paid, file: good.csv}
      - {name: Bad, type: flat file destination, from: Route.Rest, file: bad.csv}
`;

browserTest("the components of a branching flow stand apart, and turn green in turn", async (d) => {
  d.home.write("branches.yaml", BRANCHES);
  d.home.write("shops.csv", "Shop,Region\na,North\n");
  d.home.sh("tapline create branches.yaml");
  const job = d.home.start("sh -c 'cat | tapline start 1'");
  job.write("Shop,Amount\na,1\na,2\na,-1\n");
  await d.open("/runs/1/flow");
  const node = (name: string | RegExp): Locator => d.page.getByRole("img", { name });
  await node("Shops: succeeded").waitFor();
  await node("Find: running").waitFor();
  await job.finish();
  await eventually(() => node(/^\w+: succeeded$/).count(), 6);
  const [good, bad] = [await node("Good: ").boundingBox(), await node("Bad: ").boundingBox()];
  assert.ok(good && bad);
  assert.ok(Math.abs(good.x - bad.x) >= good.width || Math.abs(good.y - bad.y) >= good.height);
});

browserTest("arrows join only the probes that feed one another", async (d) => {
  d.home.write(
    "job.sh",
    `seq 2 | tapline probe fx
     seq 3 | tapline probe alone
     seq 4 | tapline probe orders | tapline probe joined --from fx
     seq 5 | tapline probe rates --from fx`,
  );
  d.home.sh("tapline exec sh job.sh");
  await d.open("/runs/1/flow");
  await eventually(() => d.page.locator(".flow-node").count(), 5);
  assert.equal(await d.page.locator(".flow-line[marker-end]").count(), 3);
  await d.open("/runs/1/path");
  await eventually(() => d.page.getByLabel("Path", { exact: true }).locator("option").count(), 5);
});
