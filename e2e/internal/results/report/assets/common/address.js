// The view is the URL's fragment, such as #is.os=cos&figure=startup_p99_ms. docs/page.md lists the keys.
// Its last key says what to bring into view: the element that names that key in its data-shows.

const view = () => new URLSearchParams(location.hash.slice(1));

// viewWith gives the present view with some keys set, or removed by null. Open folds are added when a link is followed.
function viewWith(changes) {
  const next = view();
  next.delete('open');
  for (const [key, value] of Object.entries(changes)) {
    next.delete(key);
    if (value !== null) next.append(key, value);
  }
  return next;
}

const linkTo = changes => `#${viewWith(changes)}`;

// Inside Prow's html lens, a bare fragment would count from the address of the page around this one.
const wholeAddress = params => `${location.href.split('#')[0]}#${params}`;

// follow goes to a link's view. Folds stay open while the screen stays the same.
function follow(href, {stay = false} = {}) {
  const wanted = new URLSearchParams(href.slice(1));
  const folds = screenOf(wanted) === screenOf(view()) ? view().getAll('open') : [];
  const next = new URLSearchParams([...folds.map(key => ['open', key]), ...wanted]);
  if (`${next}` !== `${view()}`) history.pushState(null, '', wholeAddress(next));
  draw({stay});
}

// go is for a control, which must stay under the reader's hand.
const go = changes => follow(linkTo(changes), {stay: true});

// searchBox keeps its text in one key. Typing adds nothing to the browser's history.
function searchBox(key, hint) {
  const input = event => {
    history.replaceState(null, '', wholeAddress(viewWith({[key]: event.target.value || null})));
    draw({stay: true});
  };
  return el('input', {id: key, type: 'search', placeholder: hint, 'aria-label': hint, input});
}

// A fold is a section that opens, and is then part of the address. Its content is made when it first does.
function fold(key, summary, contentOf) {
  const isOpen = () => view().getAll('open').includes(key);
  const content = el('div', isOpen() && contentOf());
  const toggle = ({target}) => {
    if (target.open && !content.hasChildNodes()) content.append(el('div', contentOf()));
    if (!target.isConnected || target.open === isOpen()) return;
    const next = view();
    if (target.open) next.append('open', key);
    else next.delete('open', key);
    history.replaceState(null, '', wholeAddress(next));
    markDrawn();
  };
  return el('details.fold', {open: isOpen(), 'data-fold': key, toggle}, el('summary', {'data-key': `fold ${key}`}, summary), content);
}

function lastNamed(params) {
  const [key, value] = [...params].at(-1) ?? [];
  if (key === 'open') return document.querySelector(`[data-fold="${CSS.escape(value)}"]`);
  return key && document.querySelector(`[data-shows~="${CSS.escape(key.split('.')[0])}"]`);
}

// reveal scrolls to what the address names, unless enough of it is on the screen. The focus goes along.
function reveal(params) {
  const target = lastNamed(params);
  if (!target) return;
  const {top, height} = target.getBoundingClientRect();
  if (top >= 0 && top + Math.min(height, 300) <= innerHeight) return;
  target.scrollIntoView({block: 'start'});
  focusOn(target.matches('details') ? target.firstChild : target);
}
