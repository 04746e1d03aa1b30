// Charts, by uPlot: a figure over time, and one run's pods.

const chartHeight = 170;
const colour = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const plots = new Map();

// A chart is made once its box has a width: at once, or when its folded section opens.
const boxSizes = new ResizeObserver(entries => {
  for (const {target: box, contentRect: {width}} of entries) {
    const chart = plots.get(box);
    if (!chart || !width) continue;
    if (chart.plot) chart.plot.setSize({width, height: chartHeight});
    else chart.plot = new uPlot({width, height: chartHeight, legend: {show: false}, ...chart.options}, chart.data, box);
  }
});

function chartBox(description, options, data) {
  const box = el('div.plot', {role: 'img', 'aria-label': description});
  plots.set(box, {options, data});
  boxSizes.observe(box);
  return box;
}

// dropCharts frees the charts that have left the page.
function dropCharts() {
  for (const [box, {plot}] of plots) {
    if (box.isConnected) continue;
    boxSizes.unobserve(box);
    plot?.destroy();
    plots.delete(box);
  }
}

function markChosenRun() {
  for (const {plot, options} of plots.values()) {
    options.showChosen?.();
    plot?.redraw(false);
  }
}

const chartAxis = more => ({
  stroke: colour('dim'), font: '11px system-ui, sans-serif', grid: {stroke: colour('line'), width: 1}, ticks: {show: false}, ...more,
});
const numberAxis = more => chartAxis({values: (_, ticks) => ticks.map(number), ...more});
const fromZero = (_, __, max) => [0, max > 0 ? max * 1.1 : 1];
const wholeNumbers = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 1e5];

function verticalLine(plot, value, stroke, label) {
  const {ctx, bbox} = plot;
  const x = plot.valToPos(value, 'x', true);
  const scale = uPlot.pxRatio;
  const onRight = x > bbox.left + bbox.width * 0.7;
  ctx.save();
  Object.assign(ctx, {strokeStyle: stroke, fillStyle: stroke, lineWidth: 1.5 * scale, font: `${11 * scale}px system-ui, sans-serif`,
    textAlign: onRight ? 'right' : 'left', textBaseline: 'bottom'});
  ctx.setLineDash([2 * scale, 3 * scale]);
  ctx.beginPath();
  ctx.moveTo(x, bbox.top - 12 * scale);
  ctx.lineTo(x, bbox.top + bbox.height);
  ctx.stroke();
  ctx.fillText(label, x + (onRight ? -4 : 4) * scale, bbox.top - 2 * scale);
  ctx.restore();
}

function ringPoint(plot, index, value) {
  if (value === null) return;
  const {ctx} = plot;
  ctx.save();
  Object.assign(ctx, {strokeStyle: colour('text'), lineWidth: 1.5 * uPlot.pxRatio});
  ctx.setLineDash([]);
  ctx.beginPath();
  ctx.arc(plot.valToPos(index, 'x', true), plot.valToPos(value, 'y', true), 5 * uPlot.pxRatio, 0, 2 * Math.PI);
  ctx.stroke();
  ctx.restore();
}

// The marks of a figure's chart: where it changed, where the job began to fail, and where a pin or a parameter moved.
function marksOf(figure, {runs, turns}) {
  const marks = new Map();
  const lastMoved = runs.findLastIndex(run => run.moved);
  runs.forEach((run, index) => {
    if (run.moved) marks.set(index, {colour: 'pin', label: index === lastMoved ? `${run.moved[0].kind} changed` : ''});
  });
  const own = turns.filter(turn => turn.figures.includes(figure.name) || !turn.figures.length)
    .map(turn => ({turn, index: runs.findIndex(run => run.id === turn.run)}))
    .filter(({index}) => index >= 0);
  // One label is all that a small chart has room for.
  if (own.length) marks.forEach(mark => { mark.label = ''; });
  own.forEach(({turn, index}, place) => {
    const better = turn.state === 'passing';
    marks.set(index, {colour: better ? 'passing' : 'worse', label: place > 0 ? '' : better ? 'got better' : 'first bad run'});
  });
  return marks;
}

// Runs are spaced evenly and labelled by date, so that a pause does not squeeze the rest together.
function figureChart(job, figure, detail, chosenIndex) {
  const {runs} = detail;
  const limits = figure.limits ?? runs.map(() => null);
  const reading = el('span.reading');
  const show = index => reading.replaceChildren(
    el('b', amount(figure.values[index], figure.unit)),
    limits[index] === null ? '' : el('span.limit', ` limit ${number(limits[index])}`),
    el('span.dim', ` ${when(runs[index].start)}`));
  show(chosenIndex());

  const oneDay = runs.at(-1).start - runs[0].start < 86400;
  const tickFormat = new Intl.DateTimeFormat('en-GB', {
    timeZone: 'UTC', ...(oneDay ? {timeStyle: 'short'} : {day: 'numeric', month: 'short'}),
  });
  const dates = (_, ticks) => ticks.map(tick => runs[tick]?.start ? tickFormat.format(runs[tick].start * 1000) : '');
  const withZero = (plot, min, max) => min < 0 ? [min * 1.1, Math.max(0, max * 1.1)] : fromZero(plot, min, max);
  const marks = marksOf(figure, detail);
  const drawMarks = plot => {
    for (const [index, mark] of marks) verticalLine(plot, index - 0.5, colour(mark.colour), mark.label);
    ringPoint(plot, chosenIndex(), figure.values[chosenIndex()]);
  };
  const choose = (plot, event) => {
    const x = event.clientX - plot.over.getBoundingClientRect().left;
    go({run: runs[plot.posToIdx(x)].id}, '#run');
  };
  const options = {
    scales: {x: {time: false, range: () => [-0.5, runs.length - 0.5]}, y: {range: withZero}},
    axes: [chartAxis({size: 28, incrs: wholeNumbers, space: 60, grid: {show: false}, values: dates}), numberAxis({size: 52})],
    series: [
      {},
      {stroke: colour('accent'), width: 1.5, spanGaps: true, points: {show: true, size: runs.length > 50 ? 3 : 5, fill: colour('accent')}},
      {
        stroke: colour('failing'), width: 1.5, dash: [6, 4], spanGaps: true,
        paths: uPlot.paths.stepped({align: 1}), points: {show: runs.length === 1},
      },
    ],
    cursor: {y: false, drag: {x: false, y: false}},
    hooks: {
      draw: [drawMarks],
      setCursor: [plot => show(plot.cursor.idx ?? chosenIndex())],
      ready: [plot => plot.over.addEventListener('click', event => choose(plot, event))],
    },
    showChosen: () => show(chosenIndex()),
  };
  const marked = [...marks].filter(([, mark]) => mark.label).map(([index, mark]) => `; ${mark.label}: ${runs[index].id}`).join('');
  const data = [runs.map((_, index) => index), figure.values, limits];
  return el('figure',
    el('figcaption',
      el('span.name', {title: figure.name}, capitalized(figure.title), figure.worse && badge('worse', 'worse')),
      reading),
    chartBox(`${figure.title} over ${plural(runs.length, 'run')} of ${job.name}${marked}`, options, data));
}

function distributionChart(pods) {
  const times = pods.filter(pod => pod.startup !== null).map(pod => pod.startup).sort((a, b) => a - b);
  if (!times.length) return null;
  const rank = percent => times[Math.ceil(times.length * percent / 100) - 1];
  const step = wholeNumbers.find(width => times.at(-1) / width < 40) ?? Math.ceil(times.at(-1) / 40);
  const counts = new Array(Math.floor(times.at(-1) / step) + 1).fill(0);
  for (const time of times) counts[Math.floor(time / step)]++;
  const options = {
    scales: {x: {time: false, range: () => [0, (counts.length + 1) * step]}, y: {range: fromZero}},
    axes: [numberAxis({size: 28, grid: {show: false}}), numberAxis({size: 40, incrs: wholeNumbers})],
    series: [{}, {fill: colour('accent'), width: 0, paths: uPlot.paths.bars({size: [0.9, 40]}), points: {show: false}}],
    cursor: {show: false},
    hooks: {draw: [plot => verticalLine(plot, rank(50), colour('text'), 'p50')]},
  };
  const summary = `${plural(times.length, 'pod')}: p50 ${number(rank(50))} ms, p99 ${number(rank(99))} ms`;
  return el('figure.distribution', el('figcaption', el('span.name', 'Pods by start-up time, in ms'), el('span.reading', summary)),
    chartBox(summary, options, [counts.map((_, bin) => (bin + 0.5) * step), counts]));
}

// A bar for each pod, from its create to its start. One that never started runs to the end.
function timelineChart(pods) {
  const end = pods.reduce((latest, pod) => Math.max(latest, pod.created + (pod.startup ?? 0)), 1) / 1000 * 1.05;
  const unstarted = pods.filter(pod => pod.startup === null).length;
  const summary = unstarted ? `${plural(unstarted, 'pod')} never started` : 'each bar runs from create to started';
  const reading = el('span.reading', summary);
  const describe = pod => `${pod.name}: ${pod.startup === null ? 'never started' : `${number(pod.startup)} ms`}`;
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
    axes: [numberAxis({size: 28}), numberAxis({size: 40, incrs: wholeNumbers, grid: {show: false}})],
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
  return el('figure.timeline', el('figcaption', el('span.name', 'Pods over the run, in seconds'), reading),
    chartBox(`Timeline of ${plural(pods.length, 'pod')}`, options, [[0, end], [0, pods.length]]));
}
