// Draws whatever the URL names, again whenever it changes.

let shownJob = null;

async function draw() {
  const address = location.hash;
  const params = view();
  const job = report.jobs.find(candidate => candidate.name === params.get('job'));
  const detail = job && await detailOf(job);
  if (location.hash !== address) return;
  const focused = document.activeElement?.id;
  dropCharts();
  const unknown = !job && params.has('job') && el('p.notice', `This report has no job named ${params.get('job')}.`);
  // The attribute says which view has been drawn.
  document.querySelector('main').replaceWith(el('main', {'data-view': address}, unknown, job ? jobView(job, detail, params) : overview(params)));
  document.title = `${job ? job.name : document.querySelector('h1').textContent} · prowgrid`;
  if (focused) document.getElementById(focused)?.focus();
  if (shownJob !== job) scrollTo(0, 0);
  shownJob = job;
}

document.querySelector('header').append(el('span.dim', `${report.source} · written ${when(report.written)}`));
addEventListener('hashchange', draw);
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', draw);
draw();
