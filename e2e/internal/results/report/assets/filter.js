// What the filters and the search leave of the jobs, the cells left out and the test cases.

const omittedCells = report.omitted.flatMap(({reason, cells}) => cells.map(at => ({reason, at})));

// A job's name has 1-36 where its release is 1.36, so both are searched as the first.
const searchable = (...texts) => texts.flat().join('\n').toLowerCase().replaceAll('.', '-');
const hasWords = (text, words) => words.every(word => text.includes(word));

for (const job of report.jobs) {
  job.text = searchable(job.name, job.at, job.why ?? '');
  job.cases = [];
}
for (const cell of omittedCells) cell.text = searchable(cell.at, cell.reason);
for (const testCase of report.cases) {
  testCase.text = searchable(testCase.name, testCase.messages);
  for (const cell of testCase.cells) report.jobs[cell.job].cases.push(testCase);
}

function selection(params) {
  const words = searchable(params.get('find') ?? '').split(/\s+/).filter(Boolean);
  const state = params.get('state');
  const filters = report.axes.filter(axis => params.has(filterKey(axis)));
  const has = (item, axis) => item.at[axis.index] === params.get(filterKey(axis));
  const inFilters = job => filters.every(axis => has(job, axis));
  // A cell that is left out is of no kind, so it stays under any.
  const cellInFilters = cell => filters.every(axis => has(cell, axis) || (axis.name === 'kind' && !cell.at[axis.index]));

  // Words that name jobs mean those jobs: "cos" should not find every job whose failure mentions a cost.
  const named = job => hasWords(searchable(job.name, job.at), words);
  const namesJobs = report.jobs.some(named);
  const caseMatches = (testCase, job) => words.every(word => testCase.text.includes(word) || job.text.includes(word));
  const mentions = job => hasWords(job.text, words) || job.cases.some(testCase => caseMatches(testCase, job));
  const counted = report.jobs.filter(job => inFilters(job) && (namesJobs ? named(job) : mentions(job)));
  const countedOmitted = omittedCells.filter(cell => cellInFilters(cell) && hasWords(cell.text, words));

  const inState = job => !state || job.state === state;
  const cases = report.cases.map(testCase => ({
    ...testCase,
    shown: testCase.cells.filter(cell => {
      const job = report.jobs[cell.job];
      return inFilters(job) && inState(job) && caseMatches(testCase, job);
    }),
  }));
  return {
    words,
    narrowed: words.length > 0 || filters.length > 0 || Boolean(state),
    // The counts of states follow everything but the choice of a state.
    counted,
    countedOmitted,
    jobs: counted.filter(inState),
    omitted: !state || state === 'omitted' ? countedOmitted : [],
    cases: cases.filter(testCase => testCase.shown.length > 0),
  };
}
