// What saving a review would do to the whole run: to the rows, to its dates, and to each value.

import {matters} from './columns.js';
import {rejectsLink} from './runs.js';
import {
  attrs, badge, button, card, count, el, empty, failure, muted, name, names, notice, plural, prose, table,
} from './ui.js';

const ORDERS = {dmy: 'Day first', mdy: 'Month first'};
const NAMED = 3;

const deletesText = ({deleted, live}) => `${count(deleted)} of ${plural(live, 'row')}`;

// Without the destination, the brake's own count is the best there is.
function brakeOf({rows, held}) {
  const stored = held?.changes.find(each => each.kind === 'DELETES');
  return rows?.braked && rows.deleted ? rows
    : stored && (!rows || rows.error) && {...stored, deleted: stored.deletes, live: stored.liveRows};
}

const hasOtherKey = rows => rows?.otherKey && rows.added + rows.changed > 0;

export function rowNotices({plan, connection, key}) {
  const {rows, held} = plan, brake = brakeOf(plan), after = rows?.live + rows?.added - rows?.deleted;
  return [
    rows?.fails && failure(rows.error),
    hasOtherKey(rows) && notice('bad', `Under another key, ${plural(rows.added, 'record')} would get a new row, and ` +
      `${plural(rows.changed, 'row')} would be overwritten, perhaps by another record`,
    [after > rows.live && `The table would grow from ${count(rows.live)} rows to ${count(after)}. `,
      "If these are the same records as before, choose the field that has the old key's values."]),
    brake && notice('bad', `This run would delete ${deletesText(brake)}`,
      brake.keyChanged || brake.otherKey ? 'The key has changed, so each record gets a new row. Resume if that is meant.'
        : brake.rowSecurity ? 'Row security has changed, so they may only be hidden. Resume if that is meant.'
        : 'Resume if the source has really lost them. Discard it if the export was cut short.'),
    rows?.clashes > 0 && notice('warn', `${plural(rows.clashes, 'record')} would lose out to a different one with the same key`),
    rows?.rejected > 0 && notice('warn', `${plural(rows.rejected, 'bad record')} cannot be loaded`, [
      rows.keyless > 0 && `${count(rows.keyless)} without the key. `, 'No row is deleted meanwhile. ',
      rows.rejected > rows.keyless && rejectsLink(connection, key, held.runId, 'See them.')]),
  ];
}

export const rowsLine = (rows, table) => ({
  text: rows.error ? `which rows change is not known: ${rows.error.message}`
    : `${plural(rows.added, table ? 'row' : 'record')} will be added, ${count(Math.max(0, rows.written - rows.added))} written again, ` +
      `and ${count(rows.deleted)} of ${count(rows.live)} deleted`,
});

// What stands beside Save.
export function warningsOf(plan) {
  const {rows, preview, columns, nullColumns} = plan, brake = brakeOf(plan);
  const misfit = columns.filter((_, i) => preview?.misfits[i]).map(each => each.name);
  const misfits = preview?.misfits.reduce((sum, each) => sum + each, 0), rest = misfit.length - NAMED;
  return [
    brake && `${deletesText(brake)} will be deleted`,
    hasOtherKey(rows) && `Another key: ${plural(rows.added, 'row')} will be added, and ${count(rows.changed)} overwritten`,
    rows?.rejected > 0 && `${plural(rows.rejected, 'bad record')} will be left out`,
    rows?.clashes > 0 && `${plural(rows.clashes, 'record')} will be left out for a repeated key`,
    rows?.error && (rows.fails ? 'The run cannot be loaded like this' : 'The destination could not say which rows change'),
    plan.noPreview && 'The records could not be checked',
    misfits > 0 && [`${plural(misfits, 'value')} will not fit, in `, names(misfit.slice(0, NAMED)), rest > 0 && ` and ${count(rest)} more`],
    ...(preview?.dates ?? []).filter(each => each.doubt && each.order && !each.chosen).map(each =>
      [`${plural(each.count, 'date')} in `, name(each.field), ` could be read either way, and will load ${ORDERS[each.order]?.toLowerCase() ?? 'year first'}`]),
    nullColumns.length > 0 && ['Will turn NULL: ', names(nullColumns)],
  ].filter(Boolean);
}

const dayOf = iso => new Date(iso).toLocaleDateString('en-GB', {dateStyle: 'long', timeZone: 'UTC'});

function datesRow(review, dates) {
  const {field, count: many, sample, order, configured, chosen} = dates;
  return el('li', el('div', !chosen && [badge('in doubt', 'warn'), ' '], name(field),
    el('p', `${plural(many, 'date')} such as `, name(sample), ' can be read either way.',
      configured ? prose(' `dateOrder` in the configuration decides.') : ' What you choose holds for this run and the next ones.')),
  el('div.actions', Object.entries(ORDERS).filter(([each]) => dates[each]).map(([each, text]) =>
    button(`${text}: ${dayOf(dates[each])}`, () => review.change(() => review.orders.set(field, each)),
      {id: `${each}-${field}`, 'aria-pressed': String(order === each), disabled: configured}))));
}

export function datesCard(review) {
  const dates = review.plan.preview?.dates.filter(each => each.doubt || each.chosen) ?? [];
  return dates.length > 0 && card('Day and month', null, el('ul.groups', dates.map(each => datesRow(review, each))));
}

const previewCell = ({text, original, trouble}) => trouble ? el('span.misfit', el('s', original), el('small', prose(trouble)))
  : text === null ? el('i.muted', 'NULL') : el('span', text);

export function previewCard(review) {
  const {columns, preview, noPreview, obstacle} = review.plan, rows = preview?.rows ?? [];
  if (!(rows.length || noPreview || obstacle)) return null;
  const order = [...columns.keys()], troubled = preview?.misfits.some(Boolean);
  if (columns.length > 8) order.sort((a, b) => !!matters(review, columns[b]) - !!matters(review, columns[a]));
  return card('Preview', rows.length > 0 && muted(`${count(rows.length)} of ${plural(preview.records, 'record')}, as they would load`,
    troubled && '; those that do not fit come first'),
  noPreview && failure(noPreview.error), obstacle && empty('Records are shown once the lost field is accounted for.'),
  rows.length > 0 && table(['Line#', ...columns.length ? order.map(i => el('div.field', name(columns[i].name), muted(columns[i].type))) : ['Record']],
    rows.map(({file, line, record, cells}) => [el('span.muted', attrs({title: file}), count(line)),
      ...columns.length ? order.map(i => previewCell(cells[i])) : [name(record)]]), 'plain.preview'));
}
