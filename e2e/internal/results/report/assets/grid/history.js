// One figure over a job's runs.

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
function figureChart(job, figure, detail, chosen) {
  const {runs} = detail;
  const limits = figure.limits ?? runs.map(() => null);
  const reading = el('span');
  const show = index => reading.replaceChildren(
    el('b', amount(figure.values[index], figure.unit)),
    limits[index] === null ? '' : el('span.limit', ` limit ${number(limits[index])}`),
    el('span.dim', ` ${when(runs[index].start)}`));
  show(chosen);

  const oneDay = runs.at(-1).start - runs[0].start < 86400;
  const tickFormat = new Intl.DateTimeFormat('en-GB', {
    timeZone: 'UTC', ...(oneDay ? {timeStyle: 'short'} : {day: 'numeric', month: 'short'}),
  });
  const dates = (_, ticks) => ticks.map(tick => runs[tick]?.start ? tickFormat.format(runs[tick].start * 1000) : '');
  const withZero = (plot, min, max) => min < 0 ? [min * 1.1, Math.max(0, max * 1.1)] : fromZero(plot, min, max);
  const marks = marksOf(figure, detail);
  const drawMarks = plot => {
    for (const [index, mark] of marks) verticalLine(plot, index - 0.5, colour(mark.colour), mark.label);
    ringPoint(plot, chosen, figure.values[chosen]);
  };
  const choose = (plot, event) => {
    const x = event.clientX - plot.over.getBoundingClientRect().left;
    follow(linkTo({run: runs[plot.posToIdx(x)].id}));
  };
  const options = {
    scales: {x: {time: false, range: () => [-0.5, runs.length - 0.5]}, y: {range: withZero}},
    axes: [chartAxis({size: 28, incrs: wholeNumbers, space: 60, grid: {show: false}, values: dates}), numberAxis({size: 52})],
    series: [
      {},
      {stroke: themed('accent'), width: 1.5, spanGaps: true, points: {show: true, size: runs.length > 50 ? 3 : 5, fill: themed('accent')}},
      {
        stroke: themed('failing'), width: 1.5, dash: [6, 4], spanGaps: true,
        paths: uPlot.paths.stepped({align: 1}), points: {show: runs.length === 1},
      },
    ],
    cursor: {y: false, drag: {x: false, y: false}},
    hooks: {
      draw: [drawMarks],
      setCursor: [plot => show(plot.cursor.idx ?? chosen)],
      ready: [plot => plot.over.addEventListener('click', event => choose(plot, event))],
    },
  };
  const marked = [...marks].filter(([, mark]) => mark.label).map(([index, mark]) => `; ${mark.label}: ${runs[index].id}`).join('');
  const data = [runs.map((_, index) => index), figure.values, limits];
  const title = [capitalized(figure.title), figure.worse && badge('worse', 'worse')];
  return chartFigure(title, reading, chartBox(`${figure.title} over ${plural(runs.length, 'run')} of ${job.name}${marked}`, options, data));
}
