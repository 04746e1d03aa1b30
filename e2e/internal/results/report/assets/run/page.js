// The page for one tester's artifacts.

const screenOf = () => null;
const screenFor = () => () => el('div', testerRun(report.run));
