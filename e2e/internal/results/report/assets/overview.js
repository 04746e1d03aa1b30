// The first screen: what is broken, what it shares, the matrix and the list of jobs.

const staleSourceSeconds = 2 * 86400;
const maxNamedJobs = 3;
const omittedCells = report.omitted.flatMap(({reason, cells}) => cells.map(at => ({reason, at})));

function headline() {
  const count = (...wanted) => report.jobs.filter(job => wanted.includes(job.state)).length;
  const total = report.jobs.length;
  const some = (n, what) => total === 1 ? `The job is ${what}` : `${n} of ${total} jobs ${n === 1 ? 'is' : 'are'} ${what}`;
  if (count('failing', 'setup')) return el('h1.bad', some(count('failing', 'setup'), 'failing'));
  if (count('worse')) return el('h1.bad', some(count('worse'), 'getting worse'));
  if (count('passing') === total) return el('h1.good', total === 1 ? 'The job is passing' : `All ${total} jobs are passing`);
  return el('h1', count('passing', 'flaky') ? 'No job is failing' : 'No job has a current result');
}

// The counts are the legend, and each is a filter.
function legend(params) {
  return el('nav.legend', {'aria-label': 'States'}, [...states].map(([state, {label, help}]) => {
    const count = state === 'omitted' ? omittedCells.length : report.jobs.filter(job => job.state === state).length;
    const chosen = params.get('state') === state;
    return count > 0 && el(`a.mark.${state}`, {href: linkTo({state: chosen ? null : state}), title: help, 'aria-current': chosen && 'true'},
      icon(state), `${count.toLocaleString('en')} ${label}`);
  }));
}

function findingCard(finding) {
  const jobs = finding.jobs.map(index => report.jobs[index]);
  const filters = Object.fromEntries(finding.where.map(term => [`is.${term.axis}`, term.value]));
  const first = finding.first && report.jobs[finding.first.job];
  const links = finding.where.length ? el('a', {href: linkTo({...noFilters(), ...filters})}, 'Show this part of the grid') : [
    jobs.slice(0, maxNamedJobs).map(job => el('a', {href: jobLink(job)}, jobs.length === 1 ? 'Open the job' : job.name)),
    jobs.length > maxNamedJobs && `and ${jobs.length - maxNamedJobs} more`,
  ];
  return el(`article.finding.is-${finding.state}`,
    badge(finding.state, ''),
    el('div',
      el('h2', finding.title),
      first && el('p', `${finding.first.lead} `, el('a', {href: jobLink(first, finding.first.run)}, `the run of ${when(finding.first.start)}`), '.'),
      finding.lines.map(line => el('p', line)),
      el('p.more', links)));
}

function historyBars(job) {
  const names = [...job.history].map(letter => outcomeOfLetter.get(letter));
  return el('span.history', {role: 'img', 'aria-label': `Oldest first: ${names.map(name => outcomes.get(name).label).join(', ')}`},
    names.map(name => el(`i.bar-${name}`)));
}

function jobList(jobs) {
  return el('section', el('h2', plural(jobs.length, 'job'), el('small', 'worst first; a tall bar is a failed run, and the newest is on the right')),
    el('ul.jobs', jobs.toSorted(worstFirst).map(job => el('li',
      badge(job.state),
      el('div', el('a', {href: jobLink(job)}, job.name), job.why && el('p', job.why),
        job.marked > 0 && el('p', `${plural(job.marked, 'run')} with files that could not be read`)),
      historyBars(job),
      el('span.dim', {title: job.last ? when(job.last) : undefined}, job.last ? `${span(Math.max(0, report.written - job.last))} ago` : '')))));
}

function omittedList(cells) {
  const sharedValues = group => report.axes.flatMap(axis => {
    const values = new Set(group.map(cell => cell.at[axis.index]));
    return values.size === 1 && !values.has('') ? [`${axis.name} ${[...values][0]}`] : [];
  });
  return el('section', el('h2', `${plural(cells.length, 'cell')} left out`),
    el('ul.reasons', [...Map.groupBy(cells, cell => cell.reason)].map(([reason, group]) => el('li',
      badge('omitted', String(group.length)), el('div', reason, el('p', sharedValues(group).join(', ')))))));
}

function results(params, axes) {
  const state = params.get('state');
  const find = (params.get('find') ?? '').toLowerCase();
  const inFilters = item => report.axes.every(axis => !params.has(filterKey(axis)) || item.at[axis.index] === params.get(filterKey(axis)));
  const jobs = report.jobs.filter(job => inFilters(job) && (!state || job.state === state) && job.name.toLowerCase().includes(find));
  const omitted = find || (state && state !== 'omitted') ? [] : omittedCells.filter(inFilters);
  const narrowed = Object.keys(noFilters()).some(key => params.has(key));
  return el('div', {id: 'results'},
    narrowed && el('p.narrowed', `Showing ${jobs.length} of ${plural(report.jobs.length, 'job')}. `, el('a', {href: linkTo(noFilters())}, 'Show all')),
    axes.rows && jobs.length + omitted.length > 0 && matrix(jobs, omitted, axes),
    jobs.length > 0 && jobList(jobs),
    omitted.length > 0 && omittedList(omitted));
}

function overview(params) {
  const axes = pivot(params);
  // Typing redraws the results alone, and adds nothing to the browser's history.
  const search = event => {
    history.replaceState(null, '', linkTo({find: event.target.value}));
    document.getElementById('results').replaceWith(results(view(), axes));
  };
  const age = report.written - report.newest;
  const local = report.jobs.filter(job => job.local).length;
  return [
    headline(),
    legend(params),
    report.newest > 0 && age > staleSourceSeconds && el('p.notice', `The newest run here began ${span(age)} before this page was written.`),
    local > 0 && el('p.dim.aside', `${local === report.jobs.length ? 'These jobs' : plural(local, 'job')} last ran on a local cluster, by prowgrid run, and not on Prow.`),
    el('div.findings', report.findings.map(findingCard)),
    el('div.toolbar',
      axes.rows && [pivotControls(axes), filterControls(params, axes)],
      el('input', {id: 'find', type: 'search', placeholder: 'Find a job', 'aria-label': 'Find a job', value: params.get('find') ?? '', input: search})),
    results(params, axes),
  ];
}
