// A chart with a point for each run, which opens that run.

// A point is {x, y, run, colour, hollow}, a line {points: [[x, y]], colour, dashed}, and a mark {x, label, colour, onLeft}.
function dotChart(figure, {points, lines, marks = [], range, xAxis, reading}) {
  const shown = el('span', reading);
  const pixelOf = (plot, x, y) => [plot.valToPos(x, 'x', true), plot.valToPos(y, 'y', true)];
  const drawAll = plot => {
    const {ctx} = plot;
    const scale = uPlot.pxRatio;
    for (const mark of marks) verticalLine(plot, mark.x, colour(mark.colour), mark.label, mark.onLeft);
    ctx.save();
    ctx.lineWidth = 1.5 * scale;
    for (const line of lines) {
      ctx.strokeStyle = colour(line.colour);
      ctx.setLineDash(line.dashed ? [6 * scale, 4 * scale] : []);
      ctx.beginPath();
      for (const [x, y] of line.points) ctx.lineTo(...pixelOf(plot, x, y));
      ctx.stroke();
    }
    ctx.setLineDash([]);
    for (const point of points) {
      ctx.strokeStyle = colour(point.colour);
      ctx.fillStyle = colour(point.hollow ? 'panel' : point.colour);
      ctx.beginPath();
      ctx.arc(...pixelOf(plot, point.x, point.y), 3.2 * scale, 0, 2 * Math.PI);
      ctx.fill();
      ctx.stroke();
    }
    ctx.restore();
  };
  const pointAt = (plot, {offsetX, offsetY}) => {
    const reach = 16;
    const distance = point => Math.hypot(plot.valToPos(point.x, 'x') - offsetX, plot.valToPos(point.y, 'y') - offsetY);
    return points.filter(point => distance(point) < reach).sort((a, b) => distance(a) - distance(b))[0];
  };
  const listen = plot => {
    plot.over.addEventListener('mousemove', event => {
      const point = pointAt(plot, event);
      plot.over.style.cursor = point ? 'pointer' : '';
      shown.replaceChildren(el('span', point ? [el('b', amount(point.y, figure.unit)), ` ${describeRun(point.run)}`] : reading));
    });
    plot.over.addEventListener('click', event => {
      const point = pointAt(plot, event);
      if (point) follow(runAddress(point.run));
    });
  };
  const heights = [0, ...points.map(point => point.y), ...lines.flatMap(line => line.points.map(([, y]) => y))];
  const tall = [Math.min(...heights) * 1.1, Math.max(...heights) * 1.1 || 1];
  const options = {
    scales: {x: {time: false, range: () => range}, y: {range: () => tall}},
    axes: [numberAxis({size: 28, grid: {show: false}, ...xAxis}), numberAxis({size: 52})],
    series: [{}, {paths: () => null, points: {show: false}}],
    cursor: {show: false},
    hooks: {draw: [drawAll], ready: [listen]},
  };
  const marked = marks.map(mark => `; ${mark.label}`).join('');
  return chartFigure(figureLabel(figure), shown, chartBox(`${figure.title}, in ${plural(points.length, 'run')}${marked}`, options, [range, tall]));
}

// figureCharts shows the headline figures, and folds the rest. One that is 0 in every run says nothing as a chart.
function figureCharts(key, runs, chartOf) {
  const measured = report.figures.filter(figure => runs.some(run => run.values[figure.index]));
  const charts = figures => el('div.charts.wide', figures.map(chartOf));
  const rest = measured.filter(figure => !figure.headline);
  return [
    charts(measured.filter(figure => figure.headline)),
    rest.length > 0 && fold(key, plural(rest.length, 'more figure'), () => charts(rest)),
  ];
}
