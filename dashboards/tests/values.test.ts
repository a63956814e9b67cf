import assert from "node:assert/strict";
import { browserTest, eventually } from "./harness";

browserTest(
  "awkward text downloads as the command line exports it, and copies whole",
  async (d) => {
    const values = String.raw`["a,b", 'say "hi"', "one\ntwo", "one\r\ntwo", "a\tb", "=1+1"]`;
    d.home.tapRows(`[{'odd, "name"': value, "n": 1} for value in ${values}]`);
    await d.open("/runs/1/path");
    await d.button(/^odd, "name"/).waitFor();
    const shown = ["a,b", 'say "hi"', "one\\ntwo", "one\\r\\ntwo", "a\\tb", "=1+1"];
    await eventually(
      () => d.rowsInView(),
      shown.map((text) => [text, "1"]),
    );
    assert.deepEqual(await d.download(), d.home.sh("tapline export 1 out"));

    await d.button("Copy Data").click();
    await d.see("Copied 6 rows");
    const fields = ['"a,b"', '"say ""hi"""', '"one\ntwo"', '"one\r\ntwo"', '"a\tb"', "'=1+1"];
    assert.equal(
      await d.page.evaluate(() => navigator.clipboard.readText()),
      `"odd, ""name"""\tn\n${fields.map((field) => `${field}\t1\n`).join("")}`,
    );
  },
);

browserTest("NULL, empty text and their lookalikes all look different", async (d) => {
  d.home.tapRows(String.raw`[{"v": v} for v in [None, "", "NULL", "\\N", " ", "empty", "·"]]`);
  await d.open("/runs/1/path");
  await d.see("7 shown");
  await eventually(() => d.page.getByRole("gridcell").count(), 7);
  const pictures = new Set<string>();
  for (const cell of await d.page.getByRole("gridcell").all())
    pictures.add((await cell.screenshot()).toString("base64"));
  assert.equal(pictures.size, 7);
});

browserTest("big integers keep every digit, in the grid, a filter and SQL", async (d) => {
  const digits = [
    "9007199254740992",
    "9007199254740993",
    "-9223372036854775808",
    "9223372036854775807",
  ];
  d.home.tapRows(`[{"n": n} for n in [${digits.join()}]]`);
  const rows = digits.map((each) => [each]);
  await d.open("/runs/1/path");
  await eventually(() => d.rowsInView(), rows);
  await d.enter("Filter rows", "n = 9007199254740993");
  await eventually(() => d.rowsInView(), [["9007199254740993"]]);
  await d.open("/sql?q=SELECT n FROM tap_1");
  await eventually(() => d.rowsInView(), rows);
});

browserTest("NaN is not NULL, and charts count what they cannot draw", async (d) => {
  d.home.tapRows(`[{"x": x and float(x)} for x in ["1.5", "nan", "inf", "-inf", None]]`);
  await d.open("/runs/1/path?chart=histogram%26x=x&chart=scatter%26x=x%26y=x");
  await eventually(
    async () => (await d.rowsInView()).flat(),
    ["1.5", "NaN", "Infinity", "-Infinity", "NULL"],
  );
  for (const kind of ["Histogram", "Scatter plot"]) {
    await d.card(kind).getByText("1 of 5 rows drawn · x: 1 NULL, 1 NaN, 2 infinite").waitFor();
    await d.card(kind).locator("canvas").waitFor();
  }
});

browserTest("stray bytes are escaped, and markup stays text", async (d) => {
  const markup = "<b id=bold>text</b>";
  d.home.write("said", Buffer.from(`5\xa2 each\n${markup}\n`, "latin1"));
  d.home.write("rows", Buffer.from(`a,${markup},c\nleft,\xff\xfe,${markup}\n`, "latin1"));
  d.home.sh(
    `tapline exec --name '${markup}' --tap p -c 'cat said; tapline probe p < rows > /dev/null'`,
  );
  await d.open("/runs/1/path");
  await eventually(() => d.rowsInView(), [["left", "\\xFF\\xFE", markup]]);
  assert.equal(await d.page.locator("#bold").count(), 0);
  await d.link("Log").click();
  const printed = async (): Promise<unknown[]> =>
    (await d.rowsInView()).filter((row) => row[1] === "stdout").map((row) => row[3]);
  await eventually(printed, ["5\\xA2 each", markup]);
  assert.equal(await d.page.locator("#bold").count(), 0);
});

browserTest("a comparison spells out what is hard to see, and takes a reading", async (d) => {
  for (const row of ["a b,3.1", "a\u00a0b,3.10"]) {
    d.home.write("rows.csv", `id,name,version\n1,${row}\n`);
    d.home.sh("tapline probe p --tap --input csv < rows.csv");
  }
  await d.open("/runs/2/compare?key=id");
  await d.card("Rows by key").getByText("character 2: a space → U+00A0 no-break space").waitFor();
  await d.enter("Read columns as", "version=text");
  await d.page.getByRole("row", { name: /^id ?1 Changed .*version ?3\.1 ?→ ?3\.10/ }).waitFor();
});
