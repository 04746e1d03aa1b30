// The view of states: the matrix, and under it the jobs, the cases that a search found, and the cells left out.

function jobList(jobs, title) {
  const row = job => el('li',
    badge(job.state),
    el('div',
      el('a', {href: jobLink(job), 'data-key': `row ${job.name}`}, job.name),
      job.why && el('p', job.why),
      job.marked > 0 && el('p', `${plural(job.marked, 'run')} with files that could not be read`)),
    historyBars(job.history),
    el('span.dim', job.last > 0 && [{title: when(job.last)}, ago(job.last)]));
  return el('section',
    el('h2', title, el('small', 'a tall bar is a failed run, and the newest is on the right')),
    oneTabStop(el('ul.jobs', jobs.toSorted(worstFirst).map(row)), 'a'));
}

function omittedList(cells) {
  const name = cell => el('li', cell.at.filter(Boolean).join(' · '));
  const row = ([reason, group]) =>
    fold(`left out ${reason}`, [badge('omitted', group.length.toLocaleString('en')), el('span', reason)], () => el('ul', group.map(name)));
  const byReason = [...Map.groupBy(cells, cell => cell.reason)].sort(([, a], [, b]) => b.length - a.length);
  return section(`${plural(cells.length, 'cell')} left out`, oneTabStop(el('div.reasons', byReason.map(row)), 'summary'));
}

function statesView(params, selected, axes) {
  const jobs = selected.jobs();
  const omitted = selected.omitted();
  if (params.get('state') === 'omitted') return omitted.length > 0 && omittedList(omitted);

  // Until the reader asks for some, jobs that are well are only counted.
  const listsAll = selected.narrowed || !axes.rows;
  const listed = listsAll ? jobs : jobs.filter(job => needsALook(job) || job.why && job.state === 'passing' || job.marked);
  const title = listsAll ? plural(listed.length, 'job') : `${plural(listed.length, 'job')} to look at`;
  const cases = selected.cases().filter(testCase => selected.mentions([testCase.name, ...testCase.messages].join('\n')));
  return [
    axes.rows && jobs.length > 0 && matrix([...jobs, ...omitted], axes, stateCells, isBroken),
    listed.length > 0 && jobList(listed, title),
    cases.length > 0 && section('In test cases', caseList(cases, selected)),
    selected.narrowed && omitted.length > 0 && omittedList(omitted),
  ];
}
