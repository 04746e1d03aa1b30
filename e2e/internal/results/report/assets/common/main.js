// Draws whatever the URL names, again whenever it changes. Each kind of page gives two functions:
//   screenOf(params)  names the screen, which is null for the first one
//   screenFor(params) gives a function that makes that screen's element

const oldPageSeconds = 86400;
const main = document.querySelector('main');

// The screen that is shown, which is undefined until one is.
let shownScreen;
let shownAddress;
// Where the reader was in the first screen, before leaving it.
let leftAt = null;

const backLink = (text, changes) => el('p.back', el('a', {href: leftAt?.address ?? linkTo(changes)}, `← ${text}`));

// The attribute says which view has been drawn.
function markDrawn() {
  shownAddress = location.hash || '#';
  main.dataset.view = location.hash;
}

function show(screen) {
  if (screen !== main.firstChild) main.replaceChildren(screen);
}

function enter(screen, params) {
  if (shownScreen === null) {
    leftAt = {element: main.firstChild, address: shownAddress, down: scrollY, focused: focusKey(document.activeElement)};
  }
  show(screen());
  if (leftAt?.address === (location.hash || '#')) {
    focusOn(findByKey(leftAt.focused));
    scrollTo(0, leftAt.down);
    return;
  }
  scrollTo(0, 0);
  if (shownScreen !== undefined) focusOn(main.querySelector('h1'));
  reveal(params);
}

async function draw({stay = false} = {}) {
  const address = location.hash;
  const params = view();
  const screen = await screenFor(params);
  if (location.hash !== address) return;

  if (screenOf(params) === shownScreen) {
    keepingPlace(() => show(screen()));
    if (!stay) reveal(params);
  } else {
    enter(screen, params);
  }
  shownScreen = screenOf(params);
  dropCharts(leftAt?.element);
  document.title = `${main.querySelector('h1').textContent} · prowgrid`;
  markDrawn();
}

function followClick(event) {
  const link = event.target.closest('a[href^="#"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  follow(link.getAttribute('href'));
}

function focusSearch(event) {
  const box = main.querySelector('input[type=search]');
  if (event.key !== '/' || !box || event.target.matches('input, select')) return;
  event.preventDefault();
  box.focus();
}

function start() {
  const age = el('span.age');
  const showAge = () => {
    age.textContent = `written ${ago(report.written)}, ${when(report.written)}`;
    // A run or a trial stays true. Only a grid's page grows old.
    age.classList.toggle('old', 'jobs' in report && secondsSince(report.written) > oldPageSeconds);
  };
  showAge();
  setInterval(showAge, 60_000);
  document.querySelector('header').append(el('span.dim', report.source), age);
  // Prow's html lens makes its frame as tall as the page, so there nothing may be sized by the frame.
  document.documentElement.classList.toggle('framed', window !== window.top);

  history.scrollRestoration = 'manual';
  addEventListener('click', followClick);
  addEventListener('keydown', focusSearch);
  addEventListener('hashchange', () => draw());
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', redrawCharts);
  draw();
}
