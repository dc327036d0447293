// What every page is made with. Text only ever becomes text nodes, never markup.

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
export const button = (text, onclick, more = {}, kind = '') =>
  el(`button.${kind}`, attrs({type: 'button', onclick, ...more}), text);
export const name = text => el('code', text);
export const muted = (...text) => el('span.muted', text);
export const empty = (...text) => el('p.empty', text);

// A message of Siphon's, in which `this` is code.
export const prose = text => String(text).split('`').map((part, i) => i % 2 ? name(part) : part);

const TONES = {
  good: ['ok', 'delivered', 'accepted', 'added', 'running', 'run.recovered', 'drift.accepted'],
  warn: ['held', 'stale', 'queued', 'renamed', 'retyped', 'type', 'schema.drift', 'values.drift', 'deletes.held',
         'source.stale'],
  bad: ['failing', 'failed', 'silent', 'removed', 'emptied', 'run.failed', 'site.silent',
        'site.duplicate'],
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

export const failure = (error, action) =>
  notice('bad', prose(error.message), [prose(error.hint ?? ''), ' ', error.code && muted(`[${error.code}]`)], action);

export function heading(title, trail = [], detail = null, ...actions) {
  document.title = `${title} · Siphon`;
  return el('div.heading',
    el('div', trail.length > 0 && el('p.trail', trail.map(each => [each, ' / '])),
      el('h1', title), detail && el('p.muted', detail)),
    el('div.actions', actions));
}

export function select(id, label, options, value, onchange) {
  const node = el('select', attrs({id, 'aria-label': label, onchange: () => onchange(node.value)}),
    options.map(([value, text]) => el('option', attrs({value}), text ?? value)));
  node.value = value;
  return node;
}

export const search = (label, oninput) => el('input', attrs({
  type: 'search', placeholder: label, 'aria-label': label,
  oninput: event => oninput(event.target.value.trim().toLowerCase()),
}));

// Replaces what a node holds, and leaves the keyboard where it was.
export function fill(node, ...content) {
  const focused = document.activeElement?.id;
  node.replaceChildren(...el('div', content).childNodes);
  if (focused) document.getElementById(focused)?.focus({preventScroll: true});
}

export const main = document.querySelector('main');

export async function call(name, body = {}) {
  const answer = await fetch(`/api/${name}`, {
    method: 'POST', headers: {'Siphon-Key': localStorage.getItem('key')}, body: JSON.stringify(body),
  }).catch(() => {
    throw {message: 'Siphon did not answer.', hint: 'See that it and your tunnel are up, and reload.'};
  });
  if (answer.status === 401) location.replace('/static/signed-out.html');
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
  document.getElementById('sign-out').onclick = () => call('sign-out').then(() => location.reload());
  document.querySelector('nav').prepend(
    ...Object.entries(menu).map(([text, href]) => el('a', attrs({href}), text)));
  for (const each of document.querySelectorAll('nav a')) {
    if (each.pathname.split('/')[1] === location.pathname.split('/')[1]) each.ariaCurrent = 'page';
  }
  try {
    const [first, ...rest] = location.pathname.slice(1).split('/').map(decodeURIComponent);
    if (!Object.hasOwn(pages, first)) throw {message: 'There is no such page.'};
    await pages[first](...rest);
  } catch (error) {
    fill(main, heading('Nothing to show'), failure(error, el('a.button', attrs({href: '/'}), 'Overview')));
  }
}
