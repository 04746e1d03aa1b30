// One figure across the matrix, and what each axis costs.

const shades = 5;
// The deepest shade is for a cell at least this many times as bad as the best, so that noise stays pale.
const leastFullRatio = 2;
// Two cells within this ratio count as alike.
const alikeRatio = 1.05;
const maxEffects = 4;
const sparkLevels = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxy';

report.figures.forEach((figure, index) => { figure.index = index; });
const chosenFigure = params => report.figures.find(figure => figure.name === params.get('figure')) ?? report.figures[0];
const figureLabel = figure => capitalized(figure.title) + (figure.unit ? ` (${figure.unit})` : '');
const percent = ratio => `${Math.round(Math.abs(ratio - 1) * 100)}%`;

function figureControl(figure) {
  const option = other => el('option', {value: other.name, selected: other === figure}, figureLabel(other));
  const group = (label, figures) => figures.length > 0 && el('optgroup', {label}, figures.map(option));
  return el('label.wide', el('span', 'Figure'), el('select', {id: 'figure', change: event => go({figure: event.target.value})},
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
  const size = percent(cell.m / cell.b);
  if (cell.m === cell.b || size === '0%') return {text: '0%', look};
  if (cell.b <= 0) return {text: `${arrow} from ${number(cell.b)}`, look};
  if (isVerdict) return {text: `${arrow} ${size}`, look};
  return {text: `${rose ? '+' : '−'}${size}`, look};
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

// effectsOf compares each two values of an axis, over the pairs of jobs that differ in nothing else.
function effectsOf(figure, jobs, axis) {
  // A grid only sorts jobs into files, so it need not be the same.
  const others = report.axes.filter(other => other !== axis && other.name !== 'grid');
  const valueOf = job => job.figures[figure.index].m;
  const comparable = jobs.filter(job => job.at[axis.index] && valueOf(job) > 0);
  const pairs = [];
  for (const group of Map.groupBy(comparable, job => JSON.stringify(others.map(other => job.at[other.index]))).values()) {
    const sorted = group.toSorted((a, b) => byName(a.at[axis.index], b.at[axis.index]));
    sorted.forEach((first, index) => {
      for (const second of sorted.slice(index + 1)) {
        const values = [first.at[axis.index], second.at[axis.index]];
        if (values[0] !== values[1]) pairs.push({values, logRatio: Math.log(valueOf(second) / valueOf(first))});
      }
    });
  }
  return [...Map.groupBy(pairs, pair => JSON.stringify(pair.values)).values()].map(same => {
    const typical = median(same.map(pair => pair.logRatio));
    const [low, high] = typical > 0 ? same[0].values : same[0].values.toReversed();
    const agreeing = same.filter(pair => pair.logRatio * typical > 0).length;
    return {axis, low, high, ratio: Math.exp(Math.abs(typical)), agreeing, pairs: same.length};
  });
}

function effectSentence(figure, {axis, low, high, ratio, agreeing, pairs}) {
  const lead = el('span.dim', `${axis.name} `);
  const ofCells = `${plural(pairs, 'pair')} of cells`;
  if (ratio < alikeRatio) return el('li', lead, el('b', low), ' and ', el('b', high), ` are within 5% of each other, over ${ofCells}.`);
  const less = figure.unit === 'ms' ? 'faster' : 'lower';
  const size = ratio >= 2 ? `${Number(ratio.toPrecision(2))} times ${less}` : `${percent(1 / ratio)} ${less}`;
  return el('li', lead, el('b', low), ` is ${size} than `, el('b', high), `, in ${agreeing} of ${ofCells}.`);
}

function effectList(figure, jobs) {
  const current = jobs.filter(job => !job.figures[figure.index].x && job.state !== 'stale' && job.state !== 'paused');
  // Differences come first, then those seen in several pairs, and each axis gets its largest in before any gets a second.
  const isLone = effect => effect.pairs === 1;
  const isAlike = effect => effect.ratio < alikeRatio;
  const effects = report.axes.filter(axis => axis.name !== 'grid')
    .flatMap(axis => effectsOf(figure, current, axis)
      .sort((a, b) => isLone(a) - isLone(b) || b.ratio - a.ratio)
      .map((effect, rank) => ({...effect, rank})))
    .sort((a, b) => isAlike(a) - isAlike(b) || isLone(a) - isLone(b) || a.rank - b.rank || b.ratio - a.ratio);
  const list = some => el('ul', some.map(effect => effectSentence(figure, effect)));
  const rest = effects.slice(maxEffects, 50 * maxEffects);
  return el('section.effects',
    el('h2', 'What each axis costs', el('small', 'with all else equal')),
    effects.length ? list(effects.slice(0, maxEffects)) : el('p.dim', 'No two of these jobs differ in one axis alone.'),
    rest.length > 0 && el('details.rest', {'data-key': 'more effects'}, el('summary', `${rest.length} more`), list(rest)));
}

function shadeKey(figure) {
  const [first, last] = figure.worse ? ['best', 'worst'] : ['lowest', 'highest'];
  return el('p.key.dim',
    el('span', first, Array.from({length: shades}, (_, shade) => el(`i.shade-${shade}`)), last),
    el('span', `The median and range of up to ${plural(report.recent, 'recent run')}, and the change from the runs before.`));
}

function figuresView(figure, jobs, axes) {
  const measured = jobs.filter(job => job.figures[figure.index]);
  if (!measured.length) return el('p.dim', `None of these jobs has measured ${figure.title}.`);
  const tileOf = figureTile(figure, shader(figure, measured.map(job => job.figures[figure.index].m)));
  const cellsOf = (shown, pivoted) => {
    const naming = namingAxes(shown, pivoted);
    return here => namedTiles(here, naming, tileOf);
  };
  const lacking = jobs.length - measured.length;
  return [
    axes.rows && effectList(figure, measured),
    axes.rows ? matrix(measured, [], axes, cellsOf) : el('div.tiles', measured.map(job => tileOf(job, job.name))),
    shadeKey(figure),
    lacking > 0 && el('p.dim.aside', `Not shown: ${plural(lacking, 'job')} without this figure.`),
  ];
}
