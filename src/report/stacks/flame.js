// Draws each .flame element from the data that flame.c gives it. A node of the call tree is a list
// of stacks, and gets its children only when it is drawn, so a profile's size costs little.
'use strict';

const [TIME, CAUSE, PATH] = [0, 1, 2]; // positions in a stack
const NARROW_PX = 4; // narrower siblings are drawn as groups
const GROUP_PX = 40;
const LABEL_PX = 24;
const MOST_BOXES = 6000;

function element(tag, className, text = '') {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function formatTime(ns) {
  const units = [[1e9, 's'], [1e6, 'ms'], [1e3, 'µs'], [1, 'ns']];
  const [size, unit] = units.find(([least]) => ns >= least) ?? units.at(-1);
  return `${Number((ns / size).toPrecision(3))} ${unit}`;
}

function formatShare(share) {
  return share > 0 && share < 0.001 ? 'under 0.1%' : `${(100 * share).toFixed(1)}%`;
}

const timeOf = (stacks) => stacks.reduce((sum, stack) => sum + stack[TIME], 0);

function groupStacks(stacks, position) {
  const groups = new Map();
  for (const stack of stacks) {
    if (position >= stack.length) continue;
    if (groups.has(stack[position])) groups.get(stack[position]).push(stack);
    else groups.set(stack[position], [stack]);
  }
  return [...groups]
    .map(([id, members]) => ({ id, stacks: members, time: timeOf(members) }))
    .sort((a, b) => b.time - a.time);
}

// The widest first. `start` is a node's distance in time from the graph's left edge.
function childrenOf(node) {
  if (!node.children) {
    let start = node.start;
    node.children = groupStacks(node.stacks, PATH + node.depth);
    node.children.forEach((child, index) => {
      Object.assign(child, { parent: node, depth: node.depth + 1, start, index });
      start += child.time;
    });
  }
  return node.children;
}

// [{id, time}], the largest first.
function causesOf(node) {
  return (node.causes ??= groupStacks(node.stacks, CAUSE).map(({ id, time }) => ({ id, time })));
}

// One box for several narrow siblings. Zooming into it shows them.
function groupOf(members) {
  const [{ start, depth }] = members;
  const stacks = members.flatMap((member) => member.stacks);
  return { members, start, depth, stacks, time: timeOf(stacks), children: [] };
}

// The nodes and groups that a view shows, row by row, so that the limit cuts off the deepest.
function layOut(root, view, pixels) {
  const nsPerPixel = view.time / pixels;
  const isInView = (node) => node.start < view.start + view.time && node.start + node.time > view.start;
  const shown = [root];
  for (let i = 0; i < shown.length && shown.length < MOST_BOXES; i++) {
    let narrow = [];
    let narrowTime = 0;
    const closeGroup = () => {
      if (narrowTime >= 2 * nsPerPixel) shown.push(narrow.length > 1 ? groupOf(narrow) : narrow[0]);
      [narrow, narrowTime] = [[], 0];
    };
    for (const child of childrenOf(shown[i]).filter(isInView)) {
      if (child.time >= NARROW_PX * nsPerPixel) {
        shown.push(child);
      } else {
        narrow.push(child);
        narrowTime += child.time;
        if (narrowTime >= GROUP_PX * nsPerPixel) closeGroup();
      }
    }
    closeGroup();
  }
  return shown;
}

class FlameGraph {
  constructor(host) {
    for (const name of ['stacks', 'causes', 'boxes']) {
      this[name] = JSON.parse(host.dataset[name]);
      delete host.dataset[name];
    }
    this.total = timeOf(this.stacks);
    this.buildControls(host);
    this.listen();
    this.showCause(null);
  }

  buildControls(host) {
    this.key = element('div', 'key');
    for (const { id, time } of groupStacks(this.stacks, CAUSE)) {
      const button = element('button', '', `${this.causes[id][1]} ${formatShare(time / this.total)}`);
      button.prepend(this.coloured(element('span', 'swatch'), id));
      Object.assign(button, { cause: id, title: 'Show only this cause' });
      button.onclick = () => this.showCause(this.onlyCause === id ? null : id);
      this.key.append(button);
    }
    this.search = element('input', '');
    Object.assign(this.search, { type: 'search', placeholder: 'Search functions', ariaLabel: 'Search functions' });
    this.reset = element('button', 'reset', 'Reset zoom');
    this.found = element('span', 'found aside');
    this.detail = element('p', 'detail');
    this.found.role = this.detail.role = 'status';
    this.graph = element('div', 'graph');
    Object.assign(this.graph, {
      tabIndex: 0,
      role: 'application',
      ariaLabel: 'Flame graph. Arrow keys move, Enter zooms in, Escape zooms out, and slash searches.',
    });
    this.canvas = this.graph.appendChild(element('div', 'boxes'));
    const tools = element('div', 'tools');
    tools.append(this.search, this.reset, this.found);
    host.replaceChildren(this.key, tools, this.graph, this.detail);
  }

  listen() {
    this.reset.onclick = () => {
      this.zoom(this.root);
      this.graph.focus();
    };
    this.canvas.onclick = ({ target }) => this.zoom(target.closest('.box')?.node ?? this.view);
    this.canvas.onmousemove = ({ target }) => this.describe(target.closest('.box')?.node ?? this.selected);
    this.canvas.onmouseleave = () => this.describe(this.selected);
    this.graph.onkeydown = (event) => this.press(event);
    this.search.oninput = () => {
      this.find();
      this.draw();
    };
    this.search.onkeydown = ({ key }) => {
      if (key === 'Enter') this.goToNextMatch();
    };
    new ResizeObserver(() => {
      if (this.graph.clientWidth !== this.pixels) requestAnimationFrame(() => this.draw());
    }).observe(this.graph);
  }

  press(event) {
    const { parent, index } = this.selected;
    const action = {
      ArrowUp: () => this.select(parent),
      ArrowDown: () => this.select(childrenOf(this.selected)[0]),
      ArrowLeft: () => this.select(parent?.children[index - 1]),
      ArrowRight: () => this.select(parent?.children[index + 1]),
      Enter: () => this.zoom(this.selected),
      Escape: () => this.zoom(this.root),
      '/': () => this.search.focus(),
    }[event.key];
    if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  }

  coloured(target, cause) {
    target.dataset.cause = this.causes[cause][0];
    return target;
  }

  // With null, all causes.
  showCause(cause) {
    this.onlyCause = cause;
    for (const button of this.key.children) button.ariaPressed = button.cause === cause;
    const stacks = this.stacks.filter((stack) => cause === null || stack[CAUSE] === cause);
    this.root = { stacks, time: timeOf(stacks), start: 0, depth: 0 };
    this.find();
    this.zoom(this.root);
  }

  zoom(node) {
    this.view = node;
    this.selected = node.members?.[0] ?? node;
    this.reset.disabled = node === this.root;
    this.draw();
    this.reveal();
  }

  // Zooms only if the node has no box in the present view.
  select(node) {
    if (!node) return;
    if (!this.drawn.has(node)) return this.zoom(node);
    this.drawn.get(this.selected)?.classList.remove('selected');
    this.drawn.get(node).classList.add('selected');
    this.selected = node;
    this.reveal();
  }

  reveal() {
    const box = this.drawn.get(this.selected);
    const { scrollTop, clientHeight } = this.graph;
    if (box && (box.offsetTop < scrollTop || box.offsetTop + 2 * box.offsetHeight > scrollTop + clientHeight))
      this.graph.scrollTop = box.offsetTop - clientHeight / 3;
    this.describe(this.selected);
  }

  // The search is for plain text, because names are full of the characters of regular expressions.
  find() {
    const text = this.search.value.toLowerCase();
    this.matches = text ? this.boxes.map(([name]) => name.toLowerCase().includes(text)) : null;
    const stacks = text ? this.root.stacks.filter((stack) => this.firstMatch(stack, PATH) >= 0) : [];
    this.matchingStacks = stacks.sort((a, b) => b[TIME] - a[TIME]);
    this.visited = new Set();
    const share = formatShare(timeOf(stacks) / this.total);
    this.found.textContent = stacks.length ? `Matches hold ${share} of the time. Enter goes to the next.` : '';
    if (text && !stacks.length) this.found.textContent = 'No match.';
    this.canvas.classList.toggle('searching', Boolean(text));
  }

  firstMatch(stack, from) {
    for (let i = from; i < stack.length; i++) if (this.matches[stack[i]]) return i;
    return -1;
  }

  goToNextMatch() {
    const nodeOf = (stack) =>
      stack
        .slice(PATH, this.firstMatch(stack, PATH) + 1)
        .reduce((node, id) => childrenOf(node).find((child) => child.id === id), this.root);
    if (!this.matchingStacks.length) return;
    let next = this.matchingStacks.find((stack) => !this.visited.has(stack));
    if (!next) [next, this.visited] = [this.matchingStacks[0], new Set()];
    const node = nodeOf(next);
    for (const stack of node.stacks) this.visited.add(stack);
    this.zoom(node);
  }

  isMatch(node) {
    if (!this.matches) return false;
    if (!node.members) return Boolean(this.matches[node.id]);
    return node.stacks.some((stack) => this.firstMatch(stack, PATH + node.depth - 1) >= 0);
  }

  nameOf(node) {
    if (node.members) return `${node.members.length.toLocaleString('en')} small`;
    return node.depth ? this.boxes[node.id][0] : 'all';
  }

  describe(node) {
    if (node === this.described) return;
    this.described = node;
    const where = this.boxes[node.id]?.[1];
    const own = timeOf(node.stacks.filter((stack) => stack.length === PATH + node.depth));
    const causes = causesOf(node).filter(({ time }, rank) => rank === 0 || time >= node.time / 100);
    const name = `${this.nameOf(node)}${node.members ? ' boxes' : ''}${where ? ` (${where})` : ''}`;
    const figures = [
      `${formatTime(node.time)}, ${formatShare(node.time / this.total)} of the time` +
        (own ? `; ${formatShare(own / this.total)} in its own code` : ''),
      causes.map(({ id, time }) => `${this.causes[id][1]} ${Math.round((100 * time) / node.time)}%`).join(', '),
    ].join('\n');
    this.detail.replaceChildren(element('b', 'clamped', `${name}\n`), figures);
  }

  boxOf(node) {
    const { start, time } = this.view;
    const left = Math.max((node.start - start) / time, 0);
    const width = Math.min((node.start + node.time - start) / time, 1) - left;
    const isWide = width * this.pixels >= LABEL_PX;
    const causes = causesOf(node);
    const box = this.coloured(element('div', 'box', isWide ? this.nameOf(node) : ''), causes[0].id);
    Object.assign(box, { node, title: this.nameOf(node) });
    box.style.cssText = `left: ${100 * left}%; width: ${100 * width}%; --depth: ${node.depth}`;
    box.classList.toggle('group', Boolean(node.members));
    box.classList.toggle('match', this.isMatch(node));
    box.classList.toggle('selected', node === this.selected);
    if (isWide && causes.length > 1) {
      const mix = box.appendChild(element('div', 'mix'));
      for (const cause of causes)
        mix.appendChild(this.coloured(element('div', ''), cause.id)).style.flex = cause.time / node.time;
    }
    return box;
  }

  draw() {
    this.pixels = this.graph.clientWidth;
    const shown = layOut(this.root, this.view, this.pixels || 1000);
    this.drawn = new Map(shown.map((node) => [node, this.boxOf(node)]));
    this.canvas.style.setProperty('--rows', shown.at(-1).depth + 1);
    this.canvas.replaceChildren(...this.drawn.values());
  }
}

for (const host of document.querySelectorAll('.flame')) new FlameGraph(host);
