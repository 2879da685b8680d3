// Opens pages in a browser, and collects what goes wrong in them.
import playwright from 'playwright-core';
import { findChromium } from './chromium.js';

const launchChromium = () =>
  playwright.chromium.launch({ executablePath: findChromium(), args: ['--disable-gpu', '--disable-quic'] });

// Playwright's usual driver needs a patched Firefox. This one speaks WebDriver BiDi to a stock one.
export const launchFirefox = (executablePath) => playwright._bidiFirefox.launch({ executablePath });

// Calls `use` with a browser, and closes that whatever happens.
export async function withBrowser(use, launch = launchChromium) {
  const browser = await launch();
  try {
    return await use(browser);
  } finally {
    await browser.close();
  }
}

// `options` are Playwright's for a context: viewport, colorScheme, offline. While the page is open,
// `problems` collects its console errors, exceptions, dialogs and failed requests, and `requests`
// every address that it asks for.
export async function openPage(browser, url, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1200, height: 900 }, ...options });
  const page = await context.newPage();
  const problems = [];
  const requests = [];
  page.on('console', (message) => {
    if (['error', 'warning'].includes(message.type())) problems.push(`console: ${message.text()}`);
  });
  page.on('pageerror', (error) => problems.push(`exception: ${error.message}`));
  page.on('dialog', (dialog) => {
    problems.push(`dialog: ${dialog.message()}`);
    return dialog.dismiss();
  });
  page.on('requestfailed', (request) => problems.push(`failed: ${request.url()}`));
  page.on('request', (request) => requests.push(request.url()));
  await page.goto(url);
  return { page, problems, requests };
}

// Runs named cases in order, and says how each went. A failure does not keep the rest from running.
export async function runCases(cases) {
  for (const [name, run] of Object.entries(cases)) {
    const started = performance.now();
    try {
      await run();
      console.log(`ok in ${Math.round(performance.now() - started)} ms: ${name}`);
    } catch (error) {
      console.log(`FAILED: ${name}\n${error.stack}`);
      process.exitCode = 1;
    }
  }
}
