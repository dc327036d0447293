// The editor's columns.

import {folded} from './shapes.js';
import {attrs, badge, button, card, count, el, empty, inFull, name, row, select, table} from './ui.js';

const TYPES = ['string', 'integer', 'number', 'float', 'boolean', 'date', 'timestamp', 'json', 'uuid', 'binary', 'time', 'localtimestamp'];
const MOST_OPTIONS = 10000;

const misfits = ({plan}, column) => plan.preview?.misfits[plan.columns.indexOf(column)] ?? 0;
const isNew = (review, column) => review.edits.has(column.name) && !review.first.columns.some(each => each.name === column.name);

export const matters = (review, column) => review.edits.has(column.name) || misfits(review, column) > 0 ||
  review.typos.has(`type-${column.name}`) ||
  review.first.held?.changes.some(change => change.columns?.includes(column.name)) ||
  review.first.changes?.some(change => change.columns.includes(column.name) || change.name === column.from);

// An edit with neither `from` nor `type` removes an override. One after that starts from what shows.
function edit(review, column, values, typed) {
  const earlier = review.edits.get(column.name);
  const base = !earlier ? {automatic: column.origin === 'auto'} : isRemoval(earlier) ? {from: column.from, type: column.type} : earlier;
  return review.change(() => review.edits.set(column.name, {...base, ...values}), typed);
}

const isRemoval = ({from, type}) => !from && !type;

// Where the keyboard goes if what had it is no longer there.
const thenFocus = id => () => document.activeElement === document.body && document.getElementById(id)?.focus({preventScroll: true});

// What was typed and refused stays there, with a way back.
function input(review, id, label, value, onchange) {
  const typo = review.typos.get(id), revert = () => review.change(() => {}, {id});
  return [el('input', attrs({
    id, 'aria-label': label, value: typo?.text ?? value, spellcheck: 'false', 'aria-invalid': typo && 'true',
    onchange: ({target}) => target.value.trim() === value ? revert() : onchange({id, text: target.value.trim()}),
  })), typo && button('Take back', revert, {id: `revert-${id}`}, 'link')];
}

function nameCell(review, column) {
  return !isNew(review, column) ? name(column.name) : input(review, `name-${column.name}`, 'Name of the new column', column.name, typed => {
    if (review.plan.columns.some(each => each !== column && each.name.toLowerCase() === typed.text.toLowerCase())) {
      review.typos.set(typed.id, {...typed, error: {message: `There is already a column \`${typed.text}\`.`,
        hint: 'Choose another name, or point that column at the field.'}});
      return review.draw();
    }
    return review.change(() => {
      review.edits = new Map([...review.edits].map(([key, values]) => [key === column.name ? typed.text : key, values]));
    }, typed).then(thenFocus(`from-${typed.text}`));
  });
}

// In a very wide table, a list gets its options only when it is reached.
function fieldCell(review, column, lazy) {
  const all = review.plan.choices.map(choice => choice.from);
  const own = [column.from, review.plan.nullColumns.includes(column.name) && !all.includes(column.from) ? `${column.from} (gone)` : column.from];
  const options = (all.includes(column.from) ? [] : [own]).concat(all.map(from => [from]));
  const make = list => select(`from-${column.name}`, `Field of ${column.name}`, list, column.from, from => edit(review, column, {from}));
  const node = make(lazy ? [own] : options);
  if (lazy) {
    node.addEventListener('focus', () => {
      node.replaceChildren(...make(options).children);
      node.value = column.from;
    }, {once: true});
  }
  return [node, inFull(column.from)];
}

function typeCell(review, column) {
  const id = `type-${column.name}`, label = `Type of ${column.name}`;
  const options = [...new Set([...TYPES, column.type])].map(type => [type]);
  const sized = () => input(review, id, label, '', typed => edit(review, column, {type: typed.text}, typed));
  if (review.typos.has(id)) return sized();
  const node = select(id, label, [...options, ['', 'with a size…']], column.type, type => {
    if (type) return edit(review, column, {type});
    const [typed] = sized();
    typed.onblur = () => typed.value.trim() || setTimeout(() => typed.isConnected && review.draw());
    typed.placeholder = 'number(12,2) or string(40)';
    node.replaceWith(typed);
    return typed.focus();
  });
  return node;
}

function noteCell(review, column) {
  const edited = review.edits.has(column.name), failed = misfits(review, column);
  const undo = apply => () => review.change(apply).then(thenFocus('add-column'));
  return [
    review.plan.nullColumns.includes(column.name) && badge('turns NULL', 'bad'), ' ',
    failed > 0 && badge(`${count(failed)} of ${count(review.plan.preview.records)} ${failed === 1 ? 'does' : 'do'} not fit`, 'bad'), ' ',
    edited ? [badge(isNew(review, column) ? 'new' : 'edited', 'good'), ' ',
      button('Undo', undo(() => review.edits.delete(column.name)), {'aria-label': `Undo ${column.name}`}, 'link')]
      : column.origin === 'override' && [badge('override'), ' ',
        button('Remove', undo(() => review.edits.set(column.name, {})), {'aria-label': `Remove the override of ${column.name}`}, 'link')],
  ];
}

export function columnsCard(review) {
  const {columns, choices} = review.plan;
  const [shown, toggle] = folded('other-columns', review.unfolded, columns, column => matters(review, column),
    'other column', () => review.draw());
  const lazy = shown.length * choices.length > MOST_OPTIONS;
  const pick = select('add-field', 'Field for a new column', choices.map((choice, i) => [i, choice.from]),
    Math.max(0, choices.findIndex(choice => !columns.some(column => column.from === choice.from))), () => {});
  return card('Columns',
    choices.length > 0 && [pick, ' ', button('Add column', () => review.addColumn(choices[pick.value]), {id: 'add-column'})],
    shown.length > 0 && table(['Column', 'From field', 'Type', ''], shown.map(column => row('', [
      nameCell(review, column), fieldCell(review, column, lazy), typeCell(review, column), noteCell(review, column),
    ])), 'stacks.editor'),
    !columns.length && empty('There are no typed columns. Each record is kept whole in ', name('data'), '.'),
    [...review.edits.keys()].filter(each => !columns.some(column => column.name === each)).map(each =>
      el('p.foot', name(each), ' will no longer be mapped. ', button('Undo', () =>
        review.change(() => review.edits.delete(each)).then(thenFocus('add-column')), {}, 'link'))),
    toggle);
}
