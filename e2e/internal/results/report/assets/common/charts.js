// What every chart shares. uPlot draws them.

const colour = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const themed = name => () => colour(name);
const plots = new Map();

// A chart is made once its box has a size.
const boxSizes = new ResizeObserver(entries => {
  for (const {target: box, contentRect: {width, height}} of entries) {
    const chart = plots.get(box);
    if (!chart || !width) continue;
    if (chart.plot) chart.plot.setSize({width, height});
    else chart.plot = new uPlot({width, height, legend: {show: false}, ...chart.options}, chart.data, box);
  }
});

function chartBox(description, options, data) {
  const box = el('div.plot', {role: 'img', 'aria-label': description});
  plots.set(box, {options, data});
  boxSizes.observe(box);
  return box;
}

const chartFigure = (title, reading, box) =>
  el('figure', el('figcaption', el('span.name', title), el('span.reading', reading)), box);

// redrawCharts is for a new theme, since a chart's colours are part of its picture.
function redrawCharts() {
  for (const {plot} of plots.values()) plot?.redraw(false, true);
}

// dropCharts frees the charts that have left the page, but for those in a screen that is kept for the way back.
function dropCharts(kept) {
  for (const [box, {plot}] of plots) {
    if (box.isConnected || kept?.contains(box)) continue;
    boxSizes.unobserve(box);
    plot?.destroy();
    plots.delete(box);
  }
}

const chartAxis = more => ({
  stroke: themed('dim'), font: '11px system-ui, sans-serif', grid: {stroke: themed('line'), width: 1}, ticks: {show: false}, ...more,
});
const numberAxis = more => chartAxis({values: (_, ticks) => ticks.map(number), ...more});
const fromZero = (_, __, max) => [0, max > 0 ? max * 1.1 : 1];
const wholeNumbers = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 1e5];

function verticalLine(plot, value, stroke, label, onLeft) {
  const {ctx, bbox} = plot;
  const x = plot.valToPos(value, 'x', true);
  const scale = uPlot.pxRatio;
  const endsAtLine = onLeft ?? x > bbox.left + bbox.width * 0.7;
  ctx.save();
  Object.assign(ctx, {strokeStyle: stroke, fillStyle: stroke, lineWidth: 1.5 * scale, font: `${11 * scale}px system-ui, sans-serif`,
    textAlign: endsAtLine ? 'right' : 'left', textBaseline: 'bottom'});
  ctx.setLineDash([2 * scale, 3 * scale]);
  ctx.beginPath();
  ctx.moveTo(x, bbox.top - 12 * scale);
  ctx.lineTo(x, bbox.top + bbox.height);
  ctx.stroke();
  ctx.fillText(label, x + (endsAtLine ? -4 : 4) * scale, bbox.top - 2 * scale);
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

const swatch = (name, label) => el('span.swatch', el(`i.fill-${name}`), label);
