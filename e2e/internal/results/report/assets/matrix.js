// The matrix: any two axes, with a tile for each job.

const noAxis = 'none';
const maxDefaultColumns = 8;

// By default the axis that failures share gives the columns, so that the broken part is one stripe.
// After it come the axes that spread the jobs most evenly.
function pivot(params, jobs) {
  const named = name => report.axes.find(axis => axis.name === name);
  const groups = axis => [...Map.groupBy(jobs, job => job.at[axis.index]).values()];
  const distinct = axis => groups(axis).length;
  // A job with no value on an axis counts double: a column of "no cloud" says nothing.
  const crowding = axis => groups(axis).reduce((sum, group) => sum + group.length ** 2 * (group[0].at[axis.index] ? 1 : 2), 0);
  const shared = params.has('figure') ? [] : report.findings.flatMap(finding => finding.where).map(term => named(term.axis));
  const ranked = report.axes.toSorted((a, b) => crowding(a) - crowding(b));
  const useful = [...shared, ...ranked];
  let rows = named(params.get('rows'));
  let columns = named(params.get('columns'));
  if (!rows && !columns && !shared.length) rows = ranked[0];
  if (!columns && params.get('columns') !== noAxis) {
    columns = useful.find(axis => axis !== rows && distinct(axis) <= maxDefaultColumns);
  }
  if (!rows || rows === columns) rows = useful.find(axis => axis !== columns);
  return rows ? {rows, columns} : {rows: columns};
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

function filterControls(params, {rows, columns}) {
  const offered = report.axes.filter(axis => params.has(filterKey(axis)) || (axis !== rows && axis !== columns && axis.values.length > 1));
  return el('div.controls.filters', offered.map(axis => {
    const current = params.get(filterKey(axis)) ?? '';
    const values = current && !axis.values.includes(current) ? [...axis.values, current] : axis.values;
    const control = select(`filter-${axis.index}`, axis.name, [['', 'all'], ...values.map(value => [value, value])], current,
      value => go({[filterKey(axis)]: value}));
    control.classList.toggle('active', current !== '');
    return control;
  }));
}

// namer says which job a tile is, by as few axes as tell the jobs of each cell apart.
function namer(jobs, pivoted) {
  const key = (job, axes) => JSON.stringify([...pivoted, ...axes].map(axis => job.at[axis.index]));
  const distinct = axes => new Set(jobs.map(job => key(job, axes))).size;
  let axes = report.axes.filter(axis => !pivoted.includes(axis));
  const all = distinct(axes);
  // The grid is tried first, since its name says least. An axis of few values is the likeliest to follow from another.
  const spare = axes.toSorted((a, b) => (b.name === 'grid') - (a.name === 'grid') || a.values.length - b.values.length);
  for (const axis of spare) {
    const without = axes.filter(other => other !== axis);
    if (distinct(without) === all) axes = without;
  }
  const twins = Map.groupBy(jobs, job => key(job, axes));
  const isAlone = jobs.length === distinct([]);
  return job => {
    const values = axes.map(axis => job.at[axis.index]).filter(value => value && value !== 'periodic');
    return twins.get(key(job, axes)).length > 1 || (!values.length && !isAlone) ? job.name : values.join(' · ');
  };
}

function stateTile(job, name) {
  const description = `${job.name}: ${states.get(job.state).label}${job.why ? `. ${job.why}` : ''}`;
  return el(`a.mark.tile.${job.state}`, {href: jobLink(job), title: description, 'aria-label': description, 'data-key': `tile ${job.name}`},
    icon(job.state), el('span.label', name || job.name));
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

// tileOf draws one job, given what tells it from the others in its cell.
function matrix(jobs, omitted, {rows, columns}, tileOf, order) {
  const pivoted = [rows, columns].filter(Boolean);
  const place = item => JSON.stringify([item.at[rows.index], columns ? item.at[columns.index] : '']);
  const jobsAt = Map.groupBy(jobs, place);
  const omittedAt = Map.groupBy(omitted, place);
  const valuesOf = axis => {
    if (!axis) return [''];
    const used = new Set([...jobs, ...omitted].map(item => item.at[axis.index]));
    return [...axis.values, ''].filter(value => used.has(value));
  };
  const nameOf = namer(jobs, pivoted);
  const otherAxes = report.axes.filter(axis => !pivoted.includes(axis));
  const cell = key => {
    const here = (jobsAt.get(key) ?? []).toSorted(order);
    return el('td', el('div.tiles',
      here.map(job => tileOf(job, nameOf(job))),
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
      el('tr', heading(rows, row, 'row'), columnValues.map(column => cell(JSON.stringify([row, column])))))));
  return el('div.scroll', oneTabStop(table, 'a, summary'));
}
