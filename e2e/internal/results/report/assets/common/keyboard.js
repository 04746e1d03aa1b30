// The focus: where it goes, and how it outlasts a redraw.

const focusKey = node => node?.id || node?.dataset?.key;
const findByKey = key => key && (document.getElementById(key) ?? document.querySelector(`[data-key="${CSS.escape(key)}"]`));

function focusOn(node) {
  if (!node) return;
  if (node.tabIndex < 0) node.tabIndex = -1;
  node.focus({preventScroll: true});
}

// keepingPlace runs a redraw, and leaves the focused control focused, and where it was on the screen.
function keepingPlace(redraw) {
  const before = document.activeElement;
  const key = focusKey(before);
  const top = before.getBoundingClientRect().top;
  const down = scrollY;
  redraw();
  scrollTo(0, down);
  if (!key) return;
  const after = findByKey(key);
  // A control can remove itself, as "Show all" does. The next Tab then goes on from the results.
  focusOn(after ?? lastNamed(view()) ?? document.getElementById('results'));
  if (after && top >= 0 && top < innerHeight) scrollBy(0, after.getBoundingClientRect().top - top);
}

// oneTabStop makes a long group's controls one stop of the Tab key. Arrows, Home and End move among them.
function oneTabStop(group, selector) {
  const controls = [...group.querySelectorAll(selector)];
  const makeStop = stop => controls.forEach(control => { control.tabIndex = control === stop ? 0 : -1; });
  makeStop(controls.find(control => control.matches('[aria-current]')) ?? controls.find(control => control.matches('.tile')) ?? controls[0]);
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
    }[event.key];
    if (!next) return;
    // At the group's edge the key does nothing, or it would scroll the focus off the screen.
    event.preventDefault();
    const control = next();
    control?.focus({preventScroll: true});
    control?.scrollIntoView({block: 'nearest', inline: 'nearest'});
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
