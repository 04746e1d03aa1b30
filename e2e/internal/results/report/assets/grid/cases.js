// Test cases across jobs: the failing, then the flaky.

const maxCasesDrawn = 100;
const maxMessagesDrawn = 10;
const failuresIn = history => [...history].filter(letter => letter === 'f').length;

// How a case can stand in a job, worst first.
const standings = new Map(Object.entries({
  failing: {look: 'failing', label: 'failing', lead: 'Failing in'},
  flaky: {look: 'flaky', label: 'flaky', lead: 'Flaky in'},
  gone: {look: 'unknown', label: 'no longer run', lead: 'No longer run in'},
  mended: {look: 'passing', label: 'mended', lead: 'Mended in'},
}));
const rankOf = cell => [...standings.keys()].indexOf(cell.standing);

function caseCellRow(cell) {
  const job = report.jobs[cell.job];
  return el('li',
    el('a', {href: jobLink(job, cell.run)}, job.name),
    historyBars(cell.history),
    el('span.dim', `${failuresIn(cell.history)} of ${cell.history.length}`));
}

// The jobs, failures and runs of one sentence are those of the same cells.
function standingSentence([standing, cells]) {
  const history = cells.map(cell => cell.history).join('');
  const failed = `${failuresIn(history)} of ${plural(history.length, 'recent run')}`;
  return `${standings.get(standing).lead} ${plural(cells.length, 'job')}, where it failed ${failed}.`;
}

function caseRow(testCase, selected) {
  const cells = testCase.cells.toSorted((a, b) => rankOf(a) - rankOf(b));
  const [first, ...others] = [...Map.groupBy(cells, cell => cell.standing)].map(standingSentence);
  // What the jobs share, and where it passes, are facts of the whole grid.
  const facts = selected.narrowed ? [first, ...others] : [
    first, testCase.shared, ...others, testCase.passing > 0 && `It always passed in ${plural(testCase.passing, 'other job')}.`,
  ];
  const messages = [...new Set(cells.flatMap(cell => messagesOf(testCase, cell)))];
  const message = messages.find(selected.mentions) ?? messages[0];
  const {look, label} = standings.get(cells[0].standing);
  const heading = [
    badge(look, label),
    el('div', el('b', testCase.name), el('p', facts.filter(Boolean).join(' ')), message && el('p.message', message)),
  ];
  const quotes = () => [...new Set([message, ...messages])].slice(0, maxMessagesDrawn).map(text => text && el('pre', text));
  const row = fold(`case ${testCase.name}`, heading, () => [el('ul.cells', cells.map(caseCellRow)), quotes()]);
  row.classList.add('case');
  return row;
}

function caseList(cases, selected) {
  const worst = testCase => Math.min(...testCase.cells.map(rankOf));
  const ranked = cases.toSorted((a, b) => worst(a) - worst(b));
  const rows = some => oneTabStop(el('div.cases', some.map(testCase => caseRow(testCase, selected))), 'summary');
  const rest = ranked.slice(maxCasesDrawn);
  return [rows(ranked.slice(0, maxCasesDrawn)), rest.length > 0 && fold('more cases', `${rest.length} more`, () => rows(rest))];
}

function casesView(params, selected) {
  const cases = selected.cases();
  const none = report.cases.length ? 'No failing or flaky case matches.' : 'No test case failed in the recent runs.';
  return [
    cases.length ? caseList(cases, selected) : el('p.dim', none),
    report.moreCases > 0 && el('p.dim.aside', `The page had no room for ${plural(report.moreCases, 'case')} that failed less.`),
  ];
}
