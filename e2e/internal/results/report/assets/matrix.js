// The matrix: any two axes, with a tile for each job.

const noAxis = 'none';
const maxDefaultColumns = 8;
const maxDefaultRows = 30;
// A matrix of more jobs than this is crowded: its cells group their tiles, and count the jobs that never ran.
const roomyJobs = 60;
// A matrix of figures with more jobs than this is kept as low as it can be.
const fewJobs = 12;

const valuesOn = (job, axes) => JSON.stringify(axes.map(axis => job.at[axis.index]));
const distinct = (jobs, axes) => new Set(jobs.map(job => valuesOn(job, axes))).size;
const leastBy = (list, cost) => list.map(item => ({item, cost: cost(item)})).sort((a, b) => a.cost - b.cost)[0]?.item;

// crowding is low when the axes spread the jobs evenly. A job with no value on one counts double: "no cloud" says nothing.
function crowding(jobs, axes) {
  let sum = 0;
  for (const cell of Map.groupBy(jobs, job => valuesOn(job, axes)).values()) {
    sum += cell.length ** 2 * (axes.every(axis => cell[0].at[axis.index]) ? 1 : 2);
  }
  return sum + (distinct(jobs, axes.slice(0, 1)) > maxDefaultRows ? jobs.length ** 2 : 0);
}

// height counts the lines of a matrix whose tiles stand one above another, as a figure's do.
function height(jobs, [rows, columns]) {
  const tallestCell = row => Math.max(...[...Map.groupBy(row, job => job.at[columns.index]).values()].map(cell => cell.length));
  return [...Map.groupBy(jobs, job => job.at[rows.index]).values()].reduce((sum, row) => sum + tallestCell(row), 0);
}

// By default the axis that failures share gives the columns, so that the broken part is one stripe.
// Otherwise the pair of axes is the one that spreads the jobs most evenly.
function pivot(params, jobs) {
  const named = name => report.axes.find(axis => axis.name === name);
  const narrow = report.axes.filter(axis => distinct(jobs, [axis]) <= maxDefaultColumns);
  const shared = params.has('figure') ? [] : report.findings.flatMap(finding => finding.where).map(term => named(term.axis));
  const rows = named(params.get('rows'));
  let columnChoices = narrow;
  const stripe = shared.find(axis => axis !== rows && narrow.includes(axis));
  if (stripe) columnChoices = [stripe];
  if (named(params.get('columns'))) columnChoices = [named(params.get('columns'))];
  if (params.get('columns') === noAxis) columnChoices = [];

  const rowChoices = rows ? [rows] : report.axes;
  const pairs = rowChoices.flatMap(row => columnChoices.filter(column => column !== row).map(column => [row, column]));
  // Of a pair and its mirror image, the one with fewer columns wins.
  const heightWeight = params.has('figure') && jobs.length > fewJobs ? jobs.length : 0;
  const pair = leastBy(pairs, axes => crowding(jobs, axes) + heightWeight * height(jobs, axes) + distinct(jobs, axes.slice(1)) / 100);
  return pair ? {rows: pair[0], columns: pair[1]} : {rows: leastBy(rowChoices, axis => crowding(jobs, [axis]))};
}

function select(id, label, options, current, change) {
  return el('label', el('span', label),
    el('select', {id, change: event => change(event.target.value)},
      options.map(([value, text]) => el('option', {value, selected: value === current}, text))));
}

function pivotControls({rows, columns}) {
  const options = report.axes.map(axis => [axis.name, axis.name]);
  const columnName = columns?.name ?? noAxis;
  // Choosing the axis that the other side has swaps them.
  const setRows = name => go({rows: name, columns: name === columnName ? rows.name : columnName});
  const setColumns = name => go({columns: name, rows: name === rows.name ? columns?.name ?? null : rows.name});
  return el('div.controls',
    select('rows', 'Rows', options, rows.name, setRows),
    select('columns', 'Columns', [...options, [noAxis, '(none)']], columnName, setColumns));
}

function filterControls(params, {rows, columns}, jobs) {
  const varies = axis => new Set(jobs.map(job => job.at[axis.index]).filter(Boolean)).size > 1;
  const offered = report.axes.filter(axis => params.has(filterKey(axis)) || (axis !== rows && axis !== columns && varies(axis)));
  return el('div.controls.filters', offered.map(axis => {
    const current = params.get(filterKey(axis)) ?? '';
    const values = current && !axis.values.includes(current) ? [...axis.values, current] : axis.values;
    const control = select(`filter-${axis.index}`, axis.name, [['', 'all'], ...values.map(value => [value, value])], current,
      value => go({[filterKey(axis)]: value}));
    control.classList.toggle('active', current !== '');
    return control;
  }));
}

// namingAxes gives as few axes as tell the jobs of each cell apart.
function namingAxes(jobs, pivoted) {
  let axes = report.axes.filter(axis => !pivoted.includes(axis));
  const all = distinct(jobs, report.axes);
  // The grid is tried first, since its name says least. An axis of few values is the likeliest to follow from another.
  const spare = axes.toSorted((a, b) => (b.name === 'grid') - (a.name === 'grid') || a.values.length - b.values.length);
  for (const axis of spare) {
    const without = axes.filter(other => other !== axis);
    if (distinct(jobs, [...pivoted, ...without]) === all) axes = without;
  }
  return axes;
}

// A periodic is the usual kind, so only the others are named.
const wordsFor = (job, axes) => axes.map(axis => job.at[axis.index]).filter(value => value && value !== 'periodic').join(' · ');

// namedTiles falls back on the jobs' own names where the axes do not tell them apart.
function namedTiles(jobs, axes, tileOf) {
  const apart = distinct(jobs, axes) === jobs.length;
  return jobs.map(job => tileOf(job, (apart && wordsFor(job, axes)) || job.name));
}

function stateTile(job, name) {
  const description = `${job.name}: ${states.get(job.state).label}${job.why ? `. ${job.why}` : ''}`;
  return el(`a.mark.tile.${job.state}`, {href: jobLink(job), title: description, 'aria-label': description, 'data-key': `tile ${job.name}`},
    icon(job.state), el('span.label', name));
}

// stateCells draws each cell's jobs. In a crowded matrix, those that differ in one axis share a heading:
// "arm64 · serial", and under it 1.36, 1.37 and master.
function stateCells(shown, pivoted) {
  const axes = namingAxes(shown, pivoted);
  if (shown.length <= roomyJobs) return jobs => namedTiles(jobs.toSorted(worstFirst), axes, stateTile);
  const others = inner => axes.filter(axis => axis !== inner);
  const countsNever = shown.some(job => job.state !== 'never');
  return (jobs, filters) => {
    const never = countsNever ? jobs.filter(job => job.state === 'never') : [];
    const drawn = jobs.filter(job => !never.includes(job)).sort(worstFirst);
    // The tiles go by the axis that needs the fewest headings. On a tie that is the release, so that most cells read alike.
    const usable = axes.filter(axis => drawn.every(job => wordsFor(job, [axis])));
    const inner = leastBy(usable, axis => distinct(drawn, others(axis)) - (axis.name === 'release' ? 0.5 : 0));
    const groups = [...Map.groupBy(drawn, job => valuesOn(job, others(inner))).values()];
    const group = members => {
      if (!inner) return namedTiles(members, axes, stateTile);
      const unsaid = others(inner).filter(axis => !Object.values(filters).includes(members[0].at[axis.index]));
      const heading = wordsFor(members[0], unsaid);
      const inOrder = members.toSorted((a, b) => byName(a.at[inner.index], b.at[inner.index]));
      return el('div.group', heading && el('span.dim', heading), namedTiles(inOrder, [inner], stateTile));
    };
    const neverLink = {href: linkTo({...filters, state: 'never'}), 'data-reveal': '#results'};
    return [
      groups.map(group),
      never.length > 0 && el('a.mark.tile.never', neverLink, icon('never'), el('span', `${never.length} never run`)),
    ];
  };
}

const cellName = (cell, axes) => axes.map(axis => cell.at[axis.index]).filter(Boolean).join(' · ');

function omittedTile(cells, alone, otherAxes) {
  const byReason = Map.groupBy(cells, cell => cell.reason);
  const label = alone && byReason.size === 1 ? cells[0].reason : `${cells.length} left out`;
  const list = el('ul');
  // There can be thousands of these cells, so they are listed only when asked for.
  const fill = () => list.replaceChildren(...[...byReason].map(([reason, group]) =>
    el('li', el('b', reason), group.map(cell => el('p', cellName(cell, otherAxes))))));
  return el('details.why', {toggle: fill},
    el('summary.mark.tile.omitted', {title: [...byReason.keys()].join('; '), click: fill}, icon('omitted'), el('span.reason', label)),
    list);
}

// cellsOf is given all the jobs and the two axes, and returns the function that draws one cell's jobs.
function matrix(jobs, omitted, {rows, columns}, cellsOf) {
  const pivoted = [rows, columns].filter(Boolean);
  const place = item => JSON.stringify([item.at[rows.index], columns ? item.at[columns.index] : '']);
  const jobsAt = Map.groupBy(jobs, place);
  const omittedAt = Map.groupBy(omitted, place);
  const valuesOf = axis => {
    if (!axis) return [''];
    const used = new Set([...jobs, ...omitted].map(item => item.at[axis.index]));
    return [...axis.values, ''].filter(value => used.has(value));
  };
  const drawJobs = cellsOf(jobs, pivoted);
  const otherAxes = report.axes.filter(axis => !pivoted.includes(axis));
  const cell = (row, column) => {
    const key = JSON.stringify([row, column]);
    const here = jobsAt.get(key) ?? [];
    const filters = Object.fromEntries(pivoted.map((axis, index) => [filterKey(axis), [row, column][index]]));
    return el('td', el('div.tiles',
      drawJobs(here, filters),
      omittedAt.has(key) && omittedTile(omittedAt.get(key), !here.length, otherAxes)));
  };
  const heading = (axis, value, scope) => {
    if (!axis) return el('th', {scope}, 'jobs');
    if (!value) return el('th', {scope}, `no ${axis.name}`);
    const link = {href: linkTo({[filterKey(axis)]: value}), title: `Show only ${axis.name} ${value}`, 'data-key': `${scope} ${value}`};
    return el('th', {scope}, el('a', link, value));
  };
  const columnValues = valuesOf(columns);
  const corner = el('td.corner', pivoted.map(axis => axis.name).join(' ╲ '));
  const table = el('table.matrix',
    el('thead', el('tr', corner, columnValues.map(value => heading(columns, value, 'col')))),
    el('tbody', valuesOf(rows).map(row =>
      el('tr', heading(rows, row, 'row'), columnValues.map(column => cell(row, column))))));
  return el('div.scroll', oneTabStop(table, 'a, summary'));
}
