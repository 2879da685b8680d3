// Opens a report with the network off, and checks what a reader would see.
// usage: report.js PAGE; prints what contents() finds as JSON, for the caller to judge.
import assert from 'node:assert/strict';
import { pathToFileURL } from 'node:url';
import { openPage, withBrowser } from './browser.js';
import { faultsOfFigures } from './figures.js';

// Runs in the page.
function contents() {
  const all = (selector) => [...document.querySelectorAll(selector)];
  return {
    title: document.querySelector('h1').textContent,
    text: document.body.textContent,
    charts: all('figure h3').map((heading) => heading.textContent),
    dashed: all('.chart .estimated').filter((e) => getComputedStyle(e).strokeDasharray !== 'none').length,
    foreign: all('script, img, iframe, object, embed, a[href]:not([href^="#"]), [onerror]').length,
  };
}

const url = pathToFileURL(process.argv[2]).href;
await withBrowser(async (browser) => {
  const { page, problems, requests } = await openPage(browser, url, { offline: true });
  const inks = {};
  for (const [look, width, media] of [
    ['light', 1200, { colorScheme: 'light' }],
    ['dark', 900, { colorScheme: 'dark' }],
    ['phone', 360, { colorScheme: 'dark' }],
    ['print', 690, { colorScheme: 'dark', media: 'print' }],
  ]) {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia(media);
    assert.deepEqual({ [look]: await page.evaluate(faultsOfFigures) }, { [look]: [] });
    inks[look] = await page.evaluate(() => getComputedStyle(document.body).color);
  }
  assert.notEqual(inks.dark, inks.light, 'dark has its own colours');
  assert.equal(inks.print, inks.light, 'print is dark on white');
  assert.deepEqual(problems, []);
  assert.deepEqual(requests, [url]);
  console.log(JSON.stringify(await page.evaluate(contents)));
});
