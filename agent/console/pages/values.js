// Value drift: the findings of a held run, and each field's profile over the last runs.

import {attrs, badge, button, call, card, count, el, empty, failure, fill, moment, muted, name, names, plural, prose, table} from './ui.js';

const amount = number => number.toLocaleString('en', {maximumSignificantDigits: 6});
const valueOf = (point, number) => point.dates ? new Date(number * 1000).toISOString().slice(0, 10) : amount(number);

// What is drawn of a point, and how it reads.
const MEASURES = {
  records: ['Records', point => count(point.records)],
  nulls: ['Nulls', point => `${+(point.nulls * 100).toFixed(1)}%`],
  distinct: ['Distinct values', point => count(Math.round(point.distinct))],
  middle: ['Middle value', point => valueOf(point, point.middle)],
};

// Bars from zero, or for dates from the earliest. With `held`, the last one stands out.
function chart(all, measure, held) {
  const [title, text] = MEASURES[measure], points = all.filter(point => measure in point);
  const values = points.map(point => point[measure]), width = 144 / Math.max(12, points.length);
  const low = Math.min(...values, measure === 'middle' && points[0]?.dates ? Infinity : 0), range = Math.max(0, ...values) - low || 1;
  return points.length > 0 && el('svg.chart', attrs({viewBox: '0 0 144 24', role: 'img', 'aria-label': `${title}: ${points.map(text).join('; ')}`}),
    points.map((point, i) => {
      const height = 2 + 22 * (values[i] - low) / range, last = held && point === all.at(-1);
      return el(last ? 'rect.bad' : 'rect.plain', attrs({x: i * width, y: 24 - height, width: width * .7, height, rx: 1}),
        el('title', `${last ? 'This run' : moment(point.time)}: ${text(point)}`));
    }));
}

function history({kind, fields}, profiles) {
  const {points} = profiles.find(each => !fields.length || each.name === fields[0]) ?? {points: []};
  const measure = !fields.length ? 'records' : kind === 'BLANKED' ? 'nulls'
    : points.every(point => 'middle' in point) && !['FLATTENED', 'REPEATED'].includes(kind) ? 'middle' : 'distinct';
  return points.length > 1 && el('figure', chart(points, measure, true),
    el('figcaption.muted', `${MEASURES[measure][0]}, last ${plural(points.length, 'run')}`));
}

const shown = value => value === undefined ? muted('–') : value === null ? muted('null') : name(value);

const finding = (each, profiles) => el('div.finding',
  el('div.finding-head',
    el('div', badge(each.kind.toLowerCase(), each.pauses ? 'bad' : 'warn'), ' ', name(each.name), el('p', prose(each.note)),
      each.leaks ? el('p.misfit', "A dropped or hashed field's values would load in the clear.")
        : each.columns.length > 0 && el('p.muted', 'feeds ', names(each.columns))),
    history(each, profiles)),
  each.examples.length > 0 && table(['Record', 'Field', 'Before', 'After'],
    each.examples.map(({key, field, before, after}) => [shown(key ?? undefined), shown(field), shown(before), shown(after)]), 'plain'));

export function findingsCard(review) {
  const {held, profiles = []} = review.first, findings = held?.changes.filter(each => each.examples) ?? [];
  const repair = held?.repairable && button(review.repair ? 'Will be repaired' : 'Repair the columns',
    () => review.change(() => review.repair = !review.repair), {id: 'repair', 'aria-pressed': String(review.repair)}, 'small');
  return findings.length > 0 && card('What the values show', repair || muted(plural(findings.length, 'finding')),
    findings.map(each => finding(each, profiles)));
}

export const repairsNote = repairs => repairs.length > 0 && el('p.foot', 'Repairs ', repairs.map(({field, from, scale}, i) =>
  [i ? ', ' : '', name(field), from !== field && [' from ', name(from)], scale && ` times ${scale}`]));

function profileTable(profiles) {
  const cell = (points, measure, text) => measure in points.at(-1) ? [chart(points, measure), muted(text(points.at(-1)))] : muted('–');
  return table(['Field', 'Nulls', 'Distinct values', 'Range'], profiles.filter(each => each.points.length).map(({name: field, points}) => [
    name(field), cell(points, 'nulls', MEASURES.nulls[1]), cell(points, 'distinct', MEASURES.distinct[1]),
    cell(points, 'middle', last => `${valueOf(last, last.low)} to ${valueOf(last, last.high)}`),
  ]), 'plain.tall');
}

// A connection may have hundreds of resources, so unless it is `open` it waits to be asked.
export function profileCard(resource, open) {
  const content = el('div');
  const load = () => call('profile', {resource}).then(
    ({profiles}) => fill(content, profiles.length ? profileTable(profiles) : empty('The next run that brings records starts it.')),
    error => fill(content, failure(error)));
  if (open) load();
  else fill(content, el('p.foot', button('Show', load, {}, 'small')));
  return card('Values over time', muted('of a sample of each run'), content);
}
