// What changed between a good run and a bad one.

function changeRow(label, ...content) {
  return el('li', el('span.dim', `${label} `), ...content);
}

function movedRow(move) {
  const label = move.kind === 'pin' ? `Pin ${move.name}` : move.name;
  return changeRow(label, el('code', move.text), move.note && el('span.dim', ` ${move.note}`));
}

function rangeRow(range) {
  const text = el('code', range.text);
  return changeRow(range.label,
    range.url ? el('a.out', {href: range.url, rel: 'noreferrer'}, text) : text,
    range.note && el('span.dim', ` ${range.note}`));
}

function changedList({ranges = [], moved = [], grew = [], notes = [], commands = []}) {
  const rows = [
    ...ranges.map(rangeRow),
    ...moved.map(movedRow),
    ...grew.map(line => changeRow('Grew', el('code', line))),
    ...notes.map(note => el('li.dim', note)),
    ...commands.map(({label, text}) => changeRow(label, el('pre.command', text))),
  ];
  return rows.length > 0 && el('ul.changed', {'aria-label': 'What changed'}, rows);
}
