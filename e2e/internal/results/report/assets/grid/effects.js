// What each axis costs in one figure. A pair is two jobs that differ in that axis alone.

// Two jobs within this ratio count as alike.
const alikeRatio = 1.05;
const maxEffects = 4;

// wayOf is 1 if the second cell is higher, -1 if it is lower, and 0 if the runs do not part them.
function wayOf(first, second) {
  if (second.m > first.m * alikeRatio && second.m > first.hi && first.m < second.lo) return 1;
  if (first.m > second.m * alikeRatio && first.m > second.hi && second.m < first.lo) return -1;
  return 0;
}

function pairsOn(axis, figure, jobs) {
  // A grid only sorts jobs into files, so it need not be the same.
  const others = report.axes.filter(other => other !== axis && other.name !== 'grid');
  const pairs = [];
  for (const group of groupsOn(jobs.filter(job => job.at[axis.index]), others)) {
    const sorted = group.toSorted((a, b) => byName(a.at[axis.index], b.at[axis.index]));
    sorted.forEach((first, index) => {
      for (const second of sorted.slice(index + 1)) {
        const values = [first, second].map(job => job.at[axis.index]);
        if (values[0] !== values[1]) pairs.push({values, cells: [first, second].map(job => job.figures[figure.index])});
      }
    });
  }
  return pairs;
}

// effectOf blames a value only when every pair says so. Its ratios are those of the higher value to the lower.
function effectOf(axis, pairs) {
  const ways = pairs.map(({cells}) => wayOf(...cells));
  const turned = sumOf(pairs, ({cells}) => Math.sign(cells[1].m - cells[0].m)) < 0;
  const inOrder = pair => turned ? pair.toReversed() : pair;
  const ratios = pairs.map(({cells}) => inOrder(cells)).map(([low, high]) => low.m === high.m ? 1 : high.m / low.m);
  const [low, high] = inOrder(pairs[0].values);
  let kind = 'mixed';
  if (ways.every(way => way === 0)) kind = 'alike';
  else if (ways.every(way => way === ways[0])) kind = 'agreed';
  return {axis, low, high, kind, pairs: pairs.length, least: Math.min(...ratios), most: Math.max(...ratios)};
}

// howMuchHigher reads "40% to 45% higher than" or "3.7 times as high as".
function howMuchHigher(least, most) {
  if (most === Infinity) return 'higher than';
  const size = most >= 2 ? ratio => Number(ratio.toPrecision(2)) : ratio => percent(ratio - 1);
  const sizes = size(least) === size(most) ? size(most) : `${size(least)} to ${size(most)}`;
  return most >= 2 ? `${sizes} times as high as` : `${sizes} higher than`;
}

function effectSentence({axis, low, high, kind, pairs, least, most}) {
  const [lower, higher] = [low, high].map(value => el('b', `${axis.name} ${value}`));
  const every = {1: 'in the one pair of jobs', 2: 'in both pairs of jobs'}[pairs] ?? `in all ${pairs} pairs of jobs`;
  if (kind === 'agreed') return el('li.agreed', 'With ', higher, ` it is ${howMuchHigher(least, most)} with `, lower, `, ${every}.`);
  if (kind === 'alike') return el('li', 'The runs show no difference between ', lower, ' and ', higher, `, ${every}.`);
  const range = most === Infinity ? '' : `: from ${changeRange(least, most)}`;
  return el('li', `The ${pairs} pairs of jobs disagree about `, higher, ' against ', lower, `${range}.`);
}

function effectList(figure, jobs) {
  const cellOf = job => job.figures[figure.index];
  if (jobs.every(job => cellOf(job).lo === 0 && cellOf(job).hi === 0)) return el('section.effects', el('p', 'It is 0 in every job.'));

  const regressed = jobs.filter(job => job.state === 'worse' || cellOf(job).v === 'worse');
  const current = jobs.filter(job => !regressed.includes(job) && !cellOf(job).x && job.state !== 'stale' && job.state !== 'paused');
  const order = ['agreed', 'mixed', 'alike'];
  const isLone = effect => effect.pairs === 1;
  const effects = report.axes.filter(axis => axis.name !== 'grid')
    .flatMap(axis => [...Map.groupBy(pairsOn(axis, figure, current), pair => pair.values.join('\n')).values()].map(same => effectOf(axis, same)))
    .sort((a, b) => order.indexOf(a.kind) - order.indexOf(b.kind) || isLone(a) - isLone(b) || b.least - a.least);
  const leading = effects.filter(effect => effect.kind === 'agreed').slice(0, maxEffects);
  const rest = effects.slice(leading.length);
  const list = some => el('ul', some.map(effectSentence));
  const none = effects.length ? 'No axis changes it in all of its pairs of jobs.' : 'No two comparable jobs differ in one axis alone.';
  const names = regressed.map((job, index) => [index > 0 && ', ', el('a', {href: jobLink(job)}, job.name)]);
  return el('section.effects',
    el('h2', 'What each axis costs', el('small', 'with all else equal')),
    leading.length ? list(leading) : el('p', none),
    regressed.length > 0 && el('p.dim.apart', 'Set apart, as getting worse: ', names, '.'),
    rest.length > 0 && fold('more effects', plural(rest.length, 'other comparison'), () => list(rest)));
}
