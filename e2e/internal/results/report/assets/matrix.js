// The matrix: any two axes, with a tile for each job.

const noAxis = 'none';
// Tiles are labelled while no row holds more than this, or no cell more than three.
const maxLabelledTiles = 12;
const maxDefaultColumns = 8;

// By default the axis that failures share gives the columns, so that the broken part is one stripe.
// After it come the axes that spread the jobs most evenly.
function pivot(params) {
  const named = name => report.axes.find(axis => axis.name === name);
  const distinct = axis => new Set(report.jobs.map(job => job.at[axis.index])).size;
  const shared = report.findings.flatMap(finding => finding.where).map(term => named(term.axis));
  const crowding = axis => [...Map.groupBy(report.jobs, job => job.at[axis.index]).values()].reduce((sum, group) => sum + group.length ** 2, 0);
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

function tile(job, label) {
  const description = `${job.name}: ${states.get(job.state).label}${job.why ? `. ${job.why}` : ''}`;
  return el(`a.mark.tile.${job.state}`, {href: jobLink(job), title: description, 'aria-label': description}, icon(job.state), label && el('span.label', label));
}

function omittedTile(cells, alone) {
  const reasons = [...new Set(cells.map(cell => cell.reason))];
  const label = alone ? el('span.reason', reasons.length === 1 ? reasons[0] : `left out for ${reasons.length} reasons`) : '';
  return el('details.why',
    el('summary.mark.tile.omitted', {title: `${cells.length} left out: ${reasons.join('; ')}`, 'aria-label': `${cells.length} left out`}, icon('omitted'), label),
    el('ul', reasons.map(reason => el('li', `${cells.filter(cell => cell.reason === reason).length} left out: ${reason}`))));
}

function matrix(jobs, omitted, {rows, columns}) {
  const place = item => JSON.stringify([item.at[rows.index], columns ? item.at[columns.index] : '']);
  const jobsAt = Map.groupBy(jobs, place);
  const omittedAt = Map.groupBy(omitted, place);
  const valuesOf = axis => {
    if (!axis) return [''];
    const used = new Set([...jobs, ...omitted].map(item => item.at[axis.index]));
    return [...axis.values, ''].filter(value => used.has(value));
  };
  const columnValues = valuesOf(columns);
  const labelled = [...jobsAt.values()].every(cell => cell.length <= Math.max(3, maxLabelledTiles / columnValues.length));
  const cell = key => {
    const here = (jobsAt.get(key) ?? []).toSorted(worstFirst);
    const differing = report.axes.filter(axis => new Set(here.map(job => job.at[axis.index])).size > 1);
    const label = job => differing.map(axis => job.at[axis.index]).filter(Boolean).join(' · ') || states.get(job.state).label;
    return el('td', el('div.tiles',
      here.map(job => tile(job, labelled ? label(job) : '')),
      omittedAt.has(key) && omittedTile(omittedAt.get(key), !here.length)));
  };
  const heading = (axis, value, scope) => el('th', {scope},
    !axis ? 'jobs' : value ? el('a', {href: linkTo({[filterKey(axis)]: value}), title: `Show only ${axis.name} ${value}`}, value) : `no ${axis.name}`);
  return el('div.scroll', el('table.matrix',
    el('thead', el('tr', el('td.corner', columns ? `${rows.name} ╲ ${columns.name}` : rows.name), columnValues.map(value => heading(columns, value, 'col')))),
    el('tbody', valuesOf(rows).map(row =>
      el('tr', heading(rows, row, 'row'), columnValues.map(column => cell(JSON.stringify([row, column]))))))));
}
