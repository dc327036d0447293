// Testing destinations, and browsing their tables.

import {
  attrs, badge, button, call, card, el, empty, failure, fill, heading, hintOf, link, main, muted, name, path,
  plural, prose, search, table,
} from './ui.js';

function destinationCard({name: destination, type, resources, hasTables}) {
  const result = el('div', attrs({'aria-live': 'polite'}));
  async function test() {
    fill(result, empty('Testing…'));
    fill(result, await call('test', {destination}).then(({checks}) => el('ul.checks', checks.map(({ok, note, need, error}) =>
      el('li', badge(note ? 'note' : ok ? 'ok' : 'failed'), el('div', prose(need),
        error && el('p.muted', prose(error.message), ` [${error.code}]`, el('br'), hintOf(error)))))), failure));
  }
  return card([destination, ' ', badge(type)],
    [button('Test', test, {'aria-label': `Test ${destination}`}), ' ',
      hasTables && el('a.button', attrs({href: path('destinations', destination)}), 'Browse')],
    el('p.foot.muted', resources.length ? `Takes ${resources.join(', ')}` : 'No resource writes here.'), result);
}

export async function destinations() {
  const answer = await call('destinations');
  fill(main, heading('Destinations', [], 'A test tries each permission that a run needs, and leaves nothing behind.'),
    answer.destinations.map(destinationCard));
}

// Its columns are laid out only when it is opened.
function tableDetails({name: title, columns}, open) {
  const body = el('div');
  const ontoggle = () => fill(body, table(['Column', 'Type', 'Nullable'], columns.map(column => [
    [name(column.name), column.key && [' ', badge('key')]], column.type, column.nullable ? 'yes' : muted('no'),
  ]), 'plain.tall'));
  return el('details', attrs({ontoggle, open}), el('summary', name(title), ' ', muted(plural(columns.length, 'column'))), body);
}

export async function destination(destination) {
  const list = el('div');
  let tables, words = '';
  function show() {
    if (!tables) return;
    const found = tables.filter(each =>
      [each, ...each.columns].some(named => named.name.toLowerCase().includes(words)));
    const schemas = [...new Set(found.map(each => each.schema))];
    fill(list, schemas.map(schema => {
      const own = found.filter(each => each.schema === schema);
      return card(schema, muted(plural(own.length, 'table')), own.map(each => tableDetails(each, found.length === 1)));
    }), !found.length && el('section.card', empty(words ? 'No table or column has such a name.' : 'It has no tables yet.')));
  }
  fill(main, heading(destination, [link('/destinations', 'Destinations')], null, search('Find a table or column', typed => show(words = typed))), list);
  fill(list, el('section.card', empty('Loading its tables…')));
  await call('tables', {destination}).then(answer => { tables = answer.tables; show(); }, error => fill(list, failure(error)));
}
