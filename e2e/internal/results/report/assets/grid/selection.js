// What an address selects of the jobs, the cells left out and the test cases.
// Every count below the cards comes from here, and a number on a link is taken from that link's own address.

const filterKey = axis => `is.${axis.name}`;

// An axis knows its place in a job's `at`, which holds '' where the job has no value.
report.axes.forEach((axis, index) => { axis.index = index; });
report.jobs.forEach((job, index) => { job.index = index; });

const omittedCells = report.omitted.flatMap(({reason, cells}) => cells.map(at => ({reason, at, state: 'omitted'})));
const axisWords = item => report.axes.filter(axis => item.at[axis.index]).map(axis => `${axis.name} ${item.at[axis.index]}`);
const identityOf = item => [item.name ?? '', ...axisWords(item), states.get(item.state).label].join('\n');
const messagesOf = (testCase, cell) => cell.messages.map(index => testCase.messages[index]);

// startsAWord is true after a mark or a space, at the C of InstanceCapacity, and at the 1 of v1.36.
function startsAWord(text, at) {
  const before = text.slice(Math.max(0, at - 2), at);
  if (!/[a-z\d]$/i.test(before) || !/[a-z\d]/i.test(text[at])) return true;
  return (/[a-z]$/.test(before) && /[A-Z]/.test(text[at])) || (/^\W?v$/.test(before) && /\d/.test(text[at]));
}

// finder gives a test for one typed word: "up" is not in cgroupv1, nor "5" in 50, and "v1.36" is in a name that ends in 1-36.
function finder(word) {
  const parts = word.replace(/^v(?=\d)/i, '').split(/[-._]/).map(part => part.replace(/[\\^$*+?()[\]{}|]/g, '\\$&'));
  const pattern = new RegExp(parts.join('[-._]') + (/\d$/.test(word) ? '(?!\\d)' : ''), 'gi');
  return text => [...text.matchAll(pattern)].some(match => startsAWord(text, match.index));
}

// search finds the things of each kind that hold every word. A job holds the words of its own failures too.
function search(typed) {
  const finders = typed.split(/\s+/).filter(Boolean).map(finder);
  const holdsAll = (...texts) => finders.every(finds => texts.some(finds));
  const jobs = new Set(report.jobs.filter(job => holdsAll(identityOf(job), job.why ?? '', job.failures ?? '')));
  const cells = new Set();
  for (const testCase of report.cases) {
    for (const cell of testCase.cells) {
      const job = report.jobs[cell.job];
      if (!holdsAll(identityOf(job), testCase.name, ...messagesOf(testCase, cell))) continue;
      cells.add(cell);
      jobs.add(job);
    }
  }
  const omitted = new Set(omittedCells.filter(cell => holdsAll(identityOf(cell), cell.reason)));
  return {typed, jobs, cells, omitted, mentions: text => finders.some(finds => finds(text))};
}

let lastSearch = null;

function select(params) {
  const typed = (params.get('find') ?? '').trim();
  if (typed && lastSearch?.typed !== typed) lastSearch = search(typed);
  const found = typed ? lastSearch : null;
  const state = params.get('state');
  const card = params.has('card') ? new Set(report.findings[params.get('card')]?.jobs) : null;
  const filters = report.axes.filter(axis => params.has(filterKey(axis))).map(axis => ({axis, value: params.get(filterKey(axis))}));

  const inState = item => !state || item.state === state;
  const isChosen = job => inState(job) && (!card || card.has(job.index)) && filters.every(({axis, value}) => job.at[axis.index] === value);
  // A cell that is left out is of no kind, so it stays under any.
  const inFilters = cell => filters.every(({axis, value}) => cell.at[axis.index] === value || axis.name === 'kind');
  const keepsCell = cell => isChosen(report.jobs[cell.job]) && (!found || found.cells.has(cell));
  return {
    narrowed: Boolean(found || state || card || filters.length),
    mentions: text => Boolean(found?.mentions(text)),
    jobs: () => report.jobs.filter(job => isChosen(job) && (!found || found.jobs.has(job))),
    omitted: () => omittedCells.filter(cell => !card && inState(cell) && inFilters(cell) && (!found || found.omitted.has(cell))),
    cases: () => report.cases
      .map(testCase => ({...testCase, cells: testCase.cells.filter(keepsCell)}))
      .filter(testCase => testCase.cells.length > 0),
  };
}

// countOf gives how many things an address lists: test cases, cells left out, or else jobs.
function countOf(params) {
  const selected = select(params);
  if (params.get('tab') === 'cases') return selected.cases().length;
  if (params.get('state') === 'omitted') return selected.omitted().length;
  if (params.has('figure')) return withFigure(selected.jobs(), chosenFigure(params)).length;
  return selected.jobs().length;
}

// countLink is the one way to put a number on a link. It gives nothing where the link would open nothing.
function countLink(spec, params, label, attributes = {}) {
  const count = countOf(params);
  return count > 0 && el(spec, {href: `#${params}`, 'data-count': count, ...attributes}, label(count));
}

function stateCount(spec, params, state, place) {
  const {label, help} = states.get(state);
  const attributes = {title: help, 'data-key': `${place} ${state}`};
  return countLink(`a.mark.${state}${spec}`, params, count => [icon(state), el('span', `${count.toLocaleString('en')} ${label}`)], attributes);
}
