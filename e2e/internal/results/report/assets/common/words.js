// Numbers, times and names, as the page writes them.

const plural = (count, word) => `${count.toLocaleString('en')} ${word}${count === 1 ? '' : 's'}`;
const capitalized = text => text.charAt(0).toUpperCase() + text.slice(1);
const byName = new Intl.Collator('en', {numeric: true}).compare;

const dateFormat = new Intl.DateTimeFormat('en-GB', {
  day: 'numeric', month: 'short', hour: '2-digit', minute: '2-digit', timeZone: 'UTC',
});
const when = seconds => seconds ? `${dateFormat.format(seconds * 1000)} UTC` : 'time unknown';

function span(seconds) {
  if (seconds < 120) return `${Math.round(seconds)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  if (seconds < 172800) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86400)} days`;
}

// An age counts from the reader's clock, not from when the page was written.
const secondsSince = seconds => Math.max(0, Date.now() / 1000 - seconds);
const ago = seconds => `${span(secondsSince(seconds))} ago`;

const plainNumber = new Intl.NumberFormat('en', {maximumSignificantDigits: 4});
const shortNumber = new Intl.NumberFormat('en', {maximumSignificantDigits: 3, notation: 'compact'});
const number = value => value === null ? 'absent' : (Math.abs(value) < 1e5 ? plainNumber : shortNumber).format(value);
const amount = (value, unit) => value === null || !unit ? number(value) : `${number(value)} ${unit}`;
const figureLabel = figure => capitalized(figure.title) + (figure.unit ? ` (${figure.unit})` : '');
const percent = share => `${Math.round(Math.abs(share) * 100)}%`;

const times = ratio => `${Number(ratio.toPrecision(2))}×`;

// changeBy reads "+12%" or "−5%", and from a doubling on, "3.7×".
function changeBy(ratio) {
  if (ratio >= 2) return times(ratio);
  if (percent(ratio - 1) === '0%') return '0%';
  return `${ratio > 1 ? '+' : '−'}${percent(ratio - 1)}`;
}

const changeRange = (least, most) => [least, most].map(most >= 2 ? times : changeBy).join(' to ');

function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}
