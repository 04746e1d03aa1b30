// One figure across the matrix.

const shades = 5;
// The deepest shade is for a cell at least this many times as bad as the best, so that noise stays pale.
const leastFullRatio = 2;
const sparkLevels = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxy';

report.figures.forEach((figure, index) => { figure.index = index; });
const chosenFigure = params => report.figures.find(figure => figure.name === params.get('figure')) ?? report.figures[0];
const withFigure = (jobs, figure) => jobs.filter(job => job.figures[figure?.index]);

function figureControl(figure) {
  const option = other => el('option', {value: other.name, selected: other === figure}, figureLabel(other));
  const group = (label, figures) => figures.length > 0 && el('optgroup', {label}, figures.map(option));
  return el('label.menu.wide', el('span', 'Figure'), el('select', {id: 'figure', change: event => go({figure: event.target.value})},
    group('Headline', report.figures.filter(other => other.headline)),
    group('Other', report.figures.filter(other => !other.headline))));
}

// shader gives 0 to the best cell, and up to shades - 1 to the worst.
function shader(figure, medians) {
  const low = Math.min(...medians);
  const high = Math.max(...medians);
  const lowerIsWorse = figure.worse === 'lower';
  return value => {
    if (high === low) return 0;
    let share = Math.abs(value - (lowerIsWorse ? high : low)) / (high - low);
    if (low > 0) share = Math.log(lowerIsWorse ? high / value : value / low) / Math.log(Math.max(leastFullRatio, high / low));
    return Math.round(share * (shades - 1));
  };
}

function sparkline(letters) {
  const step = 60 / Math.max(1, letters.length - 1);
  const points = [...letters].map((letter, index) => `${(index * step).toFixed(1)} ${50 - sparkLevels.indexOf(letter)}`);
  const svg = drawing('-2 -4 64 58', letters.length > 1 ? `M${points.join('L')}` : '');
  svg.setAttribute('preserveAspectRatio', 'none');
  return svg;
}

// Only the gate's verdict colours a trend. Any other difference may be noise.
function trendOf(cell) {
  if (cell.b === undefined) return {text: plural(cell.n, 'run'), look: 'dim'};
  const rose = cell.m > cell.b;
  const isVerdict = cell.v === 'worse' || cell.v === 'better';
  const look = isVerdict ? `trend-${cell.v}` : 'dim';
  const arrow = rose ? '▲' : '▼';
  if (cell.m === cell.b) return {text: '0%', look};
  if (cell.b <= 0) return {text: `${arrow} from ${number(cell.b)}`, look};
  return {text: `${isVerdict ? `${arrow} ` : ''}${changeBy(cell.m / cell.b)}`, look};
}

function figureTile(figure, shadeOf) {
  return (job, name) => {
    const cell = job.figures[figure.index];
    const trend = trendOf(cell);
    const spread = cell.n > 1 ? `${number(cell.lo)}–${number(cell.hi)}` : '';
    const description = [
      `${job.name}: ${amount(cell.m, figure.unit)}`,
      spread && `${spread} in ${plural(cell.n, 'run')}`,
      cell.b !== undefined && `${amount(cell.b, figure.unit)} before`,
      cell.v && `verdict: ${cell.v}`,
      cell.x && `not measured in the last ${plural(cell.x, 'run')}`,
      states.get(job.state).label,
    ].filter(Boolean).join('; ');
    const attributes = {href: jobLink(job), title: description, 'aria-label': description, 'data-key': `tile ${job.name}`};
    return el(`a.tile.measure.shade-${shadeOf(cell.m)}`, attributes,
      el('span.label', name),
      job.state !== 'passing' && job.state !== 'worse' && badge(job.state, ''),
      el('span.value', el('b', number(cell.m)), figure.unit && ` ${figure.unit}`),
      el('span.spark', sparkline(cell.s)),
      el('span.spread', cell.x ? `${plural(cell.x, 'run')} ago` : spread),
      el(`span.trend.${trend.look}`, trend.text));
  };
}

function shadeKey(figure) {
  const [first, last] = figure.worse ? ['best', 'worst'] : ['lowest', 'highest'];
  return el('p.key.dim',
    el('span', first, Array.from({length: shades}, (_, shade) => el(`i.shade-${shade}`)), last),
    el('span', `The median and range of up to ${plural(report.recent, 'recent run')}, and the change from the runs before.`));
}

function figuresView(params, selected, axes) {
  const figure = chosenFigure(params);
  const jobs = selected.jobs();
  const measured = withFigure(jobs, figure);
  if (!measured.length) return el('p.dim', `None of these jobs has measured ${figure.title}.`);
  const tileOf = figureTile(figure, shader(figure, measured.map(job => job.figures[figure.index].m)));
  const cellsOf = (shown, pivoted) => {
    const naming = namingAxes(shown, pivoted);
    return here => namedTiles(here, naming, tileOf);
  };
  const lacking = jobs.length - measured.length;
  return [
    axes.rows && effectList(figure, measured),
    axes.rows ? matrix(measured, axes, cellsOf, job => job.figures[figure.index].v === 'worse') : el('div.tiles', measured.map(job => tileOf(job, job.name))),
    shadeKey(figure),
    lacking > 0 && el('p.dim.aside', `Not shown: ${plural(lacking, 'job')} without this figure.`),
  ];
}
