// Two sides: what differed, each figure's verdict, what grew, each pair of runs, and both distributions.

const sideColours = ['accent', 'worse'];
const sideKey = () => [swatch(sideColours[0], 'A'), swatch(sideColours[1], 'B')];
const maxOpenDifferences = 6;

const verdicts = new Map(Object.entries({
  worse: {look: 'worse', label: 'worse'},
  better: {look: 'passing', label: 'better'},
  same: {look: 'paused', label: 'same'},
  unclear: {look: 'unknown', label: 'unclear'},
  'too-few': {look: 'never', label: 'too few runs'},
}));

function differedCard({flags, differences, inHistory}) {
  const values = list => list.join(', ') || '(none)';
  const changes = some => changedList({moved: some.map(({name, a, b}) => ({name, text: `${values(a)} → ${values(b)}`}))});
  const side = (own, index) =>
    el('p', swatch(sideColours[index], el('b', 'AB'[index])), own.length ? el('code', own.join(' ')) : 'the job as it is');
  const rest = differences.slice(maxOpenDifferences);
  return el('article.finding.differed', el('div',
    el('h2', 'What differed'),
    flags.map(side),
    changes(differences.slice(0, maxOpenDifferences)),
    rest.length > 0 && fold('differences', `${rest.length} more`, () => changes(rest)),
    inHistory && el('p', inHistory)));
}

function causeCard({causes, flames}) {
  const row = cause => {
    const name = el('code', cause.flame ? shortName(cause.name) : cause.name);
    const drawn = flames.some(flame => flame.name === cause.flame);
    const href = `#${new URLSearchParams({flame: cause.flame, function: cause.name})}`;
    return el('li',
      drawn ? el('a', {href, title: cause.name, 'data-key': `cause ${cause.name}`}, name) : name,
      el('span.dim', ` in ${cause.flame ? 'the ' : ''}${cause.where}: `), `${number(cause.a)} → ${amount(cause.b, cause.unit)}`);
  };
  return causes.length > 0 && el('article.finding.is-worse.causes', el('div', el('h2', 'What grew'), el('ul', causes.map(row))));
}

// ratioBar draws an interval between a quarter and four times, beside the band of changes that are too small to count.
function ratioBar(metric, leastChange) {
  const place = ratio => Math.min(100, Math.max(0, 50 + 25 * Math.log2(ratio)));
  const part = (name, [from, to]) => {
    const bar = el(`i.${name}`);
    Object.assign(bar.style, {left: `${place(from)}%`, width: `${place(to) - place(from)}%`});
    return bar;
  };
  return metric.ratio > 0 && el(`span.ratio.is-${metric.verdict}`, {'aria-hidden': 'true'},
    part('band', [1 / (1 + leastChange), 1 + leastChange]),
    metric.interval && part('interval', metric.interval),
    part('point', [metric.ratio, metric.ratio]));
}

function metricTable(metrics, leastChange) {
  const row = metric => {
    const {look, label} = verdicts.get(metric.verdict) ?? verdicts.get('unclear');
    return [
      capitalized(metric.title),
      el(`span.mark.${look}`, label),
      metric.ratio === null ? '' : el('b', changeBy(metric.ratio)),
      amount(metric.a, metric.unit),
      amount(metric.b, metric.unit),
      [ratioBar(metric, leastChange), metric.ratio > 0 && metric.interval && el('span.dim', changeRange(...metric.interval))],
    ];
  };
  return table(['Figure', 'Verdict', 'Change', 'A', 'B', 'Interval'], metrics.map(row));
}

function metricSection({metrics, leastChange, method}) {
  const rest = metrics.filter(metric => !metric.headline);
  return metrics.length > 0 && el('section.metrics',
    el('h2', 'The headline figures', el('small', method)),
    metricTable(metrics.filter(metric => metric.headline), leastChange),
    rest.length > 0 && fold('metrics', `${plural(rest.length, 'more figure')}, with no part in the verdict`, () => metricTable(rest, leastChange)));
}

function pairChart(figure, pairs) {
  const pointsOf = (pair, index) => pair
    .map((run, side) => ({x: index + 1, y: run.values[figure.index], run, colour: sideColours[side]}))
    .filter(point => point.y !== undefined);
  const columns = pairs.map(pointsOf);
  return dotChart(figure, {
    points: columns.flat(),
    lines: columns.map(column => ({points: column.map(({x, y}) => [x, y]), colour: 'dim'})),
    range: [0.5, pairs.length + 0.5],
    xAxis: {incrs: wholeNumbers, space: 24},
    reading: [sideKey(), el('span.dim', 'by pair')],
  });
}

function pairSection(comparison) {
  const pairs = comparison.pairs.map(pair => pair.map(index => report.runs[index]));
  const both = sides => distributionChart(sides[0].title, sides[0].unit,
    sides.map((side, index) => ({...side, colour: sideColours[index]})),
    sides.map((side, index) => swatch(sideColours[index], `${'AB'[index]}, ${plural(side.count, 'sample')}`)));
  return pairs.length > 0 && [
    el('section.pairs',
      el('h2', 'Each pair of runs', el('small', 'click a point to open its run')),
      figureCharts('pairs', pairs.flat(), figure => pairChart(figure, pairs))),
    comparison.distributions.length > 0 && el('section',
      el('h2', 'Both distributions', el('small', 'of all the judged runs')),
      el('div.charts.wide', comparison.distributions.map(both))),
  ];
}

function comparisonView(comparison) {
  return [
    report.sweep && section('The two values that were compared last'),
    el('div.findings', differedCard(comparison), causeCard(comparison)),
    metricSection(comparison),
    flameSection(comparison),
    pairSection(comparison),
  ];
}
