// A differential flame graph. A box is a function, under its caller: as wide as its cost on one side, and coloured by its change.

const frameHeight = 19;
// A narrower box is drawn only once the graph is zoomed, or if the search finds something in it.
const leastFrameShare = 0.004;
const leastNamedPixels = 32;

const shortName = name => name.slice(name.lastIndexOf('/', name.search(/[([]|$/)) + 1);

// treeOf links a graph's frames, which come with each caller before its callees. The first is the root.
function treeOf(flame) {
  const callers = [];
  return flame.frames.map(([depth, place, a, b], index) => {
    const frame = {index, depth, name: flame.functions[place] || 'everything', a, b, caller: callers[depth - 1], callees: []};
    frame.caller?.callees.push(frame);
    callers[depth] = frame;
    return frame;
  });
}

const callersOf = frame => frame.caller ? [...callersOf(frame.caller), frame.caller] : [];

// A whole name means that function alone. Other text is found in any name.
function matching(frames, typed) {
  const exact = frames.filter(frame => frame.name === typed);
  return new Set(exact.length ? exact : frames.filter(frame => typed && frame.caller && frame.name.toLowerCase().includes(typed.toLowerCase())));
}

// heatOf is 0 for no change, and up to 4 or down to -4. A change that is a small part of the whole stays pale: it may be noise.
function heatOf(frame, root) {
  const change = frame.b - frame.a;
  const weight = Math.min(1, Math.abs(change) / Math.max(root.a, root.b) / 0.02);
  return Math.round(4 * weight * change / Math.max(frame.a, frame.b)) || 0;
}

const describeFrame = (frame, unit) =>
  `${frame.name}: ${number(frame.a)} → ${amount(frame.b, unit)}${frame.a > 0 ? ` (${changeBy(frame.b / frame.a)})` : ''}`;

function frameBoxes(zoomed, {side, found, root, unit}) {
  const holdsAFind = new Set([...found].flatMap(frame => [frame, ...callersOf(frame)]));
  const boxes = [];
  const add = (frame, left, width) => {
    const heat = heatOf(frame, root);
    const fitsAName = width * main.clientWidth > leastNamedPixels;
    const box = el(`a.frame.${heat < 0 ? 'cool' : 'hot'}-${Math.abs(heat)}`, fitsAName && shortName(frame.name), {
      href: linkTo({zoom: frame.index || null}), title: describeFrame(frame, unit), 'data-key': `frame ${frame.index}`,
      'aria-current': frame === zoomed && 'true',
    });
    if (found.size > 0) box.classList.add(found.has(frame) ? 'found' : 'faded');
    Object.assign(box.style, {left: `${left * 100}%`, width: `${width * 100}%`, top: `${frame.depth * frameHeight}px`});
    boxes.push({box, depth: frame.depth});
  };
  const addWithCallees = (frame, left) => {
    const width = frame[side] / zoomed[side];
    if (!(width >= leastFrameShare || (width > 0 && holdsAFind.has(frame)))) return;
    add(frame, left, width);
    let next = left;
    for (const callee of frame.callees.toSorted((x, y) => y[side] - x[side])) {
      addWithCallees(callee, next);
      next += callee[side] / zoomed[side];
    }
  };
  for (const caller of callersOf(zoomed)) add(caller, 0, 1);
  addWithCallees(zoomed, 0);
  return boxes.sort((x, y) => x.depth - y.depth);
}

function foundLine(found, typed, unit) {
  if (!found.size) return `No function in this graph has “${typed}” in its name.`;
  // A match under another is already part of that one's cost.
  const outermost = [...found].filter(frame => !callersOf(frame).some(caller => found.has(caller)));
  const total = side => outermost.reduce((sum, frame) => sum + frame[side], 0);
  const functions = new Set([...found].map(frame => frame.name)).size;
  return `Found ${plural(functions, 'function')}: ${amount(total('a'), unit)} in A, and ${amount(total('b'), unit)} in B.`;
}

// The search box is never replaced, so typing is not disturbed.
let flameParts = null;

function flameSection({flames, unexplained}) {
  const missing = unexplained.map(text => el('p.dim.missing', text));
  if (!flames.length) return section('Where the time went', missing);
  const search = searchBox('function', 'Find a function');
  flameParts = {controls: el('div.controls'), search, readings: el('div'), box: el('div.scroll.tall')};
  const key = el('span.key', 'less in B', ['cool-4', 'cool-2', 'hot-0', 'hot-2', 'hot-4'].map(name => el(`i.${name}`)), 'more in B');
  return el('section.flames', {'data-shows': 'flame function zoom widths'},
    el('h2', 'Where the time went', el('small', 'each function is under its caller; click one to zoom')),
    el('div.toolbar', flameParts.controls, flameParts.search, key),
    flameParts.readings,
    flameParts.box,
    missing);
}

function scrollWithin(box, frame) {
  if (!frame) return;
  const below = frame.offsetTop - box.scrollTop;
  if (below < 0 || below > box.clientHeight - 3 * frameHeight) box.scrollTop = frame.offsetTop - 2 * frameHeight;
}

function showFlame(params) {
  if (!flameParts) return;
  const {flames, causes} = report.comparison;
  const named = name => flames.find(candidate => candidate.name === name);
  const flame = named(params.get('flame')) ?? named(causes[0]?.flame) ?? flames[0];
  const frames = flame.tree ??= treeOf(flame);
  const side = params.get('widths') === 'a' ? 'a' : 'b';
  const wanted = frames[params.get('zoom')];
  const zoomed = wanted?.[side] > 0 ? wanted : frames[0];
  const typed = params.get('function') ?? '';
  const found = matching(frames, typed.trim());

  const boxes = frameBoxes(zoomed, {side, found, root: frames[0], unit: flame.unit});
  const graph = el('div.flame', boxes.map(({box}) => box));
  graph.style.height = `${((boxes.at(-1)?.depth ?? 0) + 1) * frameHeight}px`;
  const reading = el('p.pointed', el('code', describeFrame(zoomed, flame.unit)));
  const point = ({target}) => target.title && reading.replaceChildren(el('code', target.title));
  graph.addEventListener('mouseover', point);
  graph.addEventListener('focusin', point);

  flameParts.controls.replaceChildren(
    menu('flame', 'Profile', flames.map(({name, title}) => [name, capitalized(title)]), flame.name, name => go({zoom: null, flame: name})),
    menu('widths', 'Widths', [['b', 'as in B'], ['a', 'as in A']], side, widths => go({widths})));
  flameParts.readings.replaceChildren(el('div',
    typed && el('p.finds', foundLine(found, typed, flame.unit)),
    zoomed.caller && el('p', el('a', {href: linkTo({zoom: null}), 'data-key': 'whole graph'}, 'Show the whole graph')),
    reading));
  flameParts.box.replaceChildren(oneTabStop(graph, 'a'));
  // The box has no size until the screen is shown.
  queueMicrotask(() => scrollWithin(flameParts.box, graph.querySelector('.found') ?? graph.querySelector('[aria-current]')));
  if (flameParts.search.value !== typed) flameParts.search.value = typed;
}
