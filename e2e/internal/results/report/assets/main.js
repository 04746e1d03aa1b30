// Draws whatever the URL names, again whenever it changes.

const oldPageSeconds = 86400;
const main = document.querySelector('main');

// The job on the screen, or null for the overview. Its links were made from the view `shownWith`.
let shownJob;
let shownWith = null;
// Where the reader was in the overview before opening a job.
let leftAt = null;

function without(...keys) {
  return linkTo(Object.fromEntries(keys.map(key => [key, null])));
}

function openJob(job, detail) {
  if (shownJob === null) {
    const across = overview.querySelector('.scroll')?.scrollLeft ?? 0;
    leftAt = {view: shownWith, down: scrollY, across, focused: document.activeElement};
  }
  main.replaceChildren(jobView(job, detail));
  showRun(detail);
  scrollTo(0, 0);
  if (shownJob !== undefined) main.querySelector('h1').focus({preventScroll: true});
}

function returnToOverview(params) {
  main.replaceChildren(overview);
  if (leftAt?.view !== without('run')) {
    fillOverview(params);
    scrollTo(0, 0);
    return;
  }
  overview.querySelector('.scroll')?.scrollTo(leftAt.across, 0);
  leftAt.focused.focus({preventScroll: true});
  scrollTo(0, leftAt.down);
}

async function draw() {
  const address = location.hash;
  const params = view();
  const job = report.jobs.find(candidate => candidate.name === params.get('job')) ?? null;
  const detail = job && await detailOf(job);
  if (location.hash !== address) return;

  if (job && job === shownJob && shownWith === without('run')) keepingPlace(() => showRun(detail));
  else if (job) openJob(job, detail);
  else if (shownJob === null) keepingPlace(() => fillOverview(params));
  else returnToOverview(params);
  shownJob = job;
  shownWith = without('run');

  dropCharts();
  reveal();
  document.title = `${main.querySelector('h1').textContent} · prowgrid`;
  // The attribute says which view has been drawn.
  main.dataset.view = address;
}

// Charts are drawn in the theme's colours, so a new theme needs new charts.
function changeTheme() {
  if (!shownJob) return;
  const down = scrollY;
  main.replaceChildren(jobView(shownJob, unpacked.get(shownJob)));
  dropCharts();
  scrollTo(0, down);
}

const age = el('span.age');
function showAge() {
  age.textContent = `written ${ago(report.written)}, ${when(report.written)}`;
  age.classList.toggle('old', secondsSince(report.written) > oldPageSeconds);
}

history.scrollRestoration = 'manual';
document.querySelector('header').append(el('span.dim', report.source), age);
showAge();
setInterval(showAge, 60_000);
addEventListener('hashchange', draw);
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', changeTheme);
draw();
