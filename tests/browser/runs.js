// Opens a report of several runs at a desktop's and a phone's width, and checks that it fits both.
// usage: runs.js PAGE; prints its tables of machines and its history as JSON, for the caller to judge.
import assert from 'node:assert/strict';
import { pathToFileURL } from 'node:url';
import { openPage, withBrowser } from './browser.js';
import { faultsOfFigures } from './figures.js';

// Runs in the page.
function contents() {
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const text = (element) => element.innerText.replace(/\s+/g, ' ').trim();
  const rows = (selector) => all(selector).map((row) => [...row.cells].map(text));
  const chart = (figure) => {
    const points = all('.points circle', figure).map((point) => point.getBoundingClientRect());
    const mark = figure.querySelector('.edge')?.getBoundingClientRect();
    return {
      points: points.filter((box) => box.width > 0).length,
      markedAt: mark && points.filter((box) => box.x + box.width / 2 < mark.x + mark.width / 2).length,
      disturbed: all('svg .disturbed', figure).length,
      notes: all('.note', figure).map((note) => note.textContent),
      ticks: all('.x-tick', figure).map((tick) => tick.textContent),
      legend: all('.legend li', figure).map(text),
      cautions: all('.caution', figure).map(text),
    };
  };
  return {
    title: text(document.querySelector('h1')),
    sections: all('section').map((section) => section.id),
    sides: Object.fromEntries(
      ['measured', 'priced', 'differences'].map((name) => [name, rows(`.sides.${name} tr`)]),
    ),
    firstRatioTop: document.querySelector('.ratio')?.getBoundingClientRect().top,
    changes: all('.changes li').map(text),
    charts: all('#History figure').map(chart),
    runs: rows('.runs tbody tr'),
    foreign: all('img, [onerror]').length,
  };
}

// Runs in the page.
function faults() {
  const found = [];
  const scrolls = (element) => element.scrollWidth > element.clientWidth;
  for (const table of document.querySelectorAll('.sides .two'))
    if (scrolls(table.parentElement)) found.push('two machines do not fit');
  for (const link of document.querySelectorAll('.changes a'))
    if (!document.querySelector(link.hash)) found.push(`${link.hash} leads nowhere`);
  return found;
}

await withBrowser(async (browser) => {
  const { page, problems } = await openPage(browser, pathToFileURL(process.argv[2]).href, { offline: true });
  const seen = await page.evaluate(contents);
  for (const width of [1200, 700, 360]) {
    await page.setViewportSize({ width, height: 800 });
    const found = [...(await page.evaluate(faults)), ...(await page.evaluate(faultsOfFigures))];
    assert.deepEqual({ [width]: found }, { [width]: [] });
  }
  assert.deepEqual(problems, []);
  console.log(JSON.stringify(seen));
});
