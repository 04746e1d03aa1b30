// The first screen: what is broken in the whole grid, and why. No filter changes it, and its sentences come with the data.

const staleSourceSeconds = 2 * 86400;

// The counts are the legend, and each opens its jobs.
function legend() {
  const links = severity.map(state => stateCount('', new URLSearchParams({state}), state, 'legend'));
  return el('nav.legend', {'aria-label': 'States'}, links);
}

const jobAddress = (index, more) => `#${new URLSearchParams({...more, job: report.jobs[index].name})}`;

function findingLink(finding, card) {
  const figure = report.figures.some(known => known.name === finding.figure) ? {figure: finding.figure} : {};
  const attributes = {'data-key': `card ${card}`};
  if (finding.jobs.length === 1) return el('a', attributes, {href: jobAddress(finding.jobs[0], figure)}, 'Open the job');
  return countLink('a', new URLSearchParams({card, ...figure}), count => `Show ${count === 1 ? 'the job' : `these ${count} jobs`}`, attributes);
}

function onsetLine(first, card) {
  const href = `${jobAddress(first.job)}&${new URLSearchParams({run: first.run})}`;
  return el('p', `${first.lead} `, el('a', {href, 'data-key': `onset ${card}`}, runName(first.run, first.start)), '.');
}

function findingCard(finding, card) {
  // A stale card is a notice: something amiss in jobs that Prow may show as green.
  const isNotice = finding.state === 'stale';
  return el(`article.finding.is-${isNotice ? 'notice' : finding.state}`,
    isNotice ? el('span.mark.is-notice', icon('setup')) : badge(finding.state, ''),
    el('div',
      el('h2', finding.title),
      finding.lines.map(line => el('p', line)),
      finding.messageLead && el('p', finding.messageLead),
      finding.message && el('pre.message', finding.message),
      finding.first && onsetLine(finding.first, card),
      changedList(finding.changed),
      el('p.more', findingLink(finding, card))));
}

function summary() {
  const local = report.jobs.filter(job => job.local).length;
  const whose = local === report.jobs.length ? 'These jobs' : plural(local, 'job');
  const quiet = report.written - report.newest;
  return el('div',
    el(`h1.${report.headline.tone}`, report.headline.text),
    legend(),
    report.newest > 0 && quiet > staleSourceSeconds && notice(`The newest run here began ${ago(report.newest)}.`),
    local > 0 && el('p.dim.aside', `${whose} last ran on a local cluster, by prowgrid run, and not on Prow.`),
    el('div.findings', report.findings.map(findingCard)));
}
