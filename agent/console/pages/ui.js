// What every page is made with. Text only ever becomes text nodes, never markup.

const REFRESH = 15000, TYPING_PAUSE = 1000, LONG_NAME = 24;
const SVG = new Set(['svg', 'rect', 'title']);

// el('a.button', attrs({href: '/'}), 'text', child, [more]). Children that are null or false are left out.
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const node = SVG.has(tag) ? document.createElementNS('http://www.w3.org/2000/svg', tag)
                            : document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Attributes ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) node.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) node.setAttribute(name, value === true ? '' : value);
  }
  node.append(...children.flat(Infinity).filter(child => child != null && child !== false));
  return node;
}

// A class of its own, so that an object in a site's report cannot pass for attributes.
class Attributes {}
export const attrs = values => Object.assign(new Attributes(), values);

export const path = (...parts) => '/' + parts.map(encodeURIComponent).join('/');
export const link = (href, ...text) => el('a', attrs({href}), text);
export const trailTo = connection => [link('/', 'Overview'), link(path('connection', connection), connection)];
export const button = (text, onclick, more = {}, kind = '') =>
  el(`button.${kind}`, attrs({type: 'button', onclick, ...more}), text);
export const name = text => el('code', text);
export const muted = (...text) => el('span.muted', text);
export const names = list => list.map((each, i) => [i ? ', ' : '', name(each)]);
export const empty = (...text) => el('p.empty', text);

// A message of Siphon's, in which `this` is code.
export const prose = text => String(text).split('`').map((part, i) => i % 2 ? name(part) : part);

const TONES = {
  good: ['ok', 'delivered', 'accepted', 'added', 'running', 'run.recovered', 'drift.accepted', 'done', 'order.done'],
  warn: ['held', 'stale', 'queued', 'renamed', 'retyped', 'type', 'schema.drift', 'values.drift', 'deletes.held',
         'source.stale', 'skipped', 'warned', 'warning.raised'],
  bad: ['failing', 'failed', 'silent', 'removed', 'emptied', 'run.failed', 'site.silent',
        'site.duplicate', 'cloned', 'expired', 'refused', 'order.refused'],
};
export const tone = word => Object.keys(TONES).find(key => TONES[key].includes(word)) ?? 'plain';
export const badge = (word, kind = tone(word)) => el(`span.badge.${kind}`, word);

export const count = number => Number(number).toLocaleString('en');
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;

export function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(bytes || 1) / 10));
  return `${+(bytes / 1024 ** power).toFixed(1)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

export function span(seconds) {
  const [length, unit] = [[86400, 'd'], [3600, 'h'], [60, 'min']]
    .find(([length]) => seconds >= 2 * length) ?? [1, 's'];
  return `${Math.max(0, Math.floor(seconds / length))}\u00a0${unit}`;
}

export const moment = iso => iso ? `${String(iso).slice(0, 19).replace('T', ' ')} UTC` : 'never';
export const ago = iso => !iso ? 'never' :
  el('time', attrs({title: moment(iso)}), `${span((Date.now() - Date.parse(iso)) / 1000)} ago`);

export const typeOf = field =>
  field.type + (field.format ? ` (${field.format})` : '') + (field.nullable && field.type !== 'null' ? ', nullable' : '');

// A heading that ends in # is of numbers. A row is its cells, or a tr. On a narrow screen the rows
// of a table that `stacks` become cards, and any other scrolls.
export function table(headings, rows, kind = 'stacks') {
  const label = i => String(headings[i].textContent ?? headings[i]).replace(/#$/, '');
  const body = rows.map(each => Array.isArray(each) ? row('', each) : each);
  const heads = headings.map((each, i) => el('th', attrs({scope: 'col'}), each.nodeType ? each : label(i)));
  for (const cells of [heads, ...body.map(each => [...each.cells])]) {
    cells.forEach((cell, i) => {
      cell.dataset.label = label(i);
      cell.classList.toggle('number', /#$/.test(headings[i]));
    });
  }
  return el('div.scroll', attrs({tabindex: kind.includes('stacks') ? null : 0}),
    el(`table.${kind}`, el('thead', el('tr', heads)), el('tbody', body)));
}

export const row = (kind, cells) => el(`tr.${kind}`, cells.map(cell => el('td', [cell])));

export const card = (title, aside, ...content) =>
  el('section.card', el('div.card-head', el('h2', title), aside && el('div.aside', aside)), content);

export const tile = (title, value, ...detail) =>
  el('div.tile', el('span.muted', title), el('strong', [value]), el('span.muted', detail));

export const notice = (kind, title, text, action) =>
  el(`div.notice.${kind}`, attrs({role: kind === 'bad' ? 'alert' : 'status'}),
    el('div', el('strong', title), text && el('p', text)), action);

// In place of hints that speak of flags, which a page has none of.
const HINTS = {
  'mapping.invalid': 'Correct it, or take the edit back.',
  'mapping.unknown_field': 'Choose one of the fields in the list.',
  'accept.conflict': 'Each old field can become one new field. To feed a column from another field, change it under Columns.',
  'accept.unknown_field': 'Reload to see the fields as they are now.',
  'accept.key_lost': 'Choose its new name above, set `key` in the configuration, or discard the run.',
  'accept.cursor_lost': 'Choose its new name above, set `cursor` in the configuration, or discard the run.',
  'accept.protected_lost': 'Say above what became of it.',
  'accept.leak': 'Discard the run, or `drop` or `hash` that field too.',
  'repair.outdated': 'Repair the columns again, or discard the run. To load it as it is, first end the repair with `siphon mapping unset`.',
  'repair.lost': 'Restore a newer backup, or give the column its field or scale with `siphon mapping set`.',
};
export const hintOf = ({code, hint}) => prose(HINTS[code] ?? hint ?? '');

export const failure = (error, action) =>
  notice('bad', prose(error.message), [hintOf(error), ' ', error.code && muted(`[${error.code}]`)], action);

export function heading(title, trail = [], detail = null, ...actions) {
  document.title = `${title} · Siphon`;
  return el('div.heading',
    el('div', trail.length > 0 && el('p.trail', trail.map(each => [each, ' / '])),
      el('h1', title), detail && el('p.muted', detail)),
    el('div.actions', actions));
}

// Typing in a list steps through its options, so the choice counts once the typing has paused.
export function select(id, label, options, value, onchange) {
  let typing = null;
  const commit = () => {
    clearTimeout(typing);
    typing = null;
    node.title = node.selectedOptions[0]?.text ?? '';
    if (node.value !== String(value)) onchange(value = node.value);
  };
  const node = el('select', attrs({
    id, 'aria-label': label, onchange: () => typing || commit(), onblur: () => typing && commit(),
    onkeydown: ({key}) => {
      if (key === 'Enter' && typing) return commit();
      if (key.length > 1) return;
      clearTimeout(typing);
      typing = setTimeout(commit, TYPING_PAUSE);
    },
  }), options.map(([value, text]) => el('option', attrs({value}), text ?? value)));
  node.value = value;
  node.title = node.selectedOptions[0]?.text ?? '';
  return node;
}

// A list shows only the start of a long name, and a phone has no way to hover.
export const inFull = text => text?.length > LONG_NAME && el('small.muted.full', name(text));

export const search = (label, oninput, value = '') => el('input', attrs({
  type: 'search', placeholder: label, 'aria-label': label, value,
  oninput: event => oninput(event.target.value.trim().toLowerCase()),
}));

// `choices` are buttons. Each of them also closes it.
export function ask(question, text, ...choices) {
  const dialog = el('dialog', attrs({'aria-labelledby': 'question', onclose: () => dialog.remove()}),
    el('h2', attrs({id: 'question'}), question), text,
    el('div.actions', attrs({onclick: event => event.target.matches('button') && dialog.close()}), choices));
  document.body.append(dialog);
  dialog.showModal();
}

// Replaces what a node holds, and leaves the keyboard and the scrolled tables where they were.
export function fill(node, ...content) {
  const focused = document.activeElement?.id, scrolled = () => [...node.querySelectorAll('.scroll')];
  const places = scrolled().map(each => [each.scrollLeft, each.scrollTop]);
  node.replaceChildren(...el('div', content).childNodes);
  if (scrolled().length === places.length) scrolled().forEach((each, i) => each.scrollTo(...places[i]));
  if (focused) document.getElementById(focused)?.focus({preventScroll: true});
}

// For a click whose effect is elsewhere on the page.
export function reveal(node) {
  const {top} = node.getBoundingClientRect();
  if (top < 0 || top > innerHeight * .7) node.scrollIntoView();
}

// Draws now and then again and again. While Siphon is away the page stays as it was, and says so.
export async function keepFresh(draw) {
  await draw();
  const again = () => document.hidden || draw().catch(() => {
    main.querySelector('h1').textContent = 'Siphon does not answer, so this is out of date';
  });
  setInterval(again, REFRESH);
  document.addEventListener('visibilitychange', again);
}

export const main = document.querySelector('main');

export async function call(name, body = {}) {
  const answer = await fetch(`/api/${name}`, {
    method: 'POST', headers: {'Siphon-Key': localStorage.getItem('key')}, body: JSON.stringify(body),
  }).catch(() => {
    throw {message: 'Siphon did not answer.', hint: 'See that it and your tunnel are up, and reload.'};
  });
  if (answer.status === 401) location.replace('/sign-in/');
  const result = await answer.json().catch(() => ({}));
  if (!answer.ok) throw result.error ?? {message: `Siphon answered ${answer.status}.`, hint: 'Try again.'};
  if (result.site) document.getElementById('site').textContent = result.site;
  return result;
}

// Shows the page that the first part of the path names, and hands it the other parts.
// `menu` has the address of each link in the header.
export async function route(pages, menu) {
  if (location.hash.startsWith('#key=')) {
    localStorage.setItem('key', location.hash.slice('#key='.length));
    history.replaceState(null, '', '/');
  }
  document.getElementById('sign-out').onclick = () => call('sign-out').then(() => location.reload(), error => {
    main.prepend(failure({...error, message: `You are still signed in. ${error.message}`}));
    scrollTo(0, 0);
  });
  document.querySelector('nav').prepend(
    ...Object.entries(menu).map(([text, href]) => el('a', attrs({href}), text)));
  for (const each of document.querySelectorAll('nav a')) {
    if (each.pathname.split('/')[1] === location.pathname.split('/')[1]) each.ariaCurrent = 'page';
  }
  try {
    const [first, ...rest] = location.pathname.slice(1).split('/').map(decodeURIComponent);
    if (!Object.hasOwn(pages, first) || rest.filter(Boolean).length < pages[first].length) throw {message: 'There is no such page.'};
    fill(main, empty('Loading…'));
    await pages[first](...rest);
  } catch (error) {
    fill(main, heading('Nothing to show'), failure(error, el('a.button', attrs({href: '/'}), 'Overview')));
  }
}
