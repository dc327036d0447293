// Two shapes side by side.

import {attrs, badge, button, el, muted, name, plural, row, table, tone, typeOf} from './ui.js';

const FOLD_FROM = 20;

// Shows the rows that matter, and the others on request if they are many.
export function folded(id, state, all, matters, noun, redraw) {
  const shown = all.length <= FOLD_FROM || state[id] ? all : all.filter(matters);
  const others = all.length - all.filter(matters).length;
  const toggle = all.length > FOLD_FROM && others > 0 && el('p.foot', button(
    `${state[id] ? 'Hide' : 'Show'} ${plural(others, noun)}`,
    () => { state[id] = !state[id]; redraw(); }, {id, 'aria-expanded': String(!!state[id])}, 'link'));
  return [shown, toggle];
}

export const side = field => field ? el('div.field', name(field.name), muted(typeOf(field))) : muted('–');
export const labels = line => line.change ? line.change.split(', ') : [];
export const badges = words => words.map(word => [badge(word), ' ']);

// `describe` may give a line another right side, and more to say.
export function sideBySide(titles, lines, describe = () => ({})) {
  return table([titles[0], '', titles[1], 'Change'], lines.map(line => {
    const {words = labels(line), right = side(line.to), detail} = describe(line);
    const joined = line.from && line.to && line.from.name !== line.to.name;
    return row(words.length ? `tint.${tone(words[0])}` : '',
      [side(line.from), joined && el('span.arrow', attrs({'aria-hidden': 'true'})), right, [badges(words), detail]]);
  }), 'stacks.diff');
}
