// The first screen: what is broken and what changed, and then the grid by state, by figure or by test case.

const staleSourceSeconds = 2 * 86400;
const maxNamedJobs = 3;

function headline(jobs) {
  const count = (...wanted) => jobs.filter(job => wanted.includes(job.state)).length;
  const total = jobs.length;
  const some = (n, what) => total === 1 ? `The job is ${what}` : `${n} of ${total} jobs ${n === 1 ? 'is' : 'are'} ${what}`;
  const unjudged = count('unknown', 'stale');
  if (!total) return el('h1', 'No job matches');
  if (count('failing', 'setup')) return el('h1.bad', some(count('failing', 'setup'), 'failing'));
  if (count('worse')) return el('h1.bad', some(count('worse'), 'getting worse'));
  if (count('passing') === total) return el('h1.good', total === 1 ? 'The job is passing' : `All ${total} jobs are passing`);
  if (!count('passing', 'flaky')) return el('h1', 'No job has a current result');
  return el('h1', unjudged ? some(unjudged, 'without a current result') : 'No job is failing');
}

// The counts are the legend, and each is a filter.
function legend(params, {counted, countedOmitted}) {
  const links = [...states].map(([state, {label, help}]) => {
    const count = state === 'omitted' ? countedOmitted.length : counted.filter(job => job.state === state).length;
    const chosen = params.get('state') === state;
    const attributes = {
      href: linkTo({state: chosen ? null : state, tab: null, figure: null}),
      title: help, 'aria-current': chosen && 'true', 'data-key': `count ${state}`, 'data-reveal': '#results',
    };
    return (count > 0 || chosen) && el(`a.mark.${state}`, attributes, icon(state), `${count.toLocaleString('en')} ${label}`);
  });
  return oneTabStop(el('nav.legend', {'aria-label': 'States'}, links), 'a');
}

function findingLinks(finding) {
  const jobs = finding.jobs.map(index => report.jobs[index]);
  if (finding.where.length) {
    const filters = Object.fromEntries(finding.where.map(term => [`is.${term.axis}`, term.value]));
    const href = linkTo({...noFilters(), ...filters});
    return el('a', {href, 'data-reveal': '#results', 'data-key': `part ${finding.title}`}, 'Show this part of the grid');
  }
  const link = job => el('a', {href: jobLink(job), 'data-key': `finding ${job.name}`}, jobs.length === 1 ? 'Open the job' : job.name);
  const rest = jobs.slice(maxNamedJobs);
  return [
    jobs.slice(0, maxNamedJobs).map(link),
    rest.length > 0 && el('a', {href: linkTo({state: finding.state, tab: null, figure: null}), 'data-reveal': '#results'},
      `and ${rest.length} more`),
  ];
}

function findingCard(finding) {
  const {first} = finding;
  const since = first && el('p', `${first.lead} `,
    el('a', {href: jobLink(report.jobs[first.job], first.run)}, `the run of ${when(first.start)}`), '.');
  return el(`article.finding.is-${finding.state}`,
    badge(finding.state, ''),
    el('div',
      el('h2', finding.title),
      finding.lines.map(line => el('p', line)),
      since,
      changedList(finding.changed),
      el('p.more', findingLinks(finding))));
}

function summary(params, chosen) {
  const local = report.jobs.filter(job => job.local).length;
  const whose = local === report.jobs.length ? 'These jobs' : plural(local, 'job');
  const quiet = report.written - report.newest;
  const shown = new Set(chosen.counted.map(job => job.index));
  const findings = report.findings.filter(finding => finding.jobs.some(index => shown.has(index)));
  return [
    headline(chosen.counted),
    legend(params, chosen),
    report.newest > 0 && quiet > staleSourceSeconds && el('p.notice', `The newest run here began ${ago(report.newest)}.`),
    local > 0 && el('p.dim.aside', `${whose} last ran on a local cluster, by prowgrid run, and not on Prow.`),
    oneTabStop(el('div.findings', findings.map(findingCard)), 'a'),
  ];
}

function jobList(jobs) {
  const row = job => el('li',
    badge(job.state),
    el('div',
      el('a', {href: jobLink(job), 'data-key': `row ${job.name}`}, job.name),
      job.why && el('p', job.why),
      job.marked > 0 && el('p', `${plural(job.marked, 'run')} with files that could not be read`)),
    historyBars(job.history),
    el('span.dim', job.last > 0 && [{title: when(job.last)}, ago(job.last)]));
  return el('section',
    el('h2', plural(jobs.length, 'job'), el('small', 'worst first; a tall bar is a failed run, and the newest is on the right')),
    oneTabStop(el('ul.jobs', jobs.toSorted(worstFirst).map(row)), 'a'));
}

function omittedList(cells) {
  const fewCells = 3;
  const row = ([reason, group]) => {
    const names = some => some.map(cell => el('p', cellName(cell, report.axes)));
    const rest = group.slice(fewCells);
    const list = el('div');
    const more = el('details', {toggle: () => list.replaceChildren(...names(rest))}, el('summary', `${rest.length} more`), list);
    return el('li', badge('omitted', String(group.length)), el('div', reason, names(group.slice(0, fewCells)), rest.length > 0 && more));
  };
  return el('section',
    el('h2', `${plural(cells.length, 'cell')} left out`),
    oneTabStop(el('ul.reasons', [...Map.groupBy(cells, cell => cell.reason)].map(row)), 'summary'));
}

function statesView({jobs, omitted, cases, words}, axes) {
  const found = cases.filter(testCase => words.some(word => testCase.text.includes(word)));
  return [
    axes.rows && jobs.length + omitted.length > 0 && matrix(jobs, omitted, axes, stateCells),
    jobs.length > 0 && jobList(jobs),
    found.length > 0 && el('section', el('h2', plural(found.length, 'test case')), casesView(found, words)),
    omitted.length > 0 && omittedList(omitted),
  ];
}

function tabOf(params) {
  if (params.has('figure') && report.figures.length) return 'figures';
  return params.get('tab') === 'cases' ? 'cases' : 'states';
}

function tabs(params, chosen) {
  const tab = (name, changes, ...label) => el('a', label,
    {href: linkTo({tab: null, figure: null, ...changes}), 'aria-current': tabOf(params) === name && 'page', 'data-key': `tab ${name}`});
  return el('nav.tabs', {'aria-label': 'Views'},
    tab('states', {}, 'States'),
    report.figures.length > 0 && tab('figures', {figure: chosenFigure(params).name}, 'Figures'),
    tab('cases', {tab: 'cases'}, 'Test cases ', el('span.dim', String(chosen.cases.length))));
}

function results(params, chosen, axes) {
  const body = {
    states: () => statesView(chosen, axes),
    figures: () => figuresView(chosenFigure(params), chosen.jobs, axes),
    cases: () => casesView(chosen.cases, chosen.words),
  }[tabOf(params)];
  return [
    chosen.narrowed && el('p.narrowed', `Showing ${chosen.jobs.length} of ${plural(report.jobs.length, 'job')}. `,
      el('a', {href: linkTo(noFilters()), 'data-key': 'show all'}, 'Show all')),
    body(),
  ];
}

// The overview is built once and filled again for each view. The search box is never replaced, so typing is not disturbed.
const findBox = el('input', {
  id: 'find', type: 'search', placeholder: 'Find a job, a case or a message', 'aria-label': 'Find a job, a case or a message',
  input: () => {
    // Typing adds nothing to the browser's history.
    history.replaceState(null, '', linkTo({find: findBox.value}));
    draw();
  },
});
const regions = {summary: el('div'), tabs: el('div'), controls: el('div.toolbar'), results: el('div', {id: 'results', tabindex: -1})};
const overview = el('div', regions.summary, el('div.bar', regions.tabs, findBox), regions.controls, regions.results);

function fillOverview(params) {
  const chosen = selection(params);
  const tab = tabOf(params);
  const figure = tab === 'figures' && chosenFigure(params);
  const jobs = figure ? report.jobs.filter(job => job.figures[figure.index]) : report.jobs;
  const axes = pivot(params, jobs);
  const fill = (region, ...content) => region.replaceChildren(...el('div', content).childNodes);
  const unknown = params.has('job') && el('p.notice', `This report has no job named ${params.get('job')}.`);
  fill(regions.summary, unknown, summary(params, chosen));
  fill(regions.tabs, tabs(params, chosen));
  fill(regions.controls,
    figure && figureControl(figure),
    axes.rows && tab !== 'cases' && pivotControls(axes),
    filterControls(params, tab === 'cases' ? {} : axes, jobs));
  fill(regions.results, results(params, chosen, axes));
  const find = params.get('find') ?? '';
  if (findBox.value !== find) findBox.value = find;
}
