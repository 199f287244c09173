// The page in headless Chromium. test_view.py starts this in a scratch folder.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

const { chromium } = createRequire(new URL("../src/page/", import.meta.url))("playwright-core");
const HYB = process.env.HYB;
const THROW = `model Throw(v = 2 in 0:0.5:4, far = false, mode = "a" in ["a", "b"])
settings until = 2
initially x = 0
always
  x' = v * (if far then 10 else 1) + (if mode == "b" then 100 else 0)
  draw Camera(center = (0, 0), size = (10, 0))
  draw Sphere(center = (x, 0), radius = 0.3, color = "red")
  draw Text(content = "</script><img src=x onerror=alert(1)>", center = (0, 1))
end
`;

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"]).toString().trim(),
  args: [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ],
});
after(() => browser.close());

async function open(t, address, options = {}) {
  const page = await browser.newPage({ viewport: { width: 900, height: 560 }, ...options });
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  t.after(async () => {
    await page.close();
    assert.deepEqual(errors, []);
  });
  await page.goto(address);
  return page;
}

function handIn(t, model, ...options) {
  writeFileSync("page.hyb", model);
  execFileSync(HYB, ["animate", "page.hyb", "-o", "page.html", ...options]);
  return open(t, pathToFileURL("page.html").href, { offline: true, reducedMotion: "reduce" });
}

/** Where the red pixels of a canvas are, as shares of its size, and how many there are. */
function findRed(page, id) {
  return page.evaluate((id) => {
    const { width, height } = document.getElementById(id);
    const pen = new OffscreenCanvas(width, height).getContext("2d");
    pen.drawImage(document.getElementById(id), 0, 0);
    const { data } = pen.getImageData(0, 0, width, height);
    const red = { x: 0, y: 0, count: 0 };
    for (let i = 0; i < width * height; i++) {
      if (data[4 * i] - data[4 * i + 1] > 90) {
        red.x += ((i % width) + 0.5) / width;
        red.y += (Math.floor(i / width) + 0.5) / height;
        red.count++;
      }
    }
    return { x: red.x / red.count, y: red.y / red.count, count: red.count };
  }, id);
}

function near(got, wanted, slack) {
  assert.ok(Math.abs(got - wanted) <= slack, `${got} is not ${wanted}`);
}

async function drag(page, selector, from, to) {
  const box = await page.locator(selector).first().boundingBox();
  await page.mouse.move(box.x + from * box.width, box.y + box.height / 2);
  await page.mouse.down();
  await page.mouse.move(box.x + to * box.width, box.y + box.height / 2, { steps: 2 });
  await page.mouse.up();
}

const time = async (page) => Number((await page.textContent("#clock")).slice("t = ".length));
const shows = (page, value) =>
  page.waitForFunction((v) => document.querySelector(".legend output")?.value === v, value);

test("a page draws, scrubs, zooms and plays, offline", async (t) => {
  const page = await handIn(t, THROW, "--title", "<b>Throw</b>");
  assert.equal(await page.textContent("h1"), "<b>Throw</b>");
  assert.equal(await page.locator("img, b").count(), 0);
  near((await findRed(page, "flat")).x, 0.5, 0.003);

  await page.fill("#scrubber", "750");
  near((await findRed(page, "flat")).x, 0.8, 0.003);
  await shows(page, "3");
  const plot = await page.locator(".u-over").first().boundingBox();
  near(((await page.locator(".now").first().boundingBox()).x - plot.x) / plot.width, 0.75, 0.01);

  await drag(page, ".u-over", 0.25, 0.5);
  await page.mouse.click(plot.x + plot.width / 5, plot.y + 20);
  near(await time(page), 0.6, 0.01);
  near((await findRed(page, "flat")).x, 0.62, 0.005);

  await page.click("#play");
  await page.waitForFunction(() => document.querySelector("#scrubber").value > 350);
  await page.click("#play");
  near((await findRed(page, "flat")).x, 0.5 + (await time(page)) / 5, 0.003);
});

test("a scene in space can be orbited and zoomed", async (t) => {
  const page = await handIn(
    t,
    `model Space
always
  draw Camera(from = (0, -10, 0), to = (0, 0, 0))
  draw Sphere(center = (2, 0, 0), radius = 0.4, color = "red")
end`,
  );
  const first = await findRed(page, "deep");
  const box = await page.locator("#stage").boundingBox();
  near(first.x, 0.5 + ((2 / 10 / 0.27) * box.height) / box.width / 2, 0.005);
  await drag(page, "#stage", 0.2, 0.2 + box.height / box.width / 2);
  near((await findRed(page, "deep")).x, 1 - first.x, 0.01);
  await page.mouse.wheel(0, -300);
  await page.evaluate(() => new Promise(requestAnimationFrame));
  assert.ok((await findRed(page, "deep")).count > 1.1 * first.count);
});

test("the live page follows its controls and its file", async (t) => {
  writeFileSync("live.hyb", THROW);
  const server = spawn(HYB, ["view", "live.hyb", "--no-browser"]);
  t.after(() => server.kill());
  const address = String((await once(server.stdout, "data"))[0]).trim();
  const page = await open(t, address, { reducedMotion: "reduce" });
  const slide = (value) => page.fill('[type="range"][aria-label="v"]', value);
  await shows(page, "0");
  await page.fill("#scrubber", "500");
  await shows(page, "2");
  await slide("3");
  await shows(page, "3");
  near((await findRed(page, "flat")).x, 0.8, 0.003);
  await page.check('[aria-label="far"]');
  await shows(page, "30");
  await page.selectOption('[aria-label="mode"]', "b");
  await shows(page, "130");

  writeFileSync("live.hyb", THROW.replace("x = 0", "x = 1000"));
  await shows(page, "1130");
  writeFileSync("live.hyb", THROW.replace("v * (", "w * ("));
  await page.waitForSelector("#messages.failed:has-text('live.hyb:5:')");
  writeFileSync("live.hyb", THROW);
  await page.waitForSelector("#messages", { state: "hidden" });
  await page.click("#reset");
  await shows(page, "2");

  await page.check("#go-on");
  await Promise.all([slide("4"), page.waitForResponse(/stage=/)]);
  await page.waitForSelector('body[aria-busy="false"]');
  await page.fill("#scrubber", "500");
  assert.equal(await time(page), 2);
  await shows(page, "6");

  assert.equal((await page.goto(address.split("?")[0])).status(), 403);
  assert.match(await page.textContent("body"), /token/);
});
