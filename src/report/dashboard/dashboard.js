// Keeps the dashboard fresh. The server sends a frame (the cards with their axes, but no figures or
// lines) when that changes, and each sample once; dashboard.h has the format. The server escapes
// every name in the frame, and figures are only ever set as text.
'use strict';

const main = document.querySelector('main');
const byId = (id) => document.getElementById(id);
const INTERVAL_MS = Number(main.dataset.intervalMs);
const WINDOW_MS = Number(main.dataset.windowMs);
const PERIOD_MS = Math.min(Math.max(INTERVAL_MS, 250), 5000);
const PATIENCE_MS = 5000;
const DARKEST_SHADE = 8;

let latest = { frame: null, frameId: 0, samples: [] };
let paused = null; // what `latest` was when Pause was pressed
let unanswered = false;
let restarted = false;
let pointed = null; // the sample under the pointer
let pinned = null; // the sample that was clicked, tapped or stepped to

const shown = () => paused ?? latest;
// Another server may have another name, interval or script, so its page is loaded afresh.
const mustReload = () => restarted && !unanswered && !paused;

function clockTime(sample) {
  const time = new Date(sample.unix_ms);
  const day = time.toDateString() === new Date().toDateString() ? '' : `${time.toLocaleDateString()} `;
  const digits = INTERVAL_MS < 100 ? 2 : INTERVAL_MS < 1000 ? 1 : undefined;
  const format = { hourCycle: 'h23', hour: '2-digit', minute: '2-digit', second: '2-digit' };
  return day + time.toLocaleTimeString([], { ...format, fractionalSecondDigits: digits });
}

// In percent of a chart's width. It is negative once the sample has left the chart.
const across = (sample) => 100 + (100 * (sample.elapsed_ms - shown().samples.at(-1).elapsed_ms)) / WINDOW_MS;
const onChart = () => shown().samples.filter((sample) => across(sample) >= 0);

// ---- Drawing: a copy of the frame is filled in, and the page is then changed to match it.

function drawLines(card, samples) {
  card.querySelectorAll('.line').forEach((line, index) => {
    let path = '';
    let joined = false;
    for (const sample of samples) {
      const value = sample.late ? null : (sample.rows[card.dataset.row]?.[1][index] ?? null);
      const point = `${across(sample).toFixed(2)} ${(100 - (100 * value) / card.dataset.top).toFixed(2)}`;
      // "h0" leaves a dot, so that a point between two gaps is seen.
      if (value !== null) path += joined ? `L${point}` : `M${point}h0`;
      joined = value !== null;
    }
    line.setAttribute('d', path);
  });
}

function drawCursor(card, sample) {
  const x = across(sample);
  const [dx, anchor] = x > 50 ? [-5, 'end'] : [5, 'start'];
  card.querySelector('.frame > svg').insertAdjacentHTML(
    'beforeend',
    `<g class="cursor"><line x1="${x}%" x2="${x}%" y2="100%"/>` +
      `<text class="note" x="${x}%" y="12" dx="${dx}" text-anchor="${anchor}"></text></g>`,
  );
  card.querySelector('.cursor text').textContent = clockTime(sample);
}

function fillFigures(cards, sample) {
  for (const element of cards.querySelectorAll('[data-row]')) {
    const [texts, values] = sample.rows[element.dataset.row] ?? [[], []];
    element.querySelectorAll('.figure').forEach((figure, i) => (figure.textContent = texts[i] ?? '–'));
    if (!element.matches('.cpus li')) continue;
    element.className = `h${Math.round(((values[0] ?? 0) / 100) * DARKEST_SHADE)}`;
    element.querySelector('rect').setAttribute('width', `${values[0] ?? 0}%`);
  }
}

function isSelected(node) {
  const selection = getSelection();
  return !selection.isCollapsed && selection.containsNode(node, true);
}

// Changes `old` to match `next`. Whatever both have stays in place, and so keeps its focus and its
// scrolling. Selected text is left as it is, for the reader to copy.
function morph(old, next) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== next.data && !isSelected(old)) old.data = next.data;
    return;
  }
  for (const { name } of [...old.attributes]) if (!next.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of next.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  morphChildren(old, next);
}

function morphChildren(old, next) {
  const keyOf = (node) => `${node.nodeName} ${node.id ?? ''} ${node.dataset?.row ?? ''}`;
  const unmatched = [...old.childNodes];
  for (const child of [...next.childNodes]) {
    const index = unmatched.findIndex((node) => keyOf(node) === keyOf(child));
    if (index < 0) {
      old.insertBefore(child, unmatched[0] ?? null);
      continue;
    }
    unmatched.splice(0, index).forEach((node) => node.remove());
    morph(unmatched.shift(), child);
  }
  unmatched.forEach((node) => node.remove());
}

function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

function drawHeader(sample, past) {
  setText('state', unanswered ? 'no answer from the server' : paused ? 'paused' : past ? 'earlier' : 'live');
  const when = sample?.late ? `mean of ${sample.late} to` : unanswered ? 'figures of' : '';
  setText('clock', sample ? `${when} ${clockTime(sample)}`.trim() : '');
  setText('pause', paused ? 'Resume' : 'Pause');
  byId('now').hidden = !pinned;
  document.body.classList.toggle('stale', unanswered);
  document.body.classList.toggle('past', Boolean(past || paused));
}

function draw() {
  const newest = shown().samples.at(-1);
  const past = pointed ?? pinned;
  drawHeader(past ?? newest, past);
  if (!shown().frame) return;
  const cards = shown().frame.cloneNode(true);
  if (newest) fillFigures(cards, past ?? newest);
  const samples = onChart();
  for (const card of cards.querySelectorAll('[data-top]')) {
    drawLines(card, samples);
    if (past && across(past) >= 0) drawCursor(card, past);
    if (paused || unanswered) card.querySelector('.x-tick:last-of-type').textContent = clockTime(newest);
  }
  morphChildren(main, cards);
}

// ---- Asking the server.

function accept(update) {
  const samples = [...latest.samples, ...update.samples];
  const template = document.createElement('template');
  template.innerHTML = update.frame ?? '';
  latest = {
    frame: update.frame ? template.content : latest.frame,
    frameId: update.frame_id,
    samples: samples.filter((sample) => samples.at(-1).elapsed_ms - sample.elapsed_ms <= WINDOW_MS),
  };
}

async function refresh() {
  try {
    const query = `after=${latest.samples.at(-1)?.elapsed_ms ?? 0}&frame=${latest.frameId}`;
    const options = { signal: AbortSignal.timeout(PATIENCE_MS), referrerPolicy: 'no-referrer' };
    const update = await (await fetch(`dashboard/update?${query}`, options)).json();
    unanswered = false;
    restarted = update.server !== main.dataset.server;
    if (!restarted) accept(update);
  } catch {
    unanswered = true;
  }
}

// One request at a time, so that a slow link gets fewer updates and not a queue of them.
async function keepFresh() {
  const period = new Promise((done) => setTimeout(done, PERIOD_MS));
  await refresh();
  if (mustReload()) return location.reload();
  draw();
  await period;
  if (document.hidden) document.addEventListener('visibilitychange', keepFresh, { once: true });
  else keepFresh();
}

// ---- Choosing a past sample.

// The sample nearest to the pointer, or a peak close by: one sample is too narrow for a finger.
function sampleAt(event) {
  const frame = event.target.closest('[data-top] .frame');
  const samples = onChart();
  if (!frame || samples.length === 0) return null;
  const box = frame.querySelector('svg').getBoundingClientRect();
  const distance = (sample) => Math.abs(box.left + (across(sample) / 100) * box.width - event.clientX);
  const nearest = samples.reduce((a, b) => (distance(b) < distance(a) ? b : a));
  const row = frame.closest('[data-row]').dataset.row;
  const height = (sample) => Math.max(0, ...(sample.rows[row]?.[1] ?? []));
  const reach = event.pointerType === 'mouse' ? 4 : 12;
  const highest = samples.filter((sample) => distance(sample) <= reach).reduce((a, b) => (height(b) > height(a) ? b : a), nearest);
  return height(highest) > 1.5 * height(nearest) ? highest : nearest;
}

function choose(nextPointed, nextPinned) {
  if (nextPointed === pointed && nextPinned === pinned) return;
  [pointed, pinned] = [nextPointed, nextPinned];
  draw();
}

main.addEventListener('pointermove', (event) => choose(sampleAt(event), pinned));
main.addEventListener('pointerleave', () => choose(null, pinned));
main.addEventListener('pointerup', (event) => choose(null, sampleAt(event) ?? pinned));
byId('now').addEventListener('click', () => choose(null, null));

document.addEventListener('keydown', (event) => {
  if (event.key === 'Escape') choose(null, null);
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const samples = onChart();
  if (!step || event.altKey || !event.target.matches('[data-top]') || samples.length === 0) return;
  event.preventDefault();
  const index = samples.indexOf(pointed ?? pinned ?? samples.at(-1));
  choose(null, samples[Math.max(0, index + step)] ?? null);
});

byId('pause').addEventListener('click', () => {
  paused = paused ? null : latest;
  if (mustReload()) location.reload();
  else draw();
});
keepFresh();
