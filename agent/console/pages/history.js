// The versions of a shape: a timeline, any two compared, and one field traced.

import {badges, folded, labels, side, sideBySide} from './shapes.js';
import {
  attrs, badge, button, call, card, el, empty, failure, fill, heading, main, moment, muted, name,
  reveal, select, table, tone, trailTo,
} from './ui.js';

const NAMED = 4;

function summary(version) {
  const shown = version.changes.slice(0, NAMED).map(line => el('li', muted(line.change), ' ',
    line.from && line.to && line.from.name !== line.to.name && [name(line.from.name), ' → '],
    name((line.to ?? line.from).name)));
  const more = version.changes.length - NAMED;
  return el('ul', shown, more > 0 && el('li.muted', `and ${more} more`),
    version.version === 1 && el('li.muted', 'the first shape'));
}

export async function history(connection, key) {
  const query = new URLSearchParams(location.search), unfolded = {};
  const choice = {from: +query.get('from'), to: +query.get('to'), field: query.get('field') ?? ''};
  const top = heading(`History of ${key}`, trailTo(connection));
  let shown;

  async function load() {
    const asked = JSON.stringify(choice);
    const answer = await call('history', {resource: `${connection}/${key}`, ...choice});
    if (asked !== JSON.stringify(choice)) return;
    shown = answer;
    draw();
  }

  function choose(values, place) {
    Object.assign(choice, {from: shown.from, to: shown.to}, values);
    window.history.replaceState(null, '', `?${new URLSearchParams(choice)}`);
    load().then(() => place && reveal(document.getElementById(place)), error => fill(main, top, failure(error)));
  }

  const timeline = () => el('ol.timeline', [...shown.versions].reverse().map(version =>
    el(`li.${tone(version.state)}`,
      button(`Version ${version.version}`, () => choose({from: 0, to: version.version}, 'compare'),
        {id: `version-${version.version}`, 'aria-current': version.version === shown.to && 'true'}, 'link'),
      ' ', version.state !== 'accepted' && badge(version.state),
      el('div.muted', moment(version.time)), summary(version))));

  function comparison() {
    const options = shown.versions.map(({version}) => [version, `Version ${version}`]);
    const [lines, toggle] = folded('same-fields', unfolded, shown.fields, line => line.change, 'unchanged field', draw);
    return card('Compare',
      [select('from', 'Older version', options, shown.from, from => choose({from: +from})), ' with ',
        select('to', 'Newer version', options, shown.to, to => choose({to: +to}))],
      lines.length ? sideBySide([`Version ${shown.from}`, `Version ${shown.to}`], lines) : empty('They are the same.'), toggle);
  }

  function trace() {
    const lines = [...shown.fields, ...shown.versions.flatMap(version => version.changes)];
    const names = new Set(lines.flatMap(line => [line.from?.name, line.to?.name]).filter(Boolean));
    return el('div', attrs({id: 'trace'}), card('Trace a field',
      select('field', 'Field', [['', 'Choose a field'], ...[...names].sort().map(each => [each])], choice.field,
        field => choose({field})),
      shown.trace.length ? table(['Version', 'First seen', 'Field', 'Change'], shown.trace.map(line => [
        [line.version, ' ', line.state !== 'accepted' && badge(line.state)], moment(line.time),
        side(line.to ?? line.from), badges(labels(line)),
      ])) : empty('Follow one field through every name and type that it has had.')));
  }

  function draw() {
    fill(main, top, shown.versions.length
      ? el('div.split', card('Versions', null, timeline()), el('div', attrs({id: 'compare'}), comparison(), trace()))
      : el('section.card', empty('The first run that reads a record makes version 1.')));
  }

  await load();
  if (location.hash === '#trace') document.getElementById('trace')?.scrollIntoView();
}
