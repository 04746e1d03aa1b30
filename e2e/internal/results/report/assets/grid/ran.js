// Which tests really ran where, in each job's last run that got through its suite.

const testsAtOnce = 100;
let ranTable = null;

async function loadRan() {
  if (report.ran.table) ranTable ??= await unpack(report.ran.table);
}

const didRun = mark => mark === 'r';
const didSkip = mark => mark !== 'r' && mark !== '.';

// A word that is in a test's name picks tests. If no test holds them all, those that fit some job pick jobs.
function searchRan(typed, rows) {
  const finders = typed.split(/\s+/).filter(Boolean).map(finder);
  const holding = wanted => [...ranTable.tests.keys()].filter(place => wanted.every(finds => finds(ranTable.tests[place].name)));
  const byName = holding(finders);
  if (byName.length > 0) return {places: byName, rows};
  const fits = (row, finds) => finds(identityOf(report.jobs[row.job]));
  const ofJobs = finders.filter(finds => rows.some(row => fits(row, finds)));
  return {
    places: holding(finders.filter(finds => !ofJobs.includes(finds))),
    rows: rows.filter(row => ofJobs.every(finds => fits(row, finds))),
  };
}

// neverOn names the axis values on which a test is selected, and always skips itself.
function neverOn(ran, skipped) {
  const valuesOf = (rows, axis) => new Set(rows.map(row => report.jobs[row.job].at[axis.index]));
  const values = report.axes.flatMap(axis => {
    const runsOn = valuesOf(ran, axis);
    return [...valuesOf(skipped, axis)].filter(value => value && !runsOn.has(value)).map(value => `${axis.name} ${value}`);
  });
  return ran.length > 0 && values.length > 0 && `It did not run on ${values.join(', ')}.`;
}

function ranRow({place, ran, skipped}) {
  const {name, reasons = []} = ranTable.tests[place];
  const reasonIn = row => reasons[row.marks[place]] ?? 'for another reason';
  const counts = [
    ran.length > 0 && `Ran in ${plural(ran.length, 'job')}.`,
    skipped.length > 0 && `Skipped itself in ${plural(skipped.length, 'job')}.`,
    neverOn(ran, skipped),
  ];
  let mark = badge('running', 'runs');
  if (skipped.length > 0) mark = ran.length > 0 ? badge('flaky', 'in some') : badge('unknown', 'nowhere');
  const reason = skipped.length > 0 && el('p.message', reasonIn(skipped[0]));
  const jobItem = (row, text) => el('li', el('a', {href: jobLink(report.jobs[row.job], row.run)}, report.jobs[row.job].name), el('span.dim', text));
  const jobs = () => el('ul.cells.ran', skipped.map(row => jobItem(row, `skipped: ${reasonIn(row)}`)), ran.map(row => jobItem(row, 'ran')));
  const row = fold(`test ${name}`, [mark, el('div', el('b', name), el('p', counts.filter(Boolean).join(' ')), reason)], jobs);
  row.classList.add('case');
  return row;
}

function ranList(tests, from = 0) {
  const rest = tests.length - from - testsAtOnce;
  return [
    oneTabStop(el('div.cases', tests.slice(from, from + testsAtOnce).map(ranRow)), 'summary'),
    rest > 0 && fold(`tests from ${from + testsAtOnce}`, plural(rest, 'more test'), () => ranList(tests, from + testsAtOnce)),
  ];
}

function testsByJob(rows) {
  const counted = rows.map(row => ({row, ran: [...row.marks].filter(didRun).length, skipped: [...row.marks].filter(didSkip).length}));
  const line = ({row, ran, skipped}) => {
    const job = report.jobs[row.job];
    return [el('a', {href: jobLink(job, row.run)}, job.name), number(ran), number(skipped), number(row.most)];
  };
  const mostLostFirst = counted.toSorted((a, b) => (b.row.most - b.ran) - (a.row.most - a.ran));
  return oneTabStop(table(['Job', 'Ran', 'Skipped themselves', 'Most in any run'], mostLostFirst.map(line)), 'a');
}

function ranView(params, selected) {
  if (!ranTable) return notice(`The page has no room for these ${plural(report.ran.tests, 'test')}. A report of fewer jobs, by --job, shows them.`);
  const chosen = new Set(selected.jobs().map(job => job.index));
  const {places, rows} = searchRan(params.get('find') ?? '', ranTable.jobs.filter(row => chosen.has(row.job)));
  const tests = places
    .map(place => ({place, ran: rows.filter(row => didRun(row.marks[place])), skipped: rows.filter(row => didSkip(row.marks[place]))}))
    .filter(test => test.ran.length + test.skipped.length > 0);
  if (!tests.length) return el('p.dim', 'No test that these jobs selected matches.');

  const rank = test => Number(test.ran.length > 0) + Number(test.skipped.length === 0);
  const [nowhere, some] = [0, 1].map(wanted => tests.filter(test => rank(test) === wanted).length);
  const facts = [
    `${plural(tests.length, 'test')} in ${plural(rows.length, 'job')}, by each job’s last full run.`,
    nowhere > 0 && `Selected, but run nowhere: ${number(nowhere)}.`,
    some > 0 && `Skipped in some jobs: ${number(some)}.`,
  ];
  return [
    el('p.ran', facts.filter(Boolean).join(' ')),
    fold('tests by job', 'The number of tests in each job', () => testsByJob(rows)),
    ranList(tests.toSorted((a, b) => rank(a) - rank(b))),
  ];
}
