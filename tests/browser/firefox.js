// firefox.js FIREFOX PAGE URL: a report and the dashboard work in Firefox too.
import assert from 'node:assert/strict';
import { pathToFileURL } from 'node:url';
import { launchFirefox, openPage, withBrowser } from './browser.js';
import { faultsOfFigures } from './figures.js';

const [firefox, report, dashboard] = process.argv.slice(2);

async function checkBothPages(browser) {
  const { page, problems } = await openPage(browser, pathToFileURL(report).href);
  assert.ok((await page.locator('.chart').count()) > 10);
  for (const width of [390, 1200]) {
    await page.setViewportSize({ width, height: 900 });
    assert.deepEqual({ [width]: await page.evaluate(faultsOfFigures) }, { [width]: [] });
  }

  await page.goto(dashboard);
  const line = await page.locator('#memory .line').first().getAttribute('d');
  await page.waitForFunction((old) => {
    const line = document.querySelector('#memory .line');
    return line.getAttribute('d') !== old && line.getBoundingClientRect().width > 0;
  }, line);
  await page.click('#cpu .frame');
  await page.waitForFunction(() => document.querySelector('#memory .cursor')?.getBoundingClientRect().height > 100);
  assert.equal(await page.textContent('#state'), 'earlier');
  assert.deepEqual(problems.filter((problem) => problem.startsWith('exception')), []);
}

await withBrowser(checkBothPages, () => launchFirefox(firefox));
