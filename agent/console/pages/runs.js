// Runs: how they ended, starting one, the files that they read, and the bad records that they set aside.

import {
  attrs, badge, button, call, card, count, el, empty, failure, fill, heading, link, main, moment, muted, name,
  notice, path, plural, prose, table, trailTo,
} from './ui.js';

const POLL = 500;

export const rejectsLink = (connection, key, run, text) =>
  link(path('rejects', connection, key) + (run ? `?run=${encodeURIComponent(run)}` : ''), text);

export function outcomeNotice(run, connection, key) {
  const bad = run.rejected > 0 && [' ', rejectsLink(connection, key, run.runId, `See ${plural(run.rejected, 'bad record')}.`)];
  if (run.error) return [run.status !== 'failed' && notice('warn', `${run.runId} is safe in the outbox, but not delivered`), failure(run.error)];
  if (run.status === 'unchanged') return notice('good', 'The source had nothing new');
  if (run.status === 'held') {
    return notice('warn', `${run.runId} is held`, bad, el('a.button.primary', attrs({href: path('review', connection, key)}), 'Review'));
  }
  if (run.status !== 'delivered') return notice('plain', `${run.runId} is ${run.status}`);
  return notice(run.rejected || run.castErrors ? 'warn' : 'good', `${run.runId} is delivered`,
    [`${count(run.read)} read, ${count(run.written)} written, ${count(run.deleted)} deleted, ${count(run.castErrors)} did not fit.`, bad]);
}

// A button and the place where it reports, which both outlive the page's drawings.
export function syncControl(connection, key, redraw) {
  const resource = `${connection}/${key}`, report = el('div', attrs({'aria-live': 'polite'}));
  const working = text => fill(report, notice('plain', 'Syncing…', [text, el('progress')]));
  async function sync() {
    start.disabled = true;
    working();
    const poll = setInterval(() => call('progress', {resource}).then(({progress}) => start.disabled && working(progress), () => {}), POLL);
    const result = await call('sync', {resource}).then(({runs}) => runs.map(run => outcomeNotice(run, connection, key)), failure);
    clearInterval(poll);
    start.disabled = false;
    fill(report, result);
    await redraw().catch(() => {});
  }
  const start = button('Sync now', sync, {id: `sync-${key}`});
  return {start, report};
}

export const runsTable = (connection, key, runs) => table(
  ['Time', 'Status', 'Read#', 'Written#', 'Deleted#', 'Bad records#', 'Did not fit#', 'Files'],
  runs.slice(-6).reverse().map(run => [
    moment(run.time), [badge(run.status), run.error && [' ', muted(run.error.code)]],
    ...[run.read, run.written, run.deleted].map(n => n ? count(n) : muted(0)),
    run.rejected ? rejectsLink(connection, key, run.runId, count(run.rejected)) : muted(0),
    run.castErrors ? count(run.castErrors) : muted(0),
    run.fileCount > 0 && link(`${path('run', connection, key)}?run=${encodeURIComponent(run.runId)}`,
      run.fileCount > 1 ? plural(run.fileCount, 'file') : run.files[0].name),
  ]), 'plain');

export async function run(connection, key) {
  const {runs: [found]} = await call('run', {resource: `${connection}/${key}`, run: new URLSearchParams(location.search).get('run')});
  fill(main, heading(found.runId, trailTo(connection), [`${key}, `, moment(found.time)]),
    outcomeNotice(found, connection, key),
    card('Files', muted('as they were when it read them'), table(['Name', 'Bytes#', 'SHA-256'],
      found.files.map(file => [file.name, count(file.size), name(file.sha256)]), 'stacks')));
}

export async function rejects(connection, key) {
  const run = new URLSearchParams(location.search).get('run'), all = [];
  async function more() {
    const page = await call('rejects', {resource: `${connection}/${key}`, run, skip: all.length});
    all.push(...page.rejects);
    fill(main, heading(`Bad records of ${key}`, trailTo(connection),
      ['They were set aside, and the rest was loaded or waits. Correct them at the source. ', run && rejectsLink(connection, key, null, 'Show all runs.')]),
    [...new Set(all.map(each => each.runId))].map(id => all.filter(each => each.runId === id)).map(own =>
      card(name(own[0].runId), muted(moment(own[0].time)), table(['File', 'Line#', 'Cause', 'Record'],
        own.map(each => [each.file, count(each.line), prose(each.cause), each.text === null ? muted(prose('not shown, because of `drop` or `hash`')) : name(each.text)]), 'stacks.rejects'))),
    !all.length && el('section.card', empty('No records have been set aside.')),
    page.more && el('p', button('Show more', () => more().catch(error => main.append(failure(error))), {id: 'more'})));
  }
  await more();
}
