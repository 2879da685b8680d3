// What a reader does with the dashboard, on an invented machine. It needs root, and MB set to the
// program. The cases share one browser, and most of them one server and one page.
import assert from 'node:assert/strict';
import { openPage, runCases, withBrowser } from './browser.js';
import { CPUS, FakeSystem } from './fake_system.js';

const system = new FakeSystem();
const PHONE = { viewport: { width: 390, height: 740 }, isMobile: true, hasTouch: true };
const DIRTY = '#memory dl div:has(dt:text-is("dirty")) dd';
const CLOCK_TIME = /\d\d:\d\d:\d\d/;
let browser, server, page, problems;

const shows = (selector, text, on = page) => on.locator(selector).filter({ hasText: text }).first().waitFor();
const texts = (selector, on = page) => on.locator(selector).allTextContents();

async function samplesPass(count, on = page) {
  for (let i = 0; i < count; i++) {
    const before = await on.textContent('#clock');
    await on.waitForFunction((old) => document.getElementById('clock').textContent !== old, before);
  }
}

// The server's own samples, in the format of mb play.
const samplesOf = async ({ url }) => (await (await fetch(`${url}/samples`)).text()).split('\n').filter(Boolean).map(JSON.parse);

// Holds the dirty memory at a level until the page has shown it, and lets it fall back.
async function makePeak(kib, shown) {
  for (const [level, text] of [[kib, shown], [0, /^0 B$/]]) {
    system.dirtyKib = level;
    await shows(DIRTY, text);
  }
}

// Pauses the page, and finds the first sample with so much dirty memory: its time, and its place.
async function pauseAtPeak(on, kib) {
  await samplesPass(1, on);
  await on.click('#pause');
  await on.locator('#memory').scrollIntoViewIfNeeded();
  const samples = await samplesOf(server);
  const peaks = samples.filter((sample) => sample.mem.dirty === kib);
  const newest = await on.evaluate(() => shown().samples.at(-1).elapsed_ms);
  const box = await on.evaluate(() => {
    const { left, width, top } = document.querySelector('#memory .axis').getBoundingClientRect();
    return { left, width, top };
  });
  const x = box.left + box.width * (1 - (newest - 1000 * peaks[0].elapsed_time) / (120 * 250));
  const times = peaks.map((peak) => new Date(1000 * peak.time).toTimeString().slice(0, 8));
  return { x, y: box.top - 40, times };
}

const CASES = {
  async 'total busy, total and available memory are shown, and every CPU has its number and figure'() {
    await shows('#cpu dl div:has(dt:text-is("total busy"))', '44%');
    await shows('#memory dl div:has(dt:text-is("total"))', '64 GiB');
    await shows('#memory dl div:has(dt:text-is("available"))', '48 GiB');
    await page.waitForFunction(
      (count) => {
        const cells = [...document.querySelectorAll('#cores li')].map((cell) => cell.innerText.split(/\s+/).join(' '));
        return cells.length === count && cells.every((text, cpu) => text === `${cpu} ${10 * (cpu % 10)}%`);
      },
      CPUS,
    );
    assert.deepEqual(await texts('#cores .shades .end'), ['0', '100%']);
  },

  async 'disks and interfaces each have figures, in natural order'() {
    assert.deepEqual(await texts('#disks tbody th'), ['nvme1n1', 'nvme2n1', 'nvme10n1']);
    assert.deepEqual(await texts('#interfaces tbody th'), ['eth2', 'eth10']);
    await shows('#interfaces tbody tr:first-child', /MB\/s.*kB\/s/);
  },

  async 'every chart has its own name for a screen reader'() {
    const names = await page.locator('svg[role=img]').evaluateAll((all) => all.map((svg) => svg.ariaLabel));
    assert.ok(names.includes('Disk throughput, over the last 30 s'), names);
    assert.equal(new Set(names).size, names.length);
  },

  async 'a past peak gives its time and values to a pointer, a click, keys and a tap, beside a far larger one'() {
    const phone = (await openPage(browser, server.url, PHONE)).page;
    await makePeak(3 * 1024, '3 MiB');
    await samplesPass(8);
    await makePeak(16 * 2 ** 20, '16 GiB');
    const [peak, onPhone] = await Promise.all([pauseAtPeak(page, 3 * 1024), pauseAtPeak(phone, 3 * 1024)]);
    const isAtPeak = async (on) => {
      await shows(DIRTY, '3 MiB', on);
      assert.ok(peak.times.includes((await on.textContent('#memory .cursor')).slice(0, 8)));
    };
    await page.mouse.move(peak.x, peak.y);
    await isAtPeak(page);
    await page.mouse.move(0, 0);
    await shows(DIRTY, /^0 B$/);
    await page.mouse.click(peak.x, peak.y);
    await page.mouse.move(0, 0);
    await isAtPeak(page);
    await page.keyboard.press('ArrowLeft');
    await shows(DIRTY, /^0 B$/);
    await page.keyboard.press('ArrowRight');
    await page.click('#pause');
    await isAtPeak(page);
    await page.keyboard.press('Escape');
    await shows('#state', 'live');

    await phone.touchscreen.tap(onPhone.x, onPhone.y);
    await isAtPeak(phone);
    await phone.context().close();
  },

  async 'a selection, the focus and the scrolling of the disk table outlast redraws'() {
    await page.setViewportSize({ width: 640, height: 800 });
    await page.focus('#interfaces .scroll');
    await page.keyboard.press('Tab');
    const selected = await page.evaluate(() => {
      document.activeElement.scrollLeft = 60;
      const figure = document.querySelectorAll('#memory dd')[2].firstChild;
      getSelection().setBaseAndExtent(figure, 0, figure, figure.length);
      return String(getSelection());
    });
    system.dirtyKib = 5 * 1024;
    await samplesPass(4);
    const after = await page.evaluate(() => [String(getSelection()), document.activeElement.ariaLabel, document.activeElement.scrollLeft]);
    assert.deepEqual(after, [selected, 'Each active disk', 60]);
    await page.evaluate(() => getSelection().removeAllRanges());
    await shows(DIRTY, '5 MiB');
  },

  async 'on a phone no figure is cut, and each has its disk and its heading in view'() {
    await page.setViewportSize({ width: 360, height: 740 });
    const faults = await page.evaluate(() => {
      const isWhole = (cell) => cell.scrollWidth <= cell.clientWidth + 1 && cell.getBoundingClientRect().right <= innerWidth;
      const cut = [...document.querySelectorAll('tbody th, .figure')].filter((cell) => !isWhole(cell));
      const bare = [...document.querySelectorAll('#disks td')].filter((cell) => getComputedStyle(cell, '::before').content === 'none');
      return [...cut, ...bare].map((cell) => cell.outerHTML);
    });
    assert.deepEqual(faults, []);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
    assert.deepEqual(problems, []);
  },

  async 'a server that was suspended leaves a gap in the lines'() {
    server.kill('SIGSTOP');
    await page.waitForTimeout(1500);
    server.kill('SIGCONT');
    await samplesPass(4);
    // The widest step of a line, in percent of the chart's 30 s. "M" lifts the pen.
    const widest = (path, pen) => {
      const steps = [...path.matchAll(/([ML])([\d.]+)/g)];
      return Math.max(...steps.slice(1).map((step, i) => (step[1] === pen ? step[2] - steps[i][2] : 0)));
    };
    const whole = await (await fetch(`${server.url}/cards`)).text();
    for (const path of [await page.locator('#memory .line').first().getAttribute('d'), whole.match(/id="memory".*? d="(.*?)"/s)[1]])
      assert.ok(widest(path, 'M') >= 5 && widest(path, 'L') < 2.6, path);
  },

  async 'without a server the warning outlasts Pause, Resume and scrolling, and figures show their time'() {
    await server.stop();
    await shows('#state', 'no answer');
    for (const button of ['Resume', 'Pause']) {
      await page.click('#pause');
      assert.equal(await page.textContent('#pause'), button);
      assert.match(await page.textContent('#state'), /no answer/);
    }
    await page.locator('footer').scrollIntoViewIfNeeded();
    const [scrolled, top] = await page.evaluate(() => [scrollY, document.getElementById('state').getBoundingClientRect().top]);
    assert.ok(scrolled > 500 && top >= 0 && top < 100, `${scrolled}, ${top}`);
    assert.match(await page.textContent('#clock'), CLOCK_TIME);
    assert.match((await texts('#cpu .x-tick')).at(-1), CLOCK_TIME);
  },

  async 'a restarted server brings its own heading, which shows -d; --record-intr adds a card'() {
    server = await system.serve('db8', '--port', server.port, '-i', '0.3', '-d', 'nvme2n1', '--record-intr');
    await shows('h1', 'db8');
    await shows('header p', 'a sample every 300 ms · only the disk nvme2n1');
    await shows('#interrupts li.h8', /CPU 5 \d/);
    assert.deepEqual(await texts('#disks tbody th'), ['nvme2n1']);
    assert.equal(await page.textContent('#state'), 'live');
    await server.stop();
  },

  async 'with a long interval it says how long to wait'() {
    server = await system.serve('db9', '-i', '60');
    await page.goto(server.url);
    await shows('main', /first figures come in about [1-6]\d s/);
  },
};

try {
  await withBrowser(async (opened) => {
    browser = opened;
    server = await system.serve('db7', '-i', '0.25');
    ({ page, problems } = await openPage(browser, server.url));
    await runCases(CASES);
  });
} finally {
  await system.close();
}
