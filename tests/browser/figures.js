// What is wrong with the figures of a report, as a reader would see them.

// Runs in the page. A chart is drawn if a painted mark of it has a size on the screen.
export function faultsOfFigures() {
  const faults = [];
  const inside = (a, b) =>
    a.left >= b.left - 1 && a.right <= b.right + 1 && a.top >= b.top - 1 && a.bottom <= b.bottom + 1;
  // The box of a text is a little taller than its letters.
  const overlap = (a, b) => a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 4 && b.top < a.bottom - 4;
  const isPainted = (mark) => {
    const { width, height } = mark.getBoundingClientRect();
    const style = getComputedStyle(mark);
    const paint = mark.matches('.line') ? style.stroke : style.fill;
    return width + height > 3 && paint.startsWith('rgb(') && paint !== 'rgb(0, 0, 0)';
  };
  for (const figure of document.querySelectorAll('figure')) {
    const fault = (what) => faults.push(`${figure.querySelector('h3').textContent}: ${what}`);
    if (!figure.querySelector('.command')) fault('no command');
    if (!figure.querySelector(figure.closest('#Core, #Operating') ? 'table' : '.chart')) fault('no chart');
    for (const chart of figure.querySelectorAll('.chart:not(.phases)')) {
      const marks = [...chart.querySelectorAll('.line, .points circle, .cell, .cells, .bar')];
      if (!marks.some(isPainted)) fault('nothing drawn');
      if (!chart.querySelector('.x-title')) fault('no title on its axis');
      const boxes = (selector) =>
        [...chart.querySelectorAll(selector)].map((e) => e.getBoundingClientRect()).filter((b) => b.width);
      const ticks = boxes('.x-tick');
      if (ticks.length === 0) fault('no ticks');
      if (ticks.some((box, i) => i > 0 && box.left < ticks[i - 1].right)) fault('ticks overlap');
      const values = [...chart.querySelectorAll('.y-tick')].map((tick) => tick.textContent);
      if (new Set(values).size < values.length) fault(`ticks repeat: ${values}`);
      const labels = boxes('.note, .band text');
      if (labels.some((box, i) => labels.slice(0, i).some((other) => overlap(box, other)))) fault('labels overprint');
      const card = figure.getBoundingClientRect();
      if (!boxes('.x-tick, .y-tick, .note').every((box) => inside(box, card))) fault('a label is cut off');
    }
  }
  for (const table of document.querySelectorAll('figure table')) {
    const [head, row] = [...table.rows].map(({ cells }) => [...cells].map((cell) => cell.getBoundingClientRect()));
    const fault = (what) => faults.push(`the table "${table.rows[0].textContent}": ${what}`);
    if (row?.some((box, i) => Math.abs(box.right - head[i].right) > 1)) fault('a heading is not over its column');
    if (table.matches('.scroll > *') && head[0].width > table.parentElement.clientWidth - head[1].width)
      fault('its names hide its figures');
  }
  if (document.documentElement.scrollWidth > document.documentElement.clientWidth)
    faults.push('the page scrolls sideways');
  return faults;
}
