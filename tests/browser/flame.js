// Uses the flame graph of a page as a reader would, with the network off.
// usage: flame.js sample PAGE NAME | large PAGE. why_outputs.bats makes both pages.
import assert from 'node:assert/strict';
import { pathToFileURL } from 'node:url';
import { openPage, withBrowser } from './browser.js';

const [scenario, file, hardName] = process.argv.slice(2);

const box = (page, name) => page.locator('.box').and(page.getByText(name, { exact: true }));
const detail = (page) => page.locator('.flame .detail').textContent();
const paint = (locator) => locator.evaluate((e) => getComputedStyle(e).backgroundColor);

// In percent of the graph's width.
async function widthOf(page, name) {
  const [part, whole] = [await box(page, name).boundingBox(), await page.locator('.boxes').boundingBox()];
  return Math.round((100 * part.width) / whole.width);
}

async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

async function checkColours(page) {
  const key = (label) => page.getByRole('button', { name: label }).locator('.swatch');
  const colours = [];
  for (const [name, label] of [
    ['upsert', 'memory latency 50.0%'],
    ['parse', 'the core itself 35.0%'],
    ['fsync', 'waiting for storage 15.0%'],
  ]) {
    colours.push(await paint(box(page, name)));
    assert.equal(colours.at(-1), await paint(key(label)));
  }
  assert.equal(new Set(colours).size, 3);
}

async function checkMouse(page) {
  await box(page, 'upsert').hover();
  assert.match(await detail(page), /600 ms, 60\.0% of the time.*\nmemory latency 83%, the core itself 17%/);
  await box(page, 'load').click();
  assert.equal(await widthOf(page, 'upsert'), 71);
  assert.equal(await box(page, 'fsync').count(), 0);
  await page.getByRole('button', { name: 'Reset zoom' }).click();
  assert.equal(await widthOf(page, 'upsert'), 60);

  await page.getByRole('button', { name: 'the core itself' }).click();
  assert.equal(await widthOf(page, 'upsert'), 29);
  await page.getByRole('button', { name: 'the core itself' }).click();
  await page.mouse.move(0, 0);
}

async function checkKeyboard(page) {
  await page.getByRole('searchbox').focus();
  await press(page, 'Tab', 'ArrowDown', 'ArrowDown', 'ArrowDown', 'ArrowRight');
  assert.equal((await detail(page)).split('\n')[0], `${hardName} (app)`);
  await press(page, 'Enter');
  assert.equal(await widthOf(page, 'fsync'), 100);
  await press(page, 'Escape', '/');
  assert.equal(await widthOf(page, 'fsync'), 15);

  await page.keyboard.type('RSE');
  assert.deepEqual(await page.locator('.box.match').allTextContents(), ['parse']);
  assert.match(await page.locator('.found').textContent(), /25\.0%/);
  await press(page, 'Enter');
  assert.equal(await widthOf(page, 'digit'), 100);
  await page.keyboard.type('(');
  assert.equal(await page.locator('.found').textContent(), 'No match.');
  await page.getByRole('searchbox').fill('');
  await page.getByRole('button', { name: 'Reset zoom' }).click();
}

const scenarios = {
  async sample(page) {
    assert.equal(await page.locator('.verdict').textContent(), 'Bound by memory latency: 50% of the time, in upsert.');
    assert.equal(await widthOf(page, hardName), 15);
    assert.equal(await page.locator('img').count(), 0);
    assert.equal(await page.locator('script').count(), 1);
    await checkColours(page);
    await checkMouse(page);
    await checkKeyboard(page);

    await page.setViewportSize({ width: 360, height: 740 });
    await page.emulateMedia({ colorScheme: 'dark' });
    await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
    await checkColours(page);
    assert.equal(await widthOf(page, 'upsert'), 60);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= window.innerWidth));
  },

  async large(page) {
    assert.ok((await page.locator('.box').count()) < 100);
    await page.getByRole('searchbox').fill('f99.');
    assert.equal(await page.locator('.group.match').count(), 1);
    await page.locator('.group.match').click();
    await page.locator('.group.match').click();
    await page.locator('.match').click();
    assert.equal(await widthOf(page, 'f99.'), 100);
    await page.getByRole('button', { name: 'Reset zoom' }).click();
    await page.getByRole('searchbox').press('Enter');
    assert.equal(await widthOf(page, 'f15655.'), 100);
    assert.match(await detail(page), /^f99\.\n1 ms/);
  },
};

const url = pathToFileURL(file).href;
await withBrowser(async (browser) => {
  const { page, problems, requests } = await openPage(browser, url, { offline: true });
  await scenarios[scenario](page);
  assert.deepEqual(problems, []);
  assert.deepEqual(requests, [url]);
});
