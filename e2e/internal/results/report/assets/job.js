// One job: its runs, what failed in the chosen one, and its figures over time.

const maxOpenFigures = 8;
const unpacked = new Map();

// A job's runs are stored compressed, and unpacked when it is first opened.
async function detailOf(job) {
  if (!unpacked.has(job)) {
    const bytes = Uint8Array.from(atob(job.detail), character => character.charCodeAt(0));
    unpacked.set(job, await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).json());
  }
  return unpacked.get(job);
}

function runStrip(job, runs, chosen) {
  return el('nav.runs', {'aria-label': 'Runs, oldest first'}, runs.map(run => {
    const {state, label} = outcomes.get(run.outcome);
    const description = `${when(run.start)}: ${label}${run.problems ? ', with files that could not be read' : ''}`;
    return [
      run.pins && el('span.pin', {title: run.pins.map(pin => `${pin.name}: ${pin.from} → ${pin.to}`).join('\n')}, 'pin'),
      el(`a.mark.tile.${state}${run.problems ? '.marked' : ''}`,
        {href: jobLink(job, run.id), title: description, 'aria-label': description, 'aria-current': run === chosen && 'true'}, icon(state)),
    ];
  }));
}

function runPanel(run) {
  const {state, label} = outcomes.get(run.outcome);
  const failures = run.failures ?? [];
  const facts = [when(run.start), run.seconds && `took ${span(run.seconds)}`,
    run.cases && `${run.failed ? `${run.failed} of ${plural(run.cases, 'case')} failed` : `${plural(run.cases, 'case')} passed`}`,
    run.local && 'on a local cluster'];
  return el('section.panel', {id: 'run'},
    el('div.heading', badge(state, run.step ? `${run.step} failed` : label), el('h2', `Run ${run.id}`),
      run.url && el('a.out', {href: run.url, rel: 'noreferrer'}, 'Open in Prow'),
      run.log && el('a.out', {href: run.log}, 'Build log')),
    el('p.dim', facts.filter(Boolean).join(' · ')),
    run.note && el('p', run.note),
    run.pins?.map(pin => el('p.pinned', el('span.pin', 'pin'), ` ${pin.name} changed from `, el('code', pin.from), ' to ', el('code', pin.to))),
    run.problems?.map(problem => el('p.notice', problem)),
    failures.map((failure, index) => el('details.failure', {open: index < 3}, el('summary', failure.name), el('pre', failure.message || 'No message.'))),
    run.failed > failures.length && el('p.dim', `${plural(run.failed - failures.length, 'failing case')} not shown here; see the run’s JUnit files.`),
    run.pods && el('div.charts.pods', distributionChart(run.pods), timelineChart(run.pods)));
}

function figureSection(job, {figures, runs}, chosen) {
  const charts = list => el('div.charts', list.map(figure => figureChart(job, figure, runs, chosen)));
  const open = figures.filter(figure => figure.headline).length || Math.min(figures.length, maxOpenFigures);
  return el('section', {id: 'figures'}, el('h2', 'Figures over time', el('small', 'click a point to open its run')),
    charts(figures.slice(0, open)),
    figures.length > open && el('details.rest', el('summary', `${plural(figures.length - open, 'more figure')}`), charts(figures.slice(open))));
}

function runTable(job, runs) {
  return el('details.rest', el('summary', `All ${plural(runs.length, 'run')}, as a table`), el('div.scroll', el('table.plain',
    el('thead', el('tr', ['Run', 'Result', 'Started', 'Took', 'First failing case'].map(title => el('th', title)))),
    el('tbody', runs.toReversed().map(run => el('tr',
      el('td', el('a', {href: jobLink(job, run.id)}, run.id)),
      el('td', badge(outcomes.get(run.outcome).state, outcomes.get(run.outcome).label)),
      el('td', when(run.start)), el('td', run.seconds ? span(run.seconds) : ''), el('td', run.failures?.[0].name ?? '')))))));
}

function jobView(job, detail, params) {
  const {runs} = detail;
  const chosen = runs.find(run => run.id === params.get('run')) ?? runs.findLast(run => ['passed', 'failed', 'setup'].includes(run.outcome)) ?? runs.at(-1);
  return [
    el('p.back', el('a', {href: linkTo({job: null, run: null})}, '← All jobs')),
    el('div.heading', el('h1.job', job.name), badge(job.state)),
    el('p.tags', report.axes.map(axis => job.at[axis.index] &&
      el('a', {href: linkTo({...noFilters(), [filterKey(axis)]: job.at[axis.index]})}, el('span.dim', `${axis.name} `), job.at[axis.index]))),
    el('p', job.why || states.get(job.state).help),
    chosen && [
      runStrip(job, runs, chosen),
      params.has('run') && params.get('run') !== chosen.id && el('p.notice', `Run ${params.get('run')} is not in this report.`),
      runPanel(chosen),
      detail.figures.length > 0 && figureSection(job, detail, runs.indexOf(chosen)),
      detail.pins.length > 0 && el('section', el('h2', 'Images of the last run'),
        detail.pins.map(pin => el('p', el('span.dim', `${pin.name} `), el('code', pin.image)))),
      runTable(job, runs),
    ],
  ];
}
