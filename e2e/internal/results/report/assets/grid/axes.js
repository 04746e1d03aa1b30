// Which two axes the matrix has, and the menus that choose them and filter by the rest.

const noAxis = 'none';
const maxDefaultColumns = 6;
const maxDefaultRows = 12;
// A matrix of figures with more jobs than this is kept as low as it can be.
const fewJobs = 12;

const valuesOn = (job, axes) => axes.map(axis => job.at[axis.index]).join('\n');
const groupsOn = (jobs, axes) => [...Map.groupBy(jobs, job => valuesOn(job, axes)).values()];
const distinct = (jobs, axes) => groupsOn(jobs, axes).length;
const sumOf = (list, valueOf) => list.reduce((sum, item) => sum + valueOf(item), 0);
const leastBy = (list, cost) => list.map(item => ({item, cost: cost(item)})).sort((a, b) => a.cost - b.cost)[0]?.item;

const isBroken = job => ['failing', 'setup', 'worse'].includes(job.state);
const isJudged = job => isBroken(job) || job.state === 'passing' || job.state === 'flaky';
const needsALook = job => severity.indexOf(job.state) < severity.indexOf('running');

// mixing is 0 when no cell holds both broken jobs and sound ones, and 1 when the axes do nothing to part them.
function mixing(jobs, axes) {
  const mix = group => {
    const broken = group.filter(isBroken).length;
    return broken * (group.length - broken) / group.length;
  };
  const judged = jobs.filter(isJudged);
  return sumOf(groupsOn(judged, axes), mix) / mix(judged) || 0;
}

// crowding is near 0 when the axes spread the jobs evenly. A job with no value on one counts double: "no cloud" says nothing.
function crowding(jobs, axes) {
  const weight = cell => cell.length ** 2 * (axes.every(axis => cell[0].at[axis.index]) ? 1 : 2);
  return sumOf(groupsOn(jobs, axes), weight) / jobs.length ** 2;
}

// height counts the lines of a matrix whose tiles stand one above another, as a figure's do.
function height(jobs, [rows, columns]) {
  return sumOf(groupsOn(jobs, [rows]), row => Math.max(...groupsOn(row, [columns]).map(cell => cell.length)));
}

function stateCost(jobs, axes) {
  // Small cells part any jobs by chance, and make a matrix tall.
  return mixing(jobs, axes) + crowding(jobs, axes) / 4 + distinct(jobs, axes) / 500;
}

function figureCost(jobs, axes) {
  return crowding(jobs, axes) + (jobs.length > fewJobs ? height(jobs, axes) / jobs.length : 0);
}

// pivot keeps the axes that the address names, and chooses the others by their cost.
function pivot(params, jobs, costOf) {
  const named = key => report.axes.filter(axis => axis.name === params.get(key));
  const within = most => report.axes.filter(axis => distinct(jobs, [axis]) > 1 && distinct(jobs, [axis]) <= most);
  const firstOf = (...lists) => lists.find(list => list.length > 0) ?? [];
  const rowChoices = firstOf(named('rows'), within(maxDefaultRows), within(Infinity), report.axes);
  const columnChoices = params.get('columns') === noAxis ? [] : firstOf(named('columns'), within(maxDefaultColumns));
  const pairs = rowChoices.flatMap(row => columnChoices.filter(column => column !== row).map(column => [row, column]));
  // Of a pair and its mirror image, the one with fewer columns wins.
  const pair = leastBy(pairs, axes => costOf(jobs, axes) + distinct(jobs, axes.slice(1)) / 1e4);
  return pair ? {rows: pair[0], columns: pair[1]} : {rows: leastBy(rowChoices, axis => crowding(jobs, [axis]))};
}

// A menu changes nothing but itself, so it keeps the axes as they are.
const keptAxes = axes => axes?.rows ? {rows: axes.rows.name, columns: axes.columns?.name ?? noAxis} : {};

function pivotControls(axes) {
  const {rows, columns} = keptAxes(axes);
  const options = taken => report.axes.map(axis => [axis.name, axis.name, axis.name === taken]);
  const swap = {id: 'swap', title: 'Swap rows and columns', 'aria-label': 'Swap rows and columns', click: () => go({rows: columns, columns: rows})};
  return el('div.controls',
    menu('rows', 'Rows', options(columns), rows, name => go({columns, rows: name})),
    el('button', swap, {disabled: !axes.columns}, '⇄'),
    menu('columns', 'Columns', [...options(rows), [noAxis, '(none)']], columns, name => go({rows, columns: name})));
}

// An option is its value's place in the list, since '' is a value too.
function filterControls(params, axes, jobs) {
  const offered = report.axes.filter(axis => params.has(filterKey(axis)) || distinct(jobs, [axis]) > 1);
  return el('div.controls.filters', offered.map(axis => {
    const current = params.get(filterKey(axis));
    const used = new Set(jobs.map(job => job.at[axis.index]));
    const values = [...new Set([null, ...[...axis.values, ''].filter(value => used.has(value)), current])];
    const options = values.map((value, place) => [String(place), value === null ? 'all' : value || `no ${axis.name}`]);
    const choose = place => go({...keptAxes(axes), [filterKey(axis)]: values[place]});
    const control = menu(`filter-${axis.index}`, axis.name, options, String(values.indexOf(current)), choose);
    control.classList.toggle('active', current !== null);
    return control;
  }));
}
