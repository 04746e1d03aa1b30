// A sweep: each figure against the flag, and each value's runs.

// sweepScale places numbers by their size, and other values in their order.
function sweepScale(sides) {
  const isNumber = text => /^-?\d+(\.\d+)?$/.test(text);
  const sizes = sides.map(side => Number(report.sides[side]));
  const bySize = sides.every((side, index) => isNumber(report.sides[side]) && (index === 0 || sizes[index] > sizes[index - 1]));
  const xOf = side => bySize ? Number(report.sides[side]) : sides.indexOf(side);
  const [low, high] = [sides[0], sides.at(-1)].map(xOf);
  const margin = (high - low) * 0.06 || 0.5;
  const label = place => ending(report.sides[sides[place]] ?? '', 12);
  const byPlace = {incrs: wholeNumbers, space: 70, values: (_, places) => places.map(label)};
  return {xOf, range: [low - margin, high + margin], xAxis: bySize ? {} : byPlace};
}

// Paths and images differ at their ends.
const ending = (text, most) => text.length > most ? `…${text.slice(1 - most)}` : text;

function sweepChart(figure, runsBySide, {xOf, range, xAxis}) {
  const has = run => figure.index in run.values && !run.profiled;
  const pointOf = run => ({
    x: xOf(run.side), y: run.values[figure.index], run, hollow: !run.counts, colour: {passing: 'accent', failing: 'failing'}[run.state] ?? 'dim',
  });
  const medians = [];
  const limits = [];
  for (const [side, runs] of runsBySide) {
    const believed = runs.filter(run => has(run) && run.counts);
    if (believed.length) medians.push([xOf(side), median(believed.map(run => run.values[figure.index]))]);
    const limited = runs.find(run => figure.index in run.limits);
    if (limited) limits.push([xOf(side), limited.limits[figure.index]]);
  }
  const isSteady = limits.length > 0 && limits.every(([, limit]) => limit === limits[0][1]);
  const marks = report.sweep.answer.filter(end => runsBySide.has(end.side)).map((end, index) =>
    ({x: xOf(end.side), label: end.label, colour: index ? 'failing' : 'passing', onLeft: index === 0}));
  return dotChart(figure, {
    range, xAxis, marks,
    points: [...runsBySide.values()].flat().filter(has).map(pointOf),
    lines: [{points: medians, colour: 'accent'}, {points: isSteady ? range.map(x => [x, limits[0][1]]) : limits, colour: 'failing', dashed: true}],
    reading: [
      el('span.dim', `by --${report.sweep.flag} `),
      limits.length > 0 && el('span.limit', isSteady ? `limit ${amount(limits[0][1], figure.unit)}` : 'the dashed line is its limit'),
    ],
  });
}

function stepTable(runsBySide) {
  const figures = report.figures.filter(figure => figure.headline && report.runs.some(run => figure.index in run.values));
  const row = ([side, runs]) => {
    const end = report.sweep.answer.findIndex(candidate => candidate.side === side);
    const medianOf = figure => {
      const values = runs.filter(run => run.counts && figure.index in run.values).map(run => run.values[figure.index]);
      return values.length ? number(median(values)) : '';
    };
    return [
      [el('b', report.sides[side]), ' ', end >= 0 && badge(end ? 'failing' : 'passing', report.sweep.answer[end].label)],
      el('div.tiles', runs.filter(run => !run.profiled).map(run => runTile(run))),
      ...figures.map(medianOf),
    ];
  };
  return oneTabStop(table([`--${report.sweep.flag}`, 'Runs', ...figures.map(figureLabel)], [...runsBySide].map(row)), 'a');
}

function sweepView() {
  const runsBySide = Map.groupBy(report.runs.toSorted((a, b) => a.side - b.side), run => run.side);
  if (!runsBySide.size) return null;
  const scale = sweepScale([...runsBySide.keys()]);
  return [
    el('section.sweep',
      el('h2', 'Each figure against the flag',
        el('small', 'a point is a run: red if it failed a check, hollow if it is not believed. The line joins the medians')),
      figureCharts('figures', report.runs, figure => sweepChart(figure, runsBySide, scale))),
    el('section.steps', el('h2', 'Each value', el('small', 'with the medians of its runs')), stepTable(runsBySide)),
  ];
}
