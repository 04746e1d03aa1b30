// Elements and states. Data reaches the page through text nodes and attributes only.

const report = JSON.parse(document.getElementById('data').textContent);

function el(spec, ...children) {
  const [tag, ...classes] = spec.split('.');
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node || typeof child === 'string' || typeof child === 'number') {
      if (child !== '') node.append(child);
    } else if (child) {
      for (const [name, value] of Object.entries(child)) {
        if (typeof value === 'function') node.addEventListener(name, value);
        else if (value !== undefined && value !== false) node.setAttribute(name, value === true ? '' : value);
      }
    }
  }
  return node;
}

// Worst first. Each has its own shape, so that colour is never the only sign.
const circle = 'M8 2.5a5.5 5.5 0 1 0 .01 0';
const states = new Map(Object.entries({
  failing: {label: 'failing', help: 'The last run failed.', path: 'M4 4l8 8M12 4l-8 8'},
  setup: {label: 'failing in setup', help: 'The last run failed before any test.', path: 'M8 3v6.2M8 12.6v.2'},
  worse: {label: 'getting worse', help: 'A headline figure is worse than it was.', path: 'M3 12.5L13 3.5M7.5 3.5H13V9'},
  flaky: {label: 'flaky', help: 'The last run passed, but the last ten went back and forth.', path: 'M2 9.5C4 3 6.5 5 8 8s4 5 6-1.5'},
  stale: {label: 'stale', help: 'It has not run for much longer than usual.', path: `${circle}M8 5.3V8.3l2 1.2`},
  unknown: {
    label: 'no result',
    help: 'Its last runs were aborted, never ended, or cannot be read.',
    path: 'M5.3 5.8C5.5 2 11 2.5 10.7 5.8 10.5 7.8 8 7.5 8 9.7M8 12.8v.2',
  },
  running: {label: 'running', help: 'Its first run has not ended.', path: 'M5.5 3.5v9L12.5 8z'},
  passing: {label: 'passing', help: 'The last run passed.', path: 'M3.3 8.5l3.2 3.2 6.2-7.2'},
  paused: {label: 'paused', help: 'The spec pauses this job, with a reason.', path: 'M5.8 4v8M10.2 4v8'},
  unasked: {label: 'not asked for', help: 'It runs on pull requests, and none has asked for it.', path: 'M4 8h.2M8 8h.2M12 8h.2'},
  never: {label: 'never run', help: 'The spec has this job, and the source has no run of it.', path: 'M4.5 8h7'},
  omitted: {label: 'left out', help: 'The spec leaves this cell out, with a reason.', path: `${circle}M4.2 11.8l7.6-7.6`},
}));
const severity = [...states.keys()];

// A run's outcome, and the state whose look it borrows.
const outcomes = new Map(Object.entries({
  passed: {state: 'passing', label: 'passed'},
  failed: {state: 'failing', label: 'failed'},
  setup: {state: 'setup', label: 'setup failed'},
  aborted: {state: 'unknown', label: 'aborted'},
  conflicted: {state: 'unknown', label: 'merge conflict'},
  running: {state: 'running', label: 'running'},
  unknown: {state: 'unknown', label: 'no result'},
}));
const outcomeOfLetter = new Map([...outcomes.keys()].map(name => [name[0], name]));

function drawing(viewBox, outline) {
  const namespace = 'http://www.w3.org/2000/svg';
  const svg = document.createElementNS(namespace, 'svg');
  const path = svg.appendChild(document.createElementNS(namespace, 'path'));
  svg.setAttribute('viewBox', viewBox);
  svg.setAttribute('aria-hidden', 'true');
  path.setAttribute('d', outline);
  return svg;
}

const icon = state => drawing('0 0 16 16', states.get(state).path);
const badge = (state, label = states.get(state).label) => el(`span.mark.${state}`, icon(state), label);

const section = (title, ...content) => el('section', el('h2', title), content);
const notice = text => el('p.notice', text);

// unpack opens data that is stored as gzipped JSON, to keep the page small.
async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), character => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).json();
}

// A row of the table is a list of its cells' contents.
function table(titles, rows) {
  const plain = el('table.plain',
    el('thead', el('tr', titles.map(title => el('th', {scope: 'col'}, title)))),
    el('tbody', rows.map(row => el('tr', row.map(content => el('td', content))))));
  return el('div.scroll', plain);
}

// A menu's options are [value, text] or [value, text, disabled].
function menu(id, label, options, current, change) {
  return el('label.menu', el('span', label),
    el('select', {id, change: event => change(event.target.value)},
      options.map(([value, text, disabled]) => el('option', {value, disabled, selected: value === current}, text))));
}

// A bar for each run, from its outcome's first letter.
function historyBars(letters) {
  const names = [...letters].map(letter => outcomeOfLetter.get(letter));
  return el('span.history', {role: 'img', 'aria-label': `Oldest first: ${names.map(name => outcomes.get(name).label).join(', ')}`},
    names.map(name => el(`i.bar-${name}`)));
}
