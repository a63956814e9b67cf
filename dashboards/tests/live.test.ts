import assert from "node:assert/strict";
import { browserTest, eventually, everyBrowserTest } from "./harness";
import { EXAMPLE } from "./Home";

browserTest("a live run's counts grow, its log follows, and its flow turns green", async (d) => {
  const job = await d.home.actor(
    "run=live path=out rows=5 info=100 wait rows=7 wait info=100 wait info=100 wait end",
  );
  await d.open("/");
  await d.card("Running now").getByRole("link", { name: "#1" }).click();
  await d.page.getByRole("img", { name: "out: running" }).waitFor();
  await d.link("out, 5 rows").waitFor();
  await job.advance();
  await d.link("out, 12 rows").waitFor();

  await d.link("Log").click();
  const lastLine = async (): Promise<string | undefined> =>
    (await d.rowsInView()).at(-1)?.[3]?.match(/\d+/)?.[0];
  await eventually(lastLine, "100");
  await job.advance();
  await eventually(lastLine, "200");
  await d.page.getByRole("grid").hover();
  await d.page.mouse.wheel(0, -28 * 10);
  await eventually(lastLine, "190");
  await job.advance();
  await d.see(/^30\d events$/);
  assert.equal(await lastLine(), "190");

  await d.link("Flow").click();
  await job.finish();
  await d.page.getByRole("img", { name: "out: succeeded" }).waitFor();
});

browserTest("a tap is added and removed while the job runs", async (d) => {
  const job = await d.home.actor("run=live path=out rows=5 wait rows=5 wait rows=5 wait end");
  await d.open("/runs/1/path");
  await d.button("Add a tap").click();
  await d.page.getByLabel("Only rows where").fill("id >");
  await d.button("Add the tap").click();
  await d.page.getByRole("alert").getByRole("listitem").waitFor();
  await d.page.getByLabel("Only rows where").fill("id > 8");
  await d.button("Add the tap").click();
  await d.see("is in place");
  await job.advance();
  await eventually(
    () => d.rowsInView(),
    [
      ["9", "name-9"],
      ["10", "name-10"],
    ],
  );

  await d.link("Taps").click();
  await d.button("Remove").click();
  await d.see("was removed");
  await job.advance();
  await d.link("Data").click();
  await d.see("15 passed · 2 kept");
});

everyBrowserTest("a viewer pauses, steps, breaks, continues and detaches", async (d) => {
  const job = await d.home.actor("run=live path=out wait batches=6 wait end");
  const state = d.card("Live viewer").getByRole("status");
  await d.open("/runs/1/path");
  await d.button("Pause").click();
  await d.button("Detach").waitFor();
  const sent = job.advance();
  await state.getByText("After row 1,000").waitFor();
  await eventually(async () => (await d.rowsInView()).at(-1), ["1000", "name-1000"]);
  await d.page.getByRole("gridcell", { name: "name-999", exact: true }).click();
  await d.button("Step").click();
  await state.getByText("After row 2,000").waitFor();
  const lastRow = async (): Promise<string | undefined> => (await d.rowsInView()).at(-1)?.[0];
  await eventually(lastRow, "2000");

  await d.enter("Break when", "id = 3500 OR 1 / (id - 4200) = 7");
  await state.getByText("After row 2,000 · The new breakpoint applies").waitFor();
  assert.equal(await lastRow(), "2000");
  await d.button("Continue").click();
  await state.getByText("At the breakpoint, on row 3,500").waitFor();
  const selected = d.page.getByRole("row", { selected: true });
  await selected.getByText("name-3500").waitFor();
  await d.button("Continue").click();
  await state.getByText(/on row 4,200 · The breakpoint failed on row 4200: .*zero/).waitFor();
  await selected.getByText("name-4200").waitFor();
  await d.button("Detach").click();
  await sent;
  await state.getByText("Detached").waitFor();
  await selected.getByText("name-4200").waitFor();
  await job.finish();
  assert.doesNotMatch(d.home.sh("tapline report 1").toString(), /incomplete|failed/);
});

browserTest("leaving a viewer lets the job go on", async (d) => {
  const job = await d.home.actor("run=live path=out wait batches=3 wait end");
  await d.open("/runs/1/path");
  await d.button("Pause").click();
  await d.button("Detach").waitFor();
  const sent = job.advance();
  await d.button("Continue").waitFor();
  await d.link("Flow").click();
  await sent;
  await d.link(/^out, 3,000 rows/).waitFor();
});

browserTest("a created run is held at its first batch", async (d) => {
  d.home.sh(`tapline create '${EXAMPLE}' --param output=sorted.csv`);
  await d.open("/runs/1/path");
  await d.choose("Path", "Capital.Derived Column Output");
  await eventually(() => d.address.includes("Capital"), true);
  await d.button("Pause").click();
  await d.card("Live viewer").getByText("Will hold after the next batch").waitFor();
  await d.see("Waiting for rows");
  d.home.start("tapline start 1");
  await d.card("Live viewer").getByText("After row 8").waitFor();
  await eventually(async () => (await d.rowsInView())[0]?.[1], "NORTHWIND TRADERS");
  await d.button("Continue").click();
  await d.page.getByRole("status").getByText("Succeeded").waitFor();
  await d.see("8 passed · 8 kept");
});
