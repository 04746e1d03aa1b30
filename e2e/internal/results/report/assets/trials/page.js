// The page of an A/B or of a sweep, and the screen of each of its runs.

report.figures.forEach((figure, index) => { figure.index = index; });
report.runs.forEach((run, index) => { run.number = index + 1; });

const sideName = side => report.sweep ? `--${report.sweep.flag}=${report.sides[side]}` : `side ${report.sides[side]}`;
const runAddress = run => linkTo({run: run.number});
const describeRun = run => `Run ${run.number}, ${sideName(run.side)}, ${run.label}${run.reason ? `: ${run.reason}` : ''}`;

function runTile(run, text = '') {
  const description = describeRun(run);
  return el(`a.mark.tile.${run.state}`, {href: runAddress(run), title: description, 'aria-label': description, 'data-key': `tile ${run.number}`},
    icon(run.state), text && el('span', text));
}

function everyRun() {
  const row = run => [
    el('a', {href: runAddress(run), 'data-key': `row ${run.number}`}, `Run ${run.number}`),
    sideName(run.side),
    badge(run.state, run.label),
    [run.profiled && 'Taken for its profiles, and not judged. ', run.reason],
  ];
  const content = () => oneTabStop(table(['Run', report.sweep ? 'Value' : 'Side', 'Result', 'Why'], report.runs.map(row)), 'a');
  return report.runs.length > 0 && fold('runs', 'Every run, in the order taken', content);
}

// The first screen is built once, but for the flame graph, which follows the address.
let first = null;

function firstScreen(params) {
  first ??= el('div',
    params.has('run') && notice(`This page has no run ${params.get('run')}.`),
    el(`h1.${report.verdict.tone}`, report.verdict.text),
    report.lines.filter(Boolean).map(line => el('p.lead', line)),
    el('p.dim', report.facts.join(' · ')),
    report.notices.map(notice),
    report.resume && [el('p', 'More runs would tell more:'), el('pre.command', report.resume)],
    report.sweep && sweepView(),
    report.comparison && comparisonView(report.comparison),
    everyRun());
  showFlame(params);
  return first;
}

const runNumbered = params => report.runs.find(run => String(run.number) === params.get('run'));
const screenOf = params => runNumbered(params)?.number ?? null;

async function screenFor(params) {
  const run = runNumbered(params);
  if (!run) return () => firstScreen(params);
  const detail = run.detail && await unpack(run.detail);
  return () => el('div',
    backLink(report.sweep ? 'The sweep' : 'The comparison', {run: null}),
    el('p.lead', `Run ${run.number}, with ${sideName(run.side)}`),
    detail ? testerRun(detail) : [el('h1.bad', 'The run left no result'), el('p', describeRun(run))]);
}
