// The matrix: any two axes, with the worst rows and columns first.

// A matrix of more jobs than this is crowded. Its cells then count their jobs, and name only a few that need a look.
const roomyJobs = 24;
const maxNamedInState = 3;

const worstFirst = (a, b) => severity.indexOf(a.state) - severity.indexOf(b.state) || byName(a.name, b.name);
const jobLink = (job, run = null) => linkTo({job: job.name, run});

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

// stateCells gives the function that draws one cell, from its jobs and the filters that select it.
function stateCells(shown, pivoted) {
  const axes = namingAxes(shown, pivoted);
  return (jobs, filters) => {
    const count = state => stateCount('.tile', viewWith({...filters, state}), state, `cell ${Object.values(filters)}`);
    const tiles = ([state, alike]) => {
      const named = shown.length <= roomyJobs || (needsALook(alike[0]) && alike.length <= maxNamedInState);
      return named ? namedTiles(alike, axes, stateTile) : count(state);
    };
    // What the spec leaves out is named only where it explains an empty cell.
    if (!jobs.length) return count('omitted');
    return [...Map.groupBy(jobs.toSorted(worstFirst), job => job.state)].map(tiles);
  };
}

// valuesInOrder gives the values that are used, those with the most jobs that are wrong first.
function valuesInOrder(axis, items, isWrong) {
  if (!axis) return [''];
  const withValue = Map.groupBy(items, item => item.at[axis.index]);
  const wrong = value => withValue.get(value).filter(isWrong).length;
  return [...axis.values, ''].filter(value => withValue.has(value)).sort((a, b) => wrong(b) - wrong(a));
}

// items are the jobs and the cells left out. cellsOf is given the jobs and the two axes, and returns the function that draws a cell.
function matrix(items, {rows, columns}, cellsOf, isWrong) {
  const pivoted = [rows, columns].filter(Boolean);
  const itemsAt = Map.groupBy(items, item => valuesOn(item, pivoted));
  const isJob = item => item.state !== 'omitted';
  const drawCell = cellsOf(items.filter(isJob), pivoted);
  const cell = (row, column) => {
    const values = [row, column].slice(0, pivoted.length);
    const here = itemsAt.get(values.join('\n'));
    const filters = Object.fromEntries(pivoted.map((axis, index) => [filterKey(axis), values[index]]));
    return el('td', here && el('div.tiles', drawCell(here.filter(isJob), filters)));
  };
  const heading = (axis, value, scope) => {
    if (!axis) return el('th', {scope}, 'jobs');
    const name = value || `no ${axis.name}`;
    const link = {href: linkTo({[filterKey(axis)]: value}), title: `Show only ${name}`, 'data-key': `${scope} ${value}`};
    return el('th', {scope}, el('a', link, name));
  };
  const columnValues = valuesInOrder(columns, items, isWrong);
  const corner = el('td.corner', pivoted.map(axis => axis.name).join(' ╲ '));
  const grid = el('table.matrix',
    el('thead', el('tr', corner, columnValues.map(value => heading(columns, value, 'col')))),
    el('tbody', valuesInOrder(rows, items, isWrong).map(row =>
      el('tr', heading(rows, row, 'row'), columnValues.map(column => cell(row, column))))));
  return el('div.scroll.pinned', oneTabStop(grid, 'a'));
}
