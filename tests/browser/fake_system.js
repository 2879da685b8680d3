// Runs mb server on an invented machine: 128 CPUs, three disks and two interfaces. The server has
// its own mount namespace, in which files that this module keeps writing stand in for those of /proc.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, writeSync } from 'node:fs';
import { createInterface } from 'node:readline';

export const CPUS = 128;
const TICK_MS = 100;
const GIB_IN_KIB = 2 ** 20;

const range = (count) => [...Array(count).keys()];
// Numbers have one width, so that a file never shrinks while the server reads it.
const columns = (...numbers) => numbers.map((number) => String(number).padStart(12)).join(' ');

// Each gives a file's text after so many ticks. CPU n is busy for n % 10 tenths of the time.
const FILES = {
  stat(ticks) {
    const busy = range(CPUS).map((cpu) => (cpu % 10) * ticks);
    const line = (name, user, all) => `${name} ${columns(user, 0, 0, all - user)} 0 0 0 0 0 0\n`;
    const total = line('cpu ', busy.reduce((a, b) => a + b), 10 * ticks * CPUS);
    return `${total}${busy.map((user, cpu) => line(`cpu${cpu}`, user, 10 * ticks)).join('')}` +
      `intr ${columns(500 * ticks)}\nctxt ${columns(900 * ticks)}\n`;
  },
  interrupts: (ticks) =>
    `${range(CPUS).map((cpu) => ` CPU${cpu}`).join('')}\n` +
    ` 24: ${columns(...range(CPUS).map((cpu) => (cpu === 5 ? 400 * ticks : 0)))} PCI-MSI eth0\n`,
  diskstats: (ticks) =>
    ['nvme10n1', 'nvme1n1', 'nvme2n1']
      .map((name, i) => `259 ${i} ${name} ${columns(...[1234, 0, 98765, 150, 567, 0, 45678, 90, 0, 99, 240].map((n) => n * ticks))}\n`)
      .join(''),
  dev: (ticks) =>
    `Inter-|\n face |\n${['eth10', 'eth2'].map((name) => `${name}: ${columns(5e5 * ticks, ticks)} 0 0 0 0 0 0 ${columns(2e4 * ticks, ticks)} 0 0 0 0 0 0\n`).join('')}`,
  meminfo: (ticks, dirtyKib) =>
    Object.entries({ MemTotal: 64, MemFree: 30, MemAvailable: 48, Buffers: 0, Cached: 20, SReclaimable: 0, Dirty: dirtyKib / GIB_IN_KIB })
      .map(([name, gib]) => `${name}: ${columns(gib * GIB_IN_KIB)} kB\n`)
      .join(''),
};

const BIND_AND_RUN = `
  echo "$1" >/proc/sys/kernel/hostname && shift
  for file in stat interrupts diskstats meminfo; do mount --bind $file /proc/$file || exit; done
  mount --bind . /proc/$$/net || exit
  exec "$@"`;

// Writes its files in the current folder.
export class FakeSystem {
  dirtyKib = 0;
  #ticks = 0;
  #files = Object.entries(FILES).map(([name, text]) => [openSync(name, 'w'), text]);
  #timer = setInterval(() => this.tick(), TICK_MS);
  #servers = [];

  constructor() {
    this.tick();
  }

  tick() {
    this.#ticks++;
    for (const [fd, text] of this.#files) writeSync(fd, text(this.#ticks, this.dirtyKib), 0);
  }

  // Gives the server's process, with its `url` and `port`, and `stop` to end it.
  async serve(hostname, ...options) {
    const port = options.includes('--port') ? [] : ['--port', '0'];
    const command = ['--mount', '--uts', 'sh', '-c', BIND_AND_RUN, 'sh', hostname, process.env.MB, 'server'];
    const server = spawn('unshare', [...command, ...port, ...options], { stdio: ['ignore', 'pipe', 'inherit'] });
    const exited = once(server, 'exit');
    server.stop = () => (server.kill('SIGKILL'), exited);
    this.#servers.push(server);
    [server.url] = await Promise.race([once(createInterface(server.stdout), 'line'), exited]);
    server.port = new URL(server.url).port;
    return server;
  }

  async close() {
    clearInterval(this.#timer);
    await Promise.all(this.#servers.map((server) => server.stop()));
    for (const [fd] of this.#files) closeSync(fd);
  }
}
