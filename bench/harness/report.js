const SUBJECT = 'prater';

const formatNumber = (value) => (value >= 1000 ? value.toFixed(0) : value.toPrecision(3));
const formatCheck = (value) => value.toExponential(1);

/** Empty if there are no rows. */
function markdownTable(title, header, rows) {
  if (rows.length === 0) return '';
  const line = (cells) => `| ${cells.join(' | ')} |`;
  return [`## ${title}`, '', line(header), line(header.map(() => '---')), ...rows.map(line)].join('\n');
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return groups;
}

/**
 * One row per `rowOf(result)` and one column per peer, which shows that peer's best valid variant.
 * Lower values are better, so a ratio above 1 means that Prater is ahead of the best other peer.
 */
function comparisonTable(results, { title, rowOf, valueOf, detailsOf = (result) => [result.variant] }) {
  const peers = [...new Set(results.map((result) => result.peer))];
  const rows = [...groupBy(results, rowOf)].map(([label, row]) => {
    const ranked = row.filter((result) => !result.error).sort((a, b) => valueOf(a) - valueOf(b));
    const cells = peers.map((peer) => {
      const best = ranked.find((result) => result.peer === peer);
      if (!best) return row.some((result) => result.peer === peer) ? 'failed' : '-';
      const details = detailsOf(best).filter(Boolean).join(', ');
      return formatNumber(valueOf(best)) + (details && ` (${details})`);
    });
    const ours = ranked.find((result) => result.peer === SUBJECT);
    const theirs = ranked.find((result) => result.peer !== SUBJECT);
    return [label, ...cells, ours && theirs ? `${(valueOf(theirs) / valueOf(ours)).toFixed(2)}×` : '-'];
  });
  return markdownTable(title, ['', ...peers, 'best peer / Prater'], rows);
}

/** Every failure, with those of one peer and one cause on one line. */
function failureNotes(results) {
  const failures = results.filter((result) => result.error);
  return [...groupBy(failures, ({ peer, error }) => `${peer}: ${error}`)].map(([cause, group]) => {
    const cases = group.map(({ problem, task, variant }) =>
      [problem, task, variant].filter(Boolean).join(' '),
    );
    return `${cause} (${cases.join('; ')})`;
  });
}

module.exports = { SUBJECT, comparisonTable, failureNotes, formatCheck, formatNumber, markdownTable };
