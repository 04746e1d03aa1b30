// The grid's page: the summary, and under it the views of whatever the address selects.

// A view is a tab. Its address has `tab=NAME`, and it is drawn by draw(params, selected, axes).
// One with a matrix says which jobs that is of, and what a pair of axes costs.
// One with packed data has load(), and one that searches things of its own has ownSearch.
const views = [
  {name: 'states', title: 'States', draw: statesView, matrix: {jobsOf: jobs => jobs, costOf: stateCost}},
  report.figures.length > 0 && {
    name: 'figures', title: 'Figures', draw: figuresView, control: params => figureControl(chosenFigure(params)),
    matrix: {jobsOf: (jobs, params) => withFigure(jobs, chosenFigure(params)), costOf: figureCost},
  },
  {name: 'cases', title: 'Test cases', draw: casesView, counted: true},
  report.ran.tests > 0 && {name: 'ran', title: 'Tests run', draw: ranView, load: loadRan, ownSearch: true},
].filter(Boolean);

function viewOf(params) {
  const name = params.has('figure') ? 'figures' : params.get('tab');
  return views.find(candidate => candidate.name === name) ?? views[0];
}

function tabs(params) {
  const tab = candidate => {
    const address = viewWith({rows: null, columns: null, figure: null, tab: candidate.name});
    const count = candidate.counted && countOf(address);
    const attributes = {href: `#${address}`, 'aria-current': candidate === viewOf(params) && 'page', 'data-key': `tab ${candidate.name}`};
    return el('a', attributes, candidate.title, count > 0 && [{'data-count': count}, ' ', el('span.dim', String(count))]);
  };
  return el('nav.tabs', {'aria-label': 'Views'}, views.map(tab));
}

// matchLine says what is selected, of each kind.
function matchLine(params, selected) {
  const jobs = selected.jobs().length;
  const card = report.findings[params.get('card')];
  const chosen = params.get('state');
  const counts = (chosen ? severity.filter(state => state === chosen) : severity)
    .map(state => stateCount('', viewWith({tab: null, figure: null, state}), state, 'match'));
  const cases = countLink('a', viewWith({figure: null, tab: 'cases'}), count => plural(count, 'test case'), {'data-key': 'match cases'});
  const all = new URLSearchParams([...params].filter(([key]) => key === 'tab' || key === 'figure'));
  let text = jobs ? `${jobs} of ${plural(report.jobs.length, 'job')}` : 'No job';
  if (card) text += `, from “${card.title}”`;
  return el('p.matches', chosen !== 'omitted' && el('b', text), counts, cases, el('a.all', {href: `#${all}`, 'data-key': 'show all'}, 'Show all'));
}

// The overview is built once and filled again for each view. The search box is never replaced, so typing is not disturbed.
let overview = null;

function buildOverview() {
  const parts = {
    unknown: el('div'), tabs: el('div'), controls: el('div.toolbar'), results: el('div', {id: 'results'}),
    find: searchBox('find', 'Find a job, a state, a case or a message'),
  };
  const explorer = el('div.explorer', {'data-shows': 'tab figure state card find is rows columns'},
    el('div.bar', parts.tabs, parts.find), parts.controls, parts.results);
  return {...parts, whole: el('div', parts.unknown, summary(), explorer)};
}

function overviewScreen(params) {
  overview ??= buildOverview();
  const shown = viewOf(params);
  const selected = select(shown.ownSearch ? viewWith({find: null}) : params);
  const jobsOf = jobs => shown.matrix ? shown.matrix.jobsOf(jobs, params) : jobs;
  // The axes do not follow the search, or the matrix would turn at each key.
  const axes = shown.matrix && pivot(params, jobsOf(select(viewWith({find: null})).jobs()), shown.matrix.costOf);
  const fill = (region, ...content) => region.replaceChildren(...el('div', content).childNodes);

  fill(overview.unknown, params.has('job') && notice(`This report has no job named ${params.get('job')}.`));
  fill(overview.tabs, tabs(params));
  fill(overview.controls, shown.control?.(params), axes?.rows && pivotControls(axes), filterControls(params, axes, jobsOf(report.jobs)));
  fill(overview.results, selected.narrowed && matchLine(params, selected), shown.draw(params, selected, axes));
  overview.results.classList.toggle('narrowed', params.size > 0);
  const typed = params.get('find') ?? '';
  if (overview.find.value !== typed) overview.find.value = typed;
  return overview.whole;
}

const jobNamed = params => report.jobs.find(job => job.name === params.get('job'));
const screenOf = params => jobNamed(params)?.name ?? null;

async function screenFor(params) {
  const job = jobNamed(params);
  if (!job) await viewOf(params).load?.();
  if (!job) return () => overviewScreen(params);
  const detail = await detailOf(job);
  return () => jobScreen(job, detail, params);
}
