// What a reader sees on the pages of various results. It reads the pages that
// tests/cli/report_pages.bats has made in the current folder. The cases share one browser tab.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { pathToFileURL } from 'node:url';
import { openPage, runCases, withBrowser } from './browser.js';
import { faultsOfFigures } from './figures.js';

let page, problems;

// Opens the page, whose figures must be sound on a phone and on a desktop.
async function open(name) {
  await page.goto(pathToFileURL(`${name}.html`).href);
  for (const width of [390, 1200]) {
    await page.setViewportSize({ width, height: 900 });
    assert.deepEqual({ [width]: await page.evaluate(faultsOfFigures) }, { [width]: [] });
  }
  assert.deepEqual(problems, []);
}

const figure = (title) => page.locator('figure', { has: page.locator(`h3:text-is("${title}")`) }).first();
const chart = (title) => page.locator('.chart', { has: page.locator('.y-title', { hasText: title }) }).first();
const texts = (within, selector) => within.locator(selector).filter({ visible: true }).allTextContents();

async function says(within, ...parts) {
  const text = await within.innerText();
  for (const part of parts) assert.ok(text.includes(part), `lacks "${part}":\n${text.slice(0, 2000)}`);
}

// Runs in the page: the numbers that are broken across two lines.
function brokenNumbers() {
  const broken = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    for (const number of node.parentElement.closest('code') ? [] : node.data.matchAll(/\d[\d.]*[KMG]?/g)) {
      const range = new Range();
      range.setStart(node, number.index);
      range.setEnd(node, number.index + number[0].length);
      if (new Set([...range.getClientRects()].map((box) => box.top)).size > 1) broken.push(node.data);
    }
  }
  return broken;
}

// Each printed page's last line, and how far down the page that is.
async function printedEnds() {
  const pdf = await page.pdf({ format: 'A4' });
  const layout = execFileSync('pdftotext', ['-bbox', '-', '-'], { input: pdf, maxBuffer: 2 ** 26 }).toString();
  return layout.split('<page ').slice(1).map((sheet) => {
    const words = [...sheet.matchAll(/<word [^>]*yMax="([\d.]+)">(.*?)<\/word>/g)];
    const bottom = Math.max(...words.map((word) => word[1]));
    const text = words.filter((word) => word[1] > bottom - 3).map((word) => word[2]).join(' ');
    return { text, depth: bottom / sheet.match(/height="([\d.]+)"/)[1] };
  });
}

const CASES = {
  async 'a recording is drawn as a timeline'() {
    await open('recording');
    await says(page.locator('body > header'), 'db7', 'Example CPU', '2026-12-25 05:00 UTC');
    await says(figure('The whole system'), 'recording.gz', 'user', 'read throughput', 'available');
    assert.equal((await texts(chart('Disk'), '.x-tick')).at(-1), '4 s');
  },

  async 'a timeline has hours, distinct small percentages, and a name for every band'() {
    await open('long');
    const cpu = chart('CPU, as a share');
    assert.deepEqual(await texts(cpu, '.y-tick'), ['0', '0.05%', '0.1%', '0.15%', '0.2%', '0.25%']);
    assert.deepEqual(await texts(cpu, '.x-tick'), ['0', '30 min', '1 h', '1 h 30 min', '2 h']);
    const colours = (all, property) => all.map((element) => getComputedStyle(element)[property]);
    assert.deepEqual(await texts(page, '.phases li'), ['partition', 'aggregate']);
    const keys = await page.locator('.phases .swatch').evaluateAll(colours, 'backgroundColor');
    assert.notEqual(keys[0], keys[1]);
    assert.deepEqual((await cpu.locator('.phase .head').evaluateAll(colours, 'fill')).slice(0, 4), [...keys, ...keys]);
    await page.click('text=All 60 bands');
    await says(page.locator('figure details tr').last(), 'groupby/radix · aggregate', '1 h 58 min', '2 min');
  },

  async 'the hundreds of short runs behind --explain do not cost a timeline its bands'() {
    await open('kernels');
    assert.ok((await texts(page, '.phases li')).length > 2);
    assert.ok((await chart('CPU, as a share').locator('.phase').count()) > 2);
  },

  async 'the steps of a long run are marked'() {
    await open('long');
    assert.deepEqual(await texts(figure('Storage, 4K reads'), '.note'), ['-40%']);
  },

  async 'the warning of a curve quotes its worst interval'() {
    await open('wide');
    await says(figure('Misses in flight').locator('.caution'), '±166%', 'chains=8, the worst of 3');
  },

  async 'each of twenty lines has its own colour and shape, in the chart and in its legend'() {
    await open('locks');
    const locks = figure('Lock throughput');
    const look = (key) => `${getComputedStyle(key).getPropertyValue('--c')} ${key.querySelector('path')?.getAttribute('d')}`;
    const keys = await Promise.all((await locks.locator('.legend .key').all()).map((key) => key.evaluate(look)));
    assert.equal(new Set(keys).size, 20);
    const shapes = await Promise.all((await locks.locator('.frame .shape').all()).map((shape) => shape.evaluate(look)));
    assert.deepEqual([...new Set(shapes)], keys.slice(8));
  },

  async 'at 390 px, the labels of caches that are close in size can all be read'() {
    await open('caches');
    await page.setViewportSize({ width: 390, height: 900 });
    assert.deepEqual(await texts(figure('Latency against size'), '.note'), ['32 KiB', '1.25 MiB', '2.5 MiB']);
  },

  async "a kernel's page says what the terminal does, and breaks no number"() {
    await open('kernels');
    await says(figure('groupby, by phase'), 'checksums agree', '× as fast as', 'the least time that the phase could take', 'Bound by');
    await page.setViewportSize({ width: 390, height: 900 });
    assert.deepEqual(await page.evaluate(brokenNumbers), []);
    await open('lock');
    await says(page.locator('#Summary'), 'Time-stamp counter');
  },

  async "a kernel's table has its hardware counters, for each phase"() {
    await open('server');
    const table = figure('groupby, by phase').locator('table');
    const headings = await texts(table, 'th');
    const phase = await table.locator('.phase').first().locator('td').allTextContents();
    const cells = ['IPC', 'Memory-bound', 'DRAM fills a row'].map((heading) => phase[headings.indexOf(heading)]);
    assert.deepEqual(cells, ['0.38', '81.0%', '0.79']);
    await says(figure('groupby, by phase'), 'Instructions completed in each cycle');
  },

  async 'heat maps show the structure of 128 CPUs and of 8 NUMA nodes'() {
    await open('server');
    // The shade at a pair of CPUs: 0 is the lightest.
    const shadeAt = (row, column) =>
      figure('Core to core').locator('.cells').evaluateAll(
        (paths, point) => paths.findIndex((path) => path.isPointInFill(new DOMPoint(...point))),
        [column + 0.5, row + 0.5],
      );
    assert.deepEqual(await Promise.all([shadeAt(1, 2), shadeAt(1, 20), shadeAt(1, 100), shadeAt(100, 1), shadeAt(5, 5)]), [0, 2, 8, 8, -1]);
    await says(figure('Core to core').locator('.shades'), ' ns');
    const latencies = (await texts(figure('NUMA latency'), 'text.figure')).map(Number);
    assert.equal(latencies.length, 64);
    for (const [cell, expected] of [[0, 112], [1, 144], [7, 208], [63, 112]])
      assert.ok(Math.abs(latencies[cell] / expected - 1) < 0.03, `${cell}: ${latencies[cell]}`);
  },

  async 'each of ten machines has its findings, and its own line in a chart of each benchmark'() {
    await open('ten');
    const hosts = [...Array(10).keys()].map((n) => `db${n}`);
    assert.deepEqual(await texts(page, '.findings h3'), hosts.map((host) => `Findings for ${host}`));
    for (const title of ['TLB reach', 'Lock throughput', 'Latency percentiles'])
      assert.deepEqual(await texts(figure(title), '.legend li'), hosts);
    await says(figure('Lock throughput').locator('.subject'), 'lock/spinlock');
    assert.equal(await figure('NUMA latency').count(), 0, 'a heat map of one cell');
  },

  async 'where two machines share a chart, the rings of their caches have their colours'() {
    await open('two');
    const strokes = (selector) =>
      figure('Latency against size').locator(selector).evaluateAll((all) => [...new Set(all.map((e) => getComputedStyle(e).stroke))]);
    assert.equal((await strokes('.ring')).length, 2);
    assert.deepEqual(await strokes('.ring'), await strokes('.frame .line'));
  },

  async "on a phone, the headings of the core's tables stay over their columns"() {
    await open('cpu');
    await says(page.locator('figure table').first(), 'One core');
  },

  async 'a suite shows each of its benchmarks'() {
    await open('suite');
    await says(page.locator('#Summary'), 'quick · time', 'mem/rand');
    assert.ok((await figure('quick').locator('.points circle').count()) >= 3);
  },

  async 'an interrupted run says so, and shows what it had'() {
    await open('interrupted');
    await says(page.locator('body > header'), 'interrupted.json was interrupted');
    await says(page.locator('main'), 'the run was cut short');
    await open('cut');
    await says(page.locator('body > header'), 'cut.jsonl was interrupted');
    assert.equal((await texts(chart('Disk'), '.x-tick')).at(-1), '3 s');
  },

  async 'Tab reaches the links to the sections first'() {
    await open('server');
    await page.keyboard.press('Tab');
    assert.equal(await page.evaluate(() => document.activeElement.hash), '#Summary');
  },

  async 'in print, no page but the last is half blank, and none ends with a title'() {
    for (const name of ['server', 'kernels']) {
      await open(name);
      const titles = (await page.locator('h2, h3, figcaption p').allTextContents()).filter((title) => title.length > 4);
      const ends = await printedEnds();
      assert.ok(ends.length > 1);
      assert.deepEqual(ends.slice(0, -1).filter(({ text, depth }) => depth < 0.5 || titles.includes(text)), []);
    }
  },
};

await withBrowser(async (browser) => {
  ({ page, problems } = await openPage(browser, 'about:blank', { offline: true }));
  await runCases(CASES);
});
