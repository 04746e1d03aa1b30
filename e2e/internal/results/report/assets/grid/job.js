// One job: where it changed, its figures over time, and the chosen run.

const maxOpenFigures = 8;
const maxOpenFailures = 3;
const unpacked = new Map();

// A job's runs are stored compressed, and unpacked when it is first opened.
async function detailOf(job) {
  if (!unpacked.has(job)) unpacked.set(job, await unpack(job.detail));
  return unpacked.get(job);
}

function chosenRun({runs}, params) {
  const settled = run => ['passed', 'failed', 'setup'].includes(run.outcome);
  return runs.find(run => run.id === params.get('run')) ?? runs.findLast(settled) ?? runs.at(-1);
}

// Prow's numbers have 19 digits, which tell a reader nothing.
const runName = (id, start) => id.length <= 6 ? `run ${id}, of ${when(start)}` : `the run of ${when(start)}`;
const runLink = (id, place) => ({href: linkTo({run: id}), 'data-key': `${place} ${id}`});

function runStrip(runs, chosen) {
  const tile = run => {
    const {state, label} = outcomes.get(run.outcome);
    const description = `${when(run.start)}: ${label}${run.problems ? ', with files that could not be read' : ''}`;
    const attributes = {title: description, 'aria-label': description, 'aria-current': run === chosen && 'true'};
    return el(`a.mark.tile.${state}${run.problems ? '.marked' : ''}`, runLink(run.id, 'strip'), attributes, icon(state));
  };
  const chip = run => el('a.pin', runLink(run.id, 'chip'),
    {title: run.moved.map(move => `${move.name}: ${move.text}`).join('\n')}, run.moved[0].kind);
  return oneTabStop(el('nav.runs', {'aria-label': 'Runs, oldest first'}, runs.map(run => [run.moved && chip(run), tile(run)])), 'a');
}

function runFacts(run) {
  const cases = run.failed ? `${run.failed} of ${plural(run.cases, 'case')} failed` : `${plural(run.cases ?? 0, 'case')} passed`;
  return [
    when(run.start),
    run.seconds && `took ${span(run.seconds)}`,
    run.cases && cases,
    run.pull && `pull request ${run.pull}`,
    run.commit && `commit ${run.commit}`,
    run.build && `Kubernetes ${run.build}`,
    run.local && 'on a local cluster',
  ].filter(Boolean).join(' · ');
}

// figuresOfRun takes one run's column of the job's figures.
function figuresOfRun({figures, runs}, run) {
  const index = runs.indexOf(run);
  return figures.filter(figure => figure.values[index] !== null).map(({title, unit, headline, name, values, limits}) =>
    ({title, unit, headline, value: values[index], limit: limits?.[index] ?? undefined, breached: run.breached?.includes(name)}));
}

function runPanel(detail, run, asked) {
  const {state, label} = outcomes.get(run.outcome);
  const failures = run.failures ?? [];
  const failureBox = failure => el('div.failure', el('b', failure.name), el('pre', failure.message || 'No message.'));
  const folded = failures.slice(maxOpenFailures);
  const unshown = (run.failed ?? 0) - failures.length;
  return el('section.panel', {id: 'run', 'data-shows': 'run'},
    asked && asked !== run.id && notice(`Run ${asked} is not in this report.`),
    el('div.heading',
      badge(state, run.step ? `${run.step} failed` : label),
      el('h2', `Run ${run.id}`),
      run.url && el('a.out', {href: run.url, rel: 'noreferrer'}, 'Open in Prow'),
      run.log && el('a.out', {href: run.log}, 'Build log')),
    el('p.dim', runFacts(run)),
    run.note && el('p.note', run.note),
    run.moved && changedList({moved: run.moved}),
    run.problems?.map(notice),
    run.warnings?.map(warning => notice(`The tester warned: ${warning}`)),
    failures.slice(0, maxOpenFailures).map(failureBox),
    folded.length > 0 && fold('failures', plural(folded.length, 'more failing case'), () => folded.map(failureBox)),
    unshown > 0 && el('p.dim', `${plural(unshown, 'failing case')} not shown here; see the run’s JUnit files.`),
    measuredView({...run.measured, figures: figuresOfRun(detail, run)}));
}

function changeCard(change, runs) {
  const name = runName(change.run, change.start);
  const isShown = runs.some(run => run.id === change.run);
  const accept = () => [el('p.dim', 'Add this to the spec, with your reason:'), el('pre.command', change.accept)];
  return el(`article.finding.is-${change.state}`,
    badge(change.state, ''),
    el('div',
      el('h2', `${change.title} with `, isShown ? el('a', runLink(change.run, `change ${change.title}`), name) : name),
      change.lines.map(line => el('p', line)),
      changedList(change.changed),
      change.accept && fold(`accept ${change.run}`, 'Accept it as the new normal', accept)));
}

function figureSection(job, detail, chosen, params) {
  const {figures, runs} = detail;
  const charts = list => el('div.charts', list.map(figure => figureChart(job, figure, detail, runs.indexOf(chosen))));
  const headlines = figures.filter(figure => figure.headline).length || Math.min(figures.length, maxOpenFigures);
  // The figure that the matrix was showing is in view, whether or not it is a headline one.
  const isOpen = (figure, index) => index < headlines || figure.name === params.get('figure');
  const rest = figures.filter((figure, index) => !isOpen(figure, index));
  return el('section', {id: 'figures'},
    el('h2', 'Figures over time', el('small', 'click a point to open its run')),
    charts(figures.filter(isOpen)),
    detail.gate?.map(line => el('p.dim', line)),
    rest.length > 0 && fold('figures', plural(rest.length, 'more figure'), () => charts(rest)));
}

function runTable(runs, chosen) {
  const row = run => [
    el('a', runLink(run.id, 'table'), {'aria-current': run === chosen && 'true'}, run.id),
    badge(outcomes.get(run.outcome).state, outcomes.get(run.outcome).label),
    when(run.start),
    run.seconds ? span(run.seconds) : '',
    run.commit ?? '',
    run.note ?? run.failures?.[0].name ?? '',
  ];
  const content = () => oneTabStop(table(['Run', 'Result', 'Started', 'Took', 'Commit', 'Why'], runs.toReversed().map(row)), 'a');
  return fold('runs', `The ${runs.length} runs, as a table`, content);
}

function pinList(pins) {
  return section('Pins of the last run', pins.map(pin => el('p', el('span.dim', `${pin.name} `), el('code', pin.image))));
}

function jobScreen(job, detail, params) {
  const {runs} = detail;
  const chosen = chosenRun(detail, params);
  const tag = axis => el('a', {href: `#${new URLSearchParams({[filterKey(axis)]: job.at[axis.index]})}`},
    el('span.dim', `${axis.name} `), job.at[axis.index]);
  // One run makes no chart over time. Where the job is failing, the run says more than the charts, and comes first.
  const hasHistory = runs.length > 1;
  const parts = chosen ? [
    runPanel(detail, chosen, params.get('run')),
    hasHistory && detail.figures.length > 0 && figureSection(job, detail, chosen, params),
  ] : [];
  if (job.state !== 'failing' && job.state !== 'setup') parts.reverse();
  return el('div',
    backLink('All jobs', {job: null, run: null}),
    el('div.heading', el('h1.job', job.name), badge(job.state)),
    el('p.tags', report.axes.filter(axis => job.at[axis.index]).map(tag)),
    el('p', job.state === 'worse' || !job.why ? states.get(job.state).help : job.why),
    detail.turns.length > 0 && el('div.findings', detail.turns.map(change => changeCard(change, runs))),
    hasHistory && runStrip(runs, chosen),
    parts,
    detail.pins.length > 0 && pinList(detail.pins),
    hasHistory && runTable(runs, chosen));
}
