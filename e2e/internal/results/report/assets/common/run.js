// What a tester measured in one run. The same view serves a job's run, a trial's, and the page for one run.

const phaseColours = ['pin', 'accent', 'passing-bar'];
const componentColours = ['accent', 'worse', 'passing-bar', 'pin', 'dim'];

function figureValue(figure) {
  if (figure.value === undefined) return el('span.dim', `not measured: ${figure.absent}`);
  return el(figure.breached ? 'b.limit' : 'span', amount(figure.value, figure.unit));
}

function checkList(checks) {
  const row = check => el('li',
    badge(check.state, check.label),
    el('div', el('b', check.name), check.text && el(check.state === 'failing' ? 'pre' : 'p.dim', check.text)));
  return el('ul.checks', checks.map(row));
}

// One line of phases: their means add up to the whole, as percentiles would not.
function phaseLine(phases) {
  const part = (phase, index) => {
    const bar = el(`i.fill-${phaseColours[index]}`);
    bar.style.flexGrow = phase.ms ?? 0;
    return bar;
  };
  return el('div.phases',
    el('div.stack', {'aria-hidden': 'true'}, phases.map(part)),
    el('p', el('span.dim', 'The mean pod: '),
      phases.map((phase, index) =>
        phase.ms !== null && swatch(phaseColours[index], `${phase.name} ${amount(phase.ms, 'ms')}`))));
}

function slowestPods({count, slowest, phases}) {
  const time = ms => ms === null ? el('span.dim', 'not seen') : amount(ms, 'ms');
  const hasProblems = slowest.some(pod => pod.problem);
  const row = pod => [
    pod.name,
    pod.startup === null ? el('b.limit', 'never') : el('b', time(pod.startup)),
    ...pod.phases.map(time),
    ...hasProblems ? [pod.problem ?? ''] : [],
  ];
  const titles = ['Pod', 'Started after', ...phases.map(phase => capitalized(phase.name)), ...hasProblems ? ['Waiting for'] : []];
  return el('section.slowest',
    el('h2', 'The slowest pods', el('small', `${slowest.length} of ${count.toLocaleString('en')}`)),
    table(titles, slowest.map(row)),
    phases.some(phase => phase.ms > 0) && phaseLine(phases));
}

// distributionChart draws one distribution or several. A bin is [from, to, count], and their scale is logarithmic.
function distributionChart(title, unit, sides, reading) {
  const bins = sides.flatMap(side => side.bins);
  const lowest = Math.min(...bins.map(([from, to]) => from || to / 2));
  const highest = Math.max(...bins.map(([, to]) => to));
  const shares = sides.map(side => {
    const total = side.bins.reduce((sum, [, , count]) => sum + count, 0);
    return side.bins.map(([from, to, count]) => [from || to / 2, to, count / total]);
  });
  const tallest = Math.max(...shares.flat().map(([, , share]) => share));
  const drawBins = plot => {
    const {ctx} = plot;
    ctx.save();
    ctx.globalAlpha = sides.length > 1 ? 0.6 : 1;
    shares.forEach((list, index) => {
      ctx.fillStyle = colour(sides[index].colour);
      for (const [from, to, share] of list) {
        const left = plot.valToPos(from, 'x', true);
        const top = plot.valToPos(share, 'y', true);
        ctx.fillRect(left, top, Math.max(1, plot.valToPos(to, 'x', true) - left - 1), plot.valToPos(0, 'y', true) - top);
      }
    });
    ctx.restore();
  };
  const range = [lowest / 1.3, highest * 1.3];
  const options = {
    scales: {x: {time: false, distr: 3, range: () => range}, y: {range: () => [0, tallest * 1.1]}},
    axes: [
      numberAxis({size: 28, splits: () => roundSteps(...range), filter: (_, ticks) => ticks}),
      chartAxis({size: 44, values: (_, ticks) => ticks.map(tick => `${number(tick * 100)}%`)}),
    ],
    series: [{}, {paths: () => null, points: {show: false}}],
    cursor: {show: false},
    hooks: {draw: [drawBins]},
  };
  const name = `${capitalized(title)}, in ${unit}`;
  const figure = chartFigure(name, reading, chartBox(`The distribution of ${title}`, options, [range, [0, tallest]]));
  figure.classList.add('distribution');
  return figure;
}

// roundSteps gives a few round numbers for a logarithmic axis.
function roundSteps(low, high) {
  const decades = Math.log10(high / low);
  const digits = decades > 2.5 ? [1] : decades > 1 ? [1, 2, 5] : [1, 1.5, 2, 3, 5, 7];
  const steps = [];
  for (let power = Math.floor(Math.log10(low)); power <= Math.log10(high); power++) steps.push(...digits.map(digit => digit * 10 ** power));
  return steps.filter(step => step >= low && step <= high);
}

// A bar for each pod, from its create to its start. One that never started runs to the end.
function timelineChart({timeline: pods, count, unstarted}) {
  const end = pods.reduce((latest, pod) => Math.max(latest, pod.created + (pod.startup ?? 0)), 1) / 1000 * 1.05;
  const sampled = pods.length < count ? `, for ${pods.length} of ${plural(count, 'pod')}` : '';
  const summary = unstarted ? `${plural(unstarted, 'pod')} never started` : `from create to started${sampled}`;
  const reading = el('span', summary);
  const describe = pod => `${pod.name}: ${pod.startup === null ? 'never started' : amount(pod.startup, 'ms')}`;
  const drawPods = plot => {
    const {ctx, bbox} = plot;
    const row = bbox.height / pods.length;
    const started = colour('accent');
    const stuck = colour('failing');
    ctx.save();
    pods.forEach((pod, index) => {
      const from = plot.valToPos(pod.created / 1000, 'x', true);
      const to = plot.valToPos(pod.startup === null ? end : (pod.created + pod.startup) / 1000, 'x', true);
      ctx.fillStyle = pod.startup === null ? stuck : started;
      ctx.fillRect(from, bbox.top + index * row, Math.max(1, to - from), Math.max(1, row * 0.8));
    });
    ctx.restore();
  };
  const options = {
    scales: {x: {time: false, range: () => [0, end]}, y: {dir: -1, range: () => [0, pods.length]}},
    axes: [numberAxis({size: 28}), {show: false}],
    padding: [12, 12, 0, 12],
    series: [{}, {paths: () => null, points: {show: false}}],
    cursor: {x: false, points: {show: false}, drag: {x: false, y: false}},
    hooks: {
      draw: [drawPods],
      setCursor: [plot => {
        const pod = plot.cursor.top >= 0 && pods[Math.floor(plot.posToVal(plot.cursor.top, 'y'))];
        reading.textContent = pod ? describe(pod) : summary;
      }],
    },
  };
  const box = chartBox(`Timeline of ${plural(count, 'pod')}`, options, [[0, end], [0, pods.length]]);
  const figure = chartFigure('Each pod, by seconds into the run', reading, box);
  figure.classList.add('timeline');
  return figure;
}

// A reading of CPU is the mean since the one before, so it is drawn as a step back to that one.
function usageChart(title, usage, valuesOf, paths) {
  const measured = usage.filter(component => valuesOf(component).some(value => value !== null));
  if (!measured.length) return null;
  const colourOf = component => componentColours[usage.indexOf(component) % componentColours.length];
  const line = component => ({stroke: themed(colourOf(component)), width: 2, spanGaps: true, points: {show: false}, paths});
  const options = {
    scales: {x: {time: false}, y: {range: fromZero}},
    axes: [numberAxis({size: 28, grid: {show: false}}), numberAxis({size: 48})],
    series: [{}, ...measured.map(line)],
    cursor: {show: false},
  };
  const data = uPlot.join(measured.map(component => [component.seconds, valuesOf(component)]));
  const key = measured.map(component => swatch(colourOf(component), component.name));
  const figure = chartFigure(title, key, chartBox(title, options, data));
  figure.classList.add('usage');
  return figure;
}

function runCharts({distributions = [], pods, usage = []}) {
  const cores = ({cores: readings}) => [readings[1] ?? null, ...readings.slice(1)];
  return [
    ...distributions.map(one => distributionChart(one.title, one.unit, [{...one, colour: 'accent'}], plural(one.count, 'sample'))),
    pods && timelineChart(pods),
    usageChart('CPU in cores, by seconds of load', usage, cores, uPlot.paths.stepped({align: -1})),
    usageChart('Memory in MiB, by seconds of load', usage, component => component.memory, uPlot.paths.linear()),
  ].filter(Boolean);
}

function figureTable(figures) {
  const limit = figure => figure.limit === undefined ? '' : amount(figure.limit, figure.unit);
  return table(['Figure', 'Value', 'Limit'], figures.map(figure => [capitalized(figure.title), figureValue(figure), limit(figure)]));
}

function headlineTiles(figures) {
  const tile = figure => el('div.stat',
    el('span.dim', capitalized(figure.title)),
    el('span.value', figureValue(figure)),
    figure.limit !== undefined && el('span.dim', `limit ${amount(figure.limit, figure.unit)}`));
  return el('div.stats', figures.map(tile));
}

function measuredView(measured) {
  const {figures = [], pods} = measured;
  const leading = figures.filter(figure => figure.breached || (figure.headline && figure.value !== undefined));
  const charts = runCharts(measured);
  return [
    leading.length > 0 && headlineTiles(leading),
    pods && slowestPods(pods),
    charts.length > 0 && el('div.charts.of-run', charts),
    figures.length > 0 && fold('run figures', `Every figure of this run (${figures.length})`, () => figureTable(figures)),
  ];
}

// testerRun is the whole screen for one tester's result.
function testerRun(run) {
  const facts = [run.tester, when(run.start), run.seconds > 0 && `took ${span(run.seconds)}`, ...run.cluster];
  const failed = run.checks.filter(check => check.state === 'failing');
  const others = run.checks.filter(check => check.state !== 'failing');
  const parameters = () => table(['Flag', 'Value'], run.parameters.map(([name, value]) => [el('code', `--${name}`), el('code', value)]));
  return [
    el(`h1.${run.verdict.tone}`, run.verdict.text),
    el('p.dim', facts.filter(Boolean).join(' · ')),
    run.notices.map(notice),
    failed.length > 0 && checkList(failed),
    measuredView(run.measured),
    run.parameters.length > 0 && fold('parameters', 'The tester’s flags', parameters),
    others.length > 0 && section(failed.length ? 'The other checks' : 'Checks', checkList(others)),
  ];
}
