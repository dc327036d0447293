// The drift review and mapping editor. The page keeps only the operator's decision; after each
// change of it, Siphon says what would come of that, and the page is drawn anew.

import {columnsCard, previewCard} from './columns.js';
import {folded, labels, side, sideBySide} from './shapes.js';
import {
  ago, attrs, badge, button, call, card, count, el, failure, fill, heading, link, main, muted, name,
  notice, path, plural, prose, select,
} from './ui.js';
import {findingsCard} from './values.js';

class Review {
  renames = new Map(); // an old field, and its new name or null
  edits = new Map();   // a column, and its `from` and `type`
  repair = false;
  unfolded = {};
  turn = 0;
  content = el('div');
  said = el('div');

  constructor(connection, key, first) {
    Object.assign(this, {connection, key, first, plan: first, resource: `${connection}/${key}`});
  }

  get decision() {
    return {
      resource: this.resource, stamp: this.first.stamp, repair: this.repair,
      renames: [...this.renames].map(([from, to]) => ({from, to})),
      columns: [...this.edits].map(([name, {from, type}]) => ({name, from, type})),
    };
  }

  // A change that Siphon refuses is taken back, so that the page always shows what would be saved.
  change(apply) {
    return this.pending = this.propose(apply);
  }

  async propose(apply) {
    const turn = ++this.turn;
    this.agreed ??= [new Map(this.renames), new Map(this.edits), this.repair];
    apply();
    main.ariaBusy = 'true';
    const [plan, error] = await call('review', this.decision).then(plan => [plan], error => [this.plan, error]);
    if (turn !== this.turn) return;
    if (error) [this.renames, this.edits, this.repair] = this.agreed;
    Object.assign(this, {plan, error, agreed: null});
    main.ariaBusy = null;
    this.draw();
  }

  rename(from, to) {
    return this.change(() => {
      // The field loses the automatic column that it would have got as a new one.
      for (const {name, origin, from} of this.plan.columns) {
        if (from === to && origin === 'override' && this.edits.get(name)?.automatic) this.edits.delete(name);
      }
      this.renames.set(from, to);
    });
  }

  // What became of an old field is the operator's to say.
  fate(line, change) {
    const from = line.from.name, to = line.to?.name ?? null;
    const guess = this.first.changes.find(each => each.kind === 'RENAMED' && each.from === from && each.to === to);
    const taken = new Set(this.renames.values());
    const news = this.first.fields.filter(each => each.to && each.from?.name !== each.to.name)
      .map(each => [each.to.name]).filter(([each]) => each === to || !taken.has(each));
    const open = !this.renames.has(from) && (to || change.lost && !['key', 'cursor'].includes(change.lost));
    return {
      right: el('div.field', select(`fate-${from}`, `What became of ${from}`, [['', '(gone)'], ...news], to ?? '',
        value => this.rename(from, value || null)), line.to && side(line.to).lastChild),
      more: [
        guess?.evidence && [el('strong.score', `${Math.round(guess.similarity * 100)}% alike`), ' '],
        open && button(to ? 'Confirm' : 'Confirm it is gone', () =>
          this.rename(from, to).then(() => document.getElementById(`fate-${from}`)?.focus()), {id: `confirm-${from}`}, 'small'),
        this.renames.has(from) && badge('confirmed', 'good'),
        guess?.evidence && el('p.muted', guess.evidence),
      ],
    };
  }

  adopt(field) {
    const choice = this.plan.choices.find(each => each.field === field);
    const column = choice && this.plan.columns.find(each => each.from === choice.from);
    return column ? muted('feeds ', name(column.name))
      : choice && button('Map to a column', () => this.addColumn(choice), {id: `map-${field}`}, 'small');
  }

  async addColumn({name, from, type}) {
    while (this.plan.columns.some(each => each.name.toLowerCase() === name)) name += '_new';
    await this.change(() => this.edits.set(name, {from, type}));
    document.getElementById(`name-${name}`)?.focus();
  }

  changesOf(line) {
    return this.plan.changes.filter(({kind, name}) =>
      name === (kind === 'ADDED' || kind === 'TYPE' ? line.to : line.from)?.name);
  }

  describe(line) {
    const changes = this.changesOf(line), has = kind => changes.some(each => each.kind === kind);
    const fate = (has('RENAMED') || has('REMOVED') && !line.to) && this.fate(line, changes[0]);
    const columns = [...new Set(changes.flatMap(each => each.columns))];
    return {
      words: changes.length ? changes.map(({kind}) => kind === 'TYPE' ? 'retyped' : kind.toLowerCase()) : labels(line),
      right: fate.right,
      detail: [
        fate.more, !line.from && this.adopt(line.to.name),
        changes.map(({reason, lost}) => [reason && el('p.muted', prose(reason)), lost && el('p.muted', 'named by ', name(lost))]),
        line.from && columns.length > 0 && el('p.muted', 'feeds ', columns.map((each, i) => [i ? ', ' : '', name(each)])),
      ],
    };
  }

  shapeCard() {
    const {fields, fromVersion, changes} = this.plan;
    const unseen = changes.filter(({kind, name}) => kind === 'REMOVED' && !fields.some(line => line.from?.name === name));
    const all = [...fields, ...unseen.map(({name}) => ({from: {name, type: 'never seen'}}))];
    const [lines, toggle] = folded('same-fields', this.unfolded, all,
      line => line.change || this.changesOf(line).length, 'unchanged field', () => this.draw());
    return card('What changed', muted(plural(changes.length, 'change')),
      sideBySide([`Version ${fromVersion}`, 'The held run'], lines, line => this.describe(line)), toggle);
  }

  tableCard() {
    const {forecast, table} = this.plan;
    return forecast.length > 0 && card(['What happens to table ', name(table)], null, el('ul.checks', forecast.map(({text, error}) =>
      el('li', error && badge('waits', 'warn'), el('div', prose(error?.message ?? text), error && el('p.muted', prose(error.hint)))))));
  }

  top() {
    const {held, destination, table} = this.first;
    return heading(`${held ? 'Review' : 'Mapping of'} ${this.key}`,
      [link('/', 'Overview'), link(path('connection', this.connection), this.connection)],
      held ? [plural(held.records, 'record'), ` for ${destination}, held `, ago(held.heldSince), ' as ', name(held.runId),
        held.runsBehind > 0 && `, with ${plural(held.runsBehind, 'run')} behind it`]
        : ['No run is held. These are the columns of ', name(table), ` in ${destination}.`]);
  }

  // The buttons outlive each drawing, so that a click which ends an edit still lands.
  open() {
    const {held} = this.first;
    this.discard = held && button('Discard…', () => this.askToDiscard(), {id: 'discard'}, 'danger');
    this.save = button(held ? 'Save and resume' : 'Save', async () => {
      const pending = main.ariaBusy;
      await this.pending;
      if (!(pending && this.error) && !this.save.disabled) this.finish('save', this.decision);
    }, {id: 'save'}, 'primary');
    fill(main, this.top(), this.content, el('div.bar', this.said, el('div.actions', this.discard, this.save)));
    this.draw();
  }

  outlook() {
    const {obstacle, nullColumns} = this.plan, role = obstacle?.error.code.match(/(key|cursor)_lost/)?.[1];
    if (obstacle) {
      return notice('warn', prose(obstacle.error.message), role
        ? prose(`Choose its new name above, set \`${role}\` in the configuration, or discard the run.`)
        : obstacle.error.code === 'accept.leak' ? prose('Discard the run, or `drop` or `hash` that field too.')
        : obstacle.error.code === 'repair.outdated' ? prose(obstacle.error.hint)
        : 'Say above what became of it.');
    }
    return nullColumns.length ? ['Will turn NULL: ', nullColumns.map((each, i) => [i ? ', ' : '', name(each)])]
      : muted(this.first.held ? 'Nothing is loaded until you save.' : 'A change applies from the next sync.');
  }

  draw() {
    const {held} = this.first, stale = this.error?.code === 'accept.stale';
    const brake = held?.changes.find(each => each.kind === 'DELETES');
    fill(this.content,
      brake && notice('bad', `This run would delete ${count(brake.deletes)} of ${plural(brake.liveRows, 'row')}`,
        brake.keyChanged ? 'The key has changed, so each record gets a new row. Resume if that is meant.'
          : brake.rowSecurity ? 'Row security has changed, so they may only be hidden. Resume if that is meant.'
          : 'Resume if the source has really lost them. Discard it if the export was cut short.'),
      findingsCard(this), this.plan.fields && (this.first.changes.length > 0 || !held?.findings.length) && this.shapeCard(),
      this.tableCard(), columnsCard(this), previewCard(this));
    fill(this.said, this.error ? failure(this.error, stale && button('Reload', () => location.reload())) : this.outlook());
    this.save.disabled = stale || !!this.plan.obstacle || !held && !this.edits.size;
    if (held) this.discard.disabled = stale;
  }

  askToDiscard() {
    const {held: {records, runsBehind}, heldStamp} = this.first;
    const discard = skip => () => {
      dialog.close();
      this.finish('discard', {resource: this.resource, heldStamp, skip, runs: runsBehind + 1});
    };
    const dialog = el('dialog', attrs({'aria-labelledby': 'question', onclose: () => dialog.remove()}),
      el('h2', attrs({id: 'question'}), runsBehind ? `Discard ${plural(runsBehind + 1, 'run')}?` : `Discard ${plural(records, 'record')}?`),
      el('p', 'The next sync reads the source again from before. What the source no longer has is lost.'),
      el('p.muted', 'Skipping discards only the held run, and does not read its file again, so those records are never loaded.'),
      el('div.actions', button('Keep', () => dialog.close(), {autofocus: true}),
        button('Skip this run', discard(true), {id: 'skip'}, 'danger'),
        button('Discard', discard(false), {id: 'discard-all'}, 'danger')));
    document.body.append(dialog);
    dialog.showModal();
  }

  async finish(action, body) {
    main.ariaBusy = 'true';
    for (const each of main.querySelectorAll('button, select, input')) each.disabled = true;
    fill(this.said, 'Working. A large run takes a while…');
    try {
      this.conclude(await call(action, body));
    } catch (error) {
      this.error = error.code ? error : {...error, hint: 'It may have been done all the same. Reload to see.'};
      this.draw();
    }
    main.ariaBusy = null;
  }

  conclude({runs = [], discarded}) {
    const again = el('a.button.primary', attrs({href: location.pathname}), 'Review');
    fill(main, heading(discarded === undefined ? 'Saved' : `Discarded ${plural(discarded, 'run')}`,
      [link('/', 'Overview'), link(path('connection', this.connection), this.connection)], this.resource),
    runs.map(run => run.error ? [notice('warn', `${run.runId} is safe in the outbox, but not delivered`), failure(run.error)]
      : run.status === 'held' ? notice('warn', `${run.runId} is held too`, null, again)
      : notice(run.status === 'delivered' ? 'good' : 'plain', `${run.runId} is ${run.status}`,
        run.status === 'delivered' && `${count(run.read)} read, ${count(run.written)} written, ` +
          `${count(run.deleted)} deleted, ${count(run.castErrors)} did not fit.`)),
    el('p', el('a.button', attrs({href: '/'}), 'Back to the overview')));
    main.focus();
  }
}

export async function review(connection, key) {
  new Review(connection, key, await call('review', {resource: `${connection}/${key}`})).open();
}
