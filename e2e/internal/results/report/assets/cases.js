// Test cases across jobs: the failing, then the flaky.

const maxCasesDrawn = 100;
const failuresIn = history => [...history].filter(letter => letter === 'f').length;

// A case that failed in one stretch and has passed since was mended. One that comes and goes is flaky.
function standingOf(cells) {
  if (cells.some(cell => cell.failing)) return 'failing';
  return cells.every(cell => /^p*f{2,}p*$/.test(cell.history)) ? 'mended' : 'flaky';
}

function caseCellRow(cell) {
  const job = report.jobs[cell.job];
  return el('li',
    el('a', {href: jobLink(job, cell.run)}, job.name),
    historyBars(cell.history),
    el('span.dim', `${failuresIn(cell.history)} of ${cell.history.length}`));
}

function caseRow(testCase, words) {
  const cells = testCase.shown.toSorted((a, b) => Boolean(b.failing) - Boolean(a.failing));
  const standing = standingOf(cells);
  const history = cells.map(cell => cell.history).join('');
  const failingNow = cells.filter(cell => cell.failing).length;
  const where = standing === 'failing' ? `Fails in ${plural(failingNow, 'job')}` : `Failed in ${plural(cells.length, 'job')}`;
  const facts = [
    `${where}: ${failuresIn(history)} of ${plural(history.length, 'recent run')}.`,
    cells.length === testCase.cells.length && testCase.shared,
    testCase.passing > 0 && `It always passed in ${plural(testCase.passing, 'other job')}.`,
  ];
  const found = message => words.length > 0 && words.some(word => searchable(message).includes(word));
  const message = testCase.messages.find(found) ?? testCase.messages[0];
  return el('details.case', {'data-key': `case ${testCase.name}`},
    el('summary', {'data-key': `summary ${testCase.name}`},
      standing === 'mended' ? badge('passing', 'mended') : badge(standing),
      el('div', el('b', testCase.name), el('p', facts.filter(Boolean).join(' ')), message && el('p.message', message))),
    oneTabStop(el('ul.cells', cells.map(caseCellRow)), 'a'),
    testCase.messages.map(text => el('pre', text)));
}

function casesView(cases, words) {
  if (!report.cases.length) return el('p.dim', 'No failing case was found in these runs.');
  if (!cases.length) return el('p.dim', 'No failing or flaky case matches.');
  const order = ['failing', 'flaky', 'mended'];
  const ranked = cases.toSorted((a, b) => order.indexOf(standingOf(a.shown)) - order.indexOf(standingOf(b.shown)));
  const hidden = Math.max(0, ranked.length - maxCasesDrawn);
  return [
    oneTabStop(el('div.cases', ranked.slice(0, maxCasesDrawn).map(testCase => caseRow(testCase, words))), 'summary'),
    hidden > 0 && el('p.dim.aside', `And ${hidden} more. Search to see them.`),
    report.moreCases > 0 && el('p.dim.aside', `The page had no room for ${plural(report.moreCases, 'case')} that failed less.`),
  ];
}
