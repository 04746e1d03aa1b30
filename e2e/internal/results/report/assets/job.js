// One job: where it changed, its figures over time, and the chosen run.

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

function chosenRun({runs}) {
  const settled = run => ['passed', 'failed', 'setup'].includes(run.outcome);
  return runs.find(run => run.id === view().get('run')) ?? runs.findLast(settled) ?? runs.at(-1);
}

const runLink = (job, id, place) => ({href: jobLink(job, id), 'data-key': `${place} ${id}`});

function runStrip(job, runs, chosen) {
  const tile = run => {
    const {state, label} = outcomes.get(run.outcome);
    const description = `${when(run.start)}: ${label}${run.problems ? ', with files that could not be read' : ''}`;
    const attributes = {title: description, 'aria-label': description, 'aria-current': run === chosen && 'true', 'data-run': run.id};
    return el(`a.mark.tile.${state}${run.problems ? '.marked' : ''}`, runLink(job, run.id, 'strip'), attributes, icon(state));
  };
  const chip = run => el('a.pin', runLink(job, run.id, 'chip'),
    {title: run.moved.map(move => `${move.name}: ${move.text}`).join('\n'), 'data-reveal': '#run'}, run.moved[0].kind);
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

function runPanel(run) {
  const {state, label} = outcomes.get(run.outcome);
  const failures = run.failures ?? [];
  const asked = view().get('run');
  const failureBox = (failure, index) =>
    el('details.failure', {open: index < 3}, el('summary', failure.name), el('pre', failure.message || 'No message.'));
  const unshown = (run.failed ?? 0) - failures.length;
  return el('section.panel', {id: 'run', 'aria-live': 'polite'},
    asked && asked !== run.id && el('p.notice', `Run ${asked} is not in this report.`),
    el('div.heading',
      badge(state, run.step ? `${run.step} failed` : label),
      el('h2', `Run ${run.id}`),
      run.url && el('a.out', {href: run.url, rel: 'noreferrer'}, 'Open in Prow'),
      run.log && el('a.out', {href: run.log}, 'Build log')),
    el('p.dim', runFacts(run)),
    run.note && el('p.note', run.note),
    run.moved && changedList({moved: run.moved}),
    run.problems?.map(problem => el('p.notice', problem)),
    run.warnings?.map(warning => el('p.notice', `The tester warned: ${warning}`)),
    failures.map(failureBox),
    unshown > 0 && el('p.dim', `${plural(unshown, 'failing case')} not shown here; see the run’s JUnit files.`),
    run.pods && el('div.charts.pods', distributionChart(run.pods), timelineChart(run.pods)));
}

function turnCard(job, turn, runs) {
  const name = `the run of ${when(turn.start)}`;
  const isShown = runs.some(run => run.id === turn.run);
  const run = isShown ? el('a', runLink(job, turn.run, `turn ${turn.title}`), {'data-reveal': '#run'}, name) : name;
  return el(`article.finding.is-${turn.state}`,
    badge(turn.state, ''),
    el('div',
      el('h2', `${turn.title} with `, run),
      turn.lines.map(line => el('p', line)),
      changedList(turn.changed),
      turn.accept && el('details.accept', el('summary', 'Accept it as the new normal'),
        el('p.dim', 'Add this to the spec, with your reason:'), el('pre', turn.accept))));
}

function figureSection(job, detail) {
  const {figures, runs} = detail;
  const chosenIndex = () => runs.indexOf(chosenRun(detail));
  const charts = list => el('div.charts', list.map(figure => figureChart(job, figure, detail, chosenIndex)));
  const headlines = figures.filter(figure => figure.headline).length || Math.min(figures.length, maxOpenFigures);
  // The figure that the matrix was showing is in view, whether or not it is a headline one.
  const isOpen = (figure, index) => index < headlines || figure.name === view().get('figure');
  const rest = figures.filter((figure, index) => !isOpen(figure, index));
  return el('section', {id: 'figures'},
    el('h2', 'Figures over time', el('small', 'click a point to open its run')),
    charts(figures.filter(isOpen)),
    detail.gate?.map(line => el('p.dim', line)),
    rest.length > 0 && el('details.rest', el('summary', plural(rest.length, 'more figure')), charts(rest)));
}

function runTable(job, runs) {
  const row = run => el('tr',
    el('td', el('a', runLink(job, run.id, 'table'), {'data-run': run.id}, run.id)),
    el('td', badge(outcomes.get(run.outcome).state, outcomes.get(run.outcome).label)),
    el('td', when(run.start)),
    el('td', run.seconds ? span(run.seconds) : ''),
    el('td', run.commit ?? ''),
    el('td', run.note ?? run.failures?.[0].name ?? ''));
  const table = el('table.plain',
    el('thead', el('tr', ['Run', 'Result', 'Started', 'Took', 'Commit', 'Why'].map(title => el('th', title)))),
    el('tbody', runs.toReversed().map(row)));
  return el('details.rest', {id: 'table'},
    el('summary', `All ${plural(runs.length, 'run')}, as a table`),
    el('div.scroll', oneTabStop(table, 'a')));
}

function pinList(pins) {
  return el('section', el('h2', 'Pins of the last run'), pins.map(pin => el('p', el('span.dim', `${pin.name} `), el('code', pin.image))));
}

function jobView(job, detail) {
  const {runs} = detail;
  const chosen = chosenRun(detail);
  const tag = axis => el('a', {href: linkTo({...noFilters(), [filterKey(axis)]: job.at[axis.index]}), 'data-reveal': '#results'},
    el('span.dim', `${axis.name} `), job.at[axis.index]);
  const hasFigures = detail.figures.length > 0;
  return el('div',
    el('p.back', el('a', {href: linkTo({job: null, run: null})}, '← All jobs')),
    el('div.heading', el('h1.job', {tabindex: -1}, job.name), badge(job.state)),
    oneTabStop(el('p.tags', report.axes.filter(axis => job.at[axis.index]).map(tag)), 'a'),
    el('p', job.state === 'worse' || !job.why ? states.get(job.state).help : job.why),
    detail.turns.length > 0 && el('div.findings', detail.turns.map(turn => turnCard(job, turn, runs))),
    chosen && [
      runStrip(job, runs, chosen),
      el(hasFigures ? 'div.columns' : 'div',
        runPanel(chosen),
        el('div.main-column',
          hasFigures && figureSection(job, detail),
          detail.pins.length > 0 && pinList(detail.pins),
          runTable(job, runs))),
    ]);
}

// Choosing a run changes the panel and the marks, and leaves every section as it is.
function showRun(detail) {
  const chosen = chosenRun(detail);
  if (!chosen) return;
  document.getElementById('run').replaceWith(runPanel(chosen));
  for (const link of document.querySelectorAll('[data-run]')) {
    if (link.dataset.run === chosen.id) link.setAttribute('aria-current', 'true');
    else link.removeAttribute('aria-current');
  }
  markChosenRun();
}
