// dashboard.js URL: the live dashboard follows a load, pauses, makes little traffic of its own, and
// asks nobody else for anything.
import assert from 'node:assert/strict';
import { Worker } from 'node:worker_threads';
import { openPage, withBrowser } from './browser.js';

const url = process.argv[2];

const shapes = (page) =>
  page.evaluate(() => [...document.querySelectorAll('#cpu .line')].map((line) => line.outerHTML).join());

async function chartMoves(page) {
  const before = await shapes(page);
  await page.waitForFunction((old) => {
    const lines = [...document.querySelectorAll('#cpu .line')];
    return lines.length > 0 && lines.map((line) => line.outerHTML).join() !== old;
  }, before);
}

await withBrowser(async (browser) => {
  const { page, problems, requests } = await openPage(browser, url);
  const load = new Worker('for (;;);', { eval: true });
  try {
    await chartMoves(page);
    await chartMoves(page);
    await page.waitForFunction(() => {
      const shares = [...document.querySelectorAll('#cores b')].map((b) => parseInt(b.textContent));
      return shares.reduce((sum, share) => sum + share, 0) >= 50;
    });
  } finally {
    await load.terminate();
  }

  // An update holds the new samples alone. Now and then an axis changes, and it holds the frame too.
  const sizes = [];
  while (sizes.length < 7) {
    const request = await page.waitForEvent('requestfinished');
    const samples = (await (await request.response()).json()).samples.length;
    sizes.push((await request.sizes()).responseBodySize / Math.max(samples, 1));
  }
  const cpus = await page.locator('#cores li').count();
  assert.ok(sizes.sort((a, b) => a - b)[1] < 1000 + 12 * cpus, `bytes a sample: ${sizes}`);

  await page.click('#pause');
  assert.equal(await page.textContent('#state'), 'paused');
  const frozen = await shapes(page);
  await page.waitForTimeout(300);
  assert.equal(await shapes(page), frozen);

  await page.setViewportSize({ width: 360, height: 700 });
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  assert.deepEqual(problems, []);
  assert.deepEqual(requests.filter((request) => !request.startsWith(url)), []);
});
