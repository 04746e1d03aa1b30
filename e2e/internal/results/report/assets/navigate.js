// The view in the URL, and what keeps the reader's place when it changes.

// The view is the URL's fragment: tab, figure, rows, columns, state, find, job, run, and is.AXIS for each filter.
const view = () => new URLSearchParams(location.hash.slice(1));

function linkTo(changes) {
  const next = view();
  for (const [key, value] of Object.entries(changes)) {
    if (value === null || value === '') next.delete(key);
    else next.set(key, value);
  }
  return `#${next}`;
}

const jobLink = (job, run = null) => linkTo({job: job.name, run});
const filterKey = axis => `is.${axis.name}`;
const noFilters = () => Object.fromEntries([...report.axes.map(filterKey), 'state', 'find', 'job', 'run'].map(key => [key, null]));

// A link's data-reveal is a selector of what it changes. That comes into view once it has been drawn.
let toReveal = null;

function go(changes, selector = null) {
  const address = linkTo(changes);
  toReveal = selector;
  if (address === location.hash) reveal();
  else location.hash = address;
}

document.addEventListener('click', event => {
  const link = event.target.closest('a[href^="#"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  toReveal = link.dataset.reveal ?? null;
  if (link.hash === location.hash) reveal();
});

function reveal() {
  const target = toReveal && document.querySelector(toReveal);
  toReveal = null;
  if (!target) return;
  const {top, height} = target.getBoundingClientRect();
  const enough = Math.min(height, 220);
  if (top < 0 || top + enough > innerHeight) target.scrollIntoView({block: 'start'});
}

const focusKey = node => node?.id || node?.dataset?.key;
const findByKey = key => key && (document.getElementById(key) ?? document.querySelector(`[data-key="${CSS.escape(key)}"]`));

// keepingPlace runs a redraw, and leaves the focused control focused, and where it was on the screen.
function keepingPlace(redraw) {
  const before = document.activeElement;
  const key = focusKey(before);
  const top = before?.getBoundingClientRect().top;
  const opened = [...document.querySelectorAll('details[data-key][open]')].map(focusKey);
  const scrolled = document.querySelector('.scroll')?.scrollLeft ?? 0;
  redraw();
  for (const section of opened.map(findByKey)) if (section) section.open = true;
  document.querySelector('.scroll')?.scrollTo(scrolled, 0);
  if (!key) return;
  const after = findByKey(key);
  // A control can remove itself, as "Show all" does. The next Tab then goes on from the results.
  (after ?? document.getElementById('results'))?.focus({preventScroll: true});
  if (after && top >= 0 && top < innerHeight) scrollBy(0, after.getBoundingClientRect().top - top);
}

// oneTabStop makes a group's controls one stop of the Tab key. Arrows, Home and End move among them.
function oneTabStop(group, selector) {
  const controls = [...group.querySelectorAll(selector)];
  const makeStop = stop => controls.forEach(control => { control.tabIndex = control === stop ? 0 : -1; });
  makeStop(group.querySelector('[aria-current]') ?? group.querySelector('.tile') ?? controls[0]);
  group.addEventListener('focusin', event => controls.includes(event.target) && makeStop(event.target));
  group.addEventListener('keydown', event => {
    const at = controls.indexOf(event.target);
    if (at < 0 || event.altKey || event.ctrlKey || event.metaKey) return;
    const next = {
      ArrowLeft: () => controls[at - 1],
      ArrowRight: () => controls[at + 1],
      ArrowUp: () => nearestInLine(controls, event.target, -1),
      ArrowDown: () => nearestInLine(controls, event.target, 1),
      Home: () => controls[0],
      End: () => controls.at(-1),
    }[event.key]?.();
    if (!next) return;
    event.preventDefault();
    next.focus();
  });
  return group;
}

// nearestInLine finds the control above (way -1) or below (way 1).
function nearestInLine(controls, from, way) {
  const here = from.getBoundingClientRect();
  let nearest = null;
  let least = Infinity;
  for (const control of controls) {
    const there = control.getBoundingClientRect();
    const ahead = (there.top - here.top) * way;
    const distance = ahead + 3 * Math.abs(there.left - here.left);
    if (there.height > 0 && ahead > here.height / 2 && distance < least) {
      nearest = control;
      least = distance;
    }
  }
  return nearest;
}
