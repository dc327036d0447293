// The drift review and mapping editor. The page keeps only the operator's decision; after each
// change of it, Siphon says what would come of that, and the page is drawn anew.

import {columnsCard} from './columns.js';
import {datesCard, previewCard, rowNotices, rowsLine, warningsOf} from './outlook.js';
import {outcomeNotice} from './runs.js';
import {folded, labels, side, sideBySide} from './shapes.js';
import {
  ago, ask, attrs, badge, button, call, card, el, failure, fill, heading, hintOf, inFull, main, muted, name,
  names, notice, plural, prose, select, trailTo,
} from './ui.js';
import {findingsCard} from './values.js';

class Review {
  renames = new Map(); // an old field, and its new name or null
  edits = new Map();   // a column, and its `from` and `type`
  orders = new Map();  // a field, and the order of its day and month
  typos = new Map();   // an input, and the `text` in it that was refused with `error`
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
      resource: this.resource, stamp: this.first.stamp, repair: this.repair, deletes: this.plan.rows?.braked,
      orders: [...this.orders].map(([field, order]) => ({field, order})),
      renames: [...this.renames].map(([from, to]) => ({from, to})),
      columns: [...this.edits].map(([name, {from, type}]) => ({name, from, type})),
    };
  }

  get edited() {
    return this.repair || [this.renames, this.edits, this.orders, this.typos].some(each => each.size);
  }

  // A change that Siphon refuses is taken back, so that the page always shows what would be saved.
  // If it was typed, the input `id` keeps the text, and nothing is saved until that is mended.
  change(apply, typed) {
    return this.pending = this.propose(apply, typed);
  }

  async propose(apply, typed) {
    const turn = ++this.turn;
    this.agreed ??= {renames: new Map(this.renames), edits: new Map(this.edits), orders: new Map(this.orders), repair: this.repair};
    apply();
    main.ariaBusy = 'true';
    fill(this.said, muted('Checking the whole run…'));
    const [plan, error] = await call('review', this.decision).then(plan => [plan], error => [this.plan, error]);
    if (typed && error && error.code !== 'accept.stale') this.typos.set(typed.id, {text: typed.text, error});
    else this.typos.delete(typed?.id);
    if (turn !== this.turn) return;
    Object.assign(this, error && this.agreed, {plan, error: this.typos.has(typed?.id) ? null : error, agreed: null});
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
        value => this.rename(from, value || null)), line.to && side(line.to).lastChild, inFull(to)),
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
        line.from && columns.length > 0 && el('p.muted', 'feeds ', names(columns)),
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
    const {forecast, table, destination, rows} = this.plan;
    const lines = [...rows ? [rowsLine(rows, table)] : [], ...forecast];
    return lines.length > 0 && card(table ? ['What happens to table ', name(table)] : `What ${destination} gets`, null,
      el('ul.checks', lines.map(({text, error}) => el('li', error && badge('waits', 'warn'),
        el('div', prose(error?.message ?? text), error && el('p.muted', hintOf(error)))))));
  }

  top() {
    const {held, destination, table} = this.first;
    return heading(`${held ? 'Review' : 'Mapping of'} ${this.key}`, trailTo(this.connection),
      held ? [plural(held.records, 'record'), ` for ${destination}, held `, ago(held.heldSince), ' as ', name(held.runId),
        held.runsBehind > 0 && `, with ${plural(held.runsBehind, 'run')} behind it`]
        : ['No run is held. ', table ? ['These are the columns of ', name(table), ` in ${destination}.`]
          : `${destination} gets each record whole, so there are no columns.`]);
  }

  // The buttons outlive each drawing, so that a click which ends an edit still lands.
  open() {
    const {held} = this.first;
    this.discard = held && button('Discard…', () => this.askToDiscard(), {id: 'discard'}, 'danger');
    this.save = button(held ? 'Save and resume' : 'Save', async () => {
      const warned = () => JSON.stringify(warningsOf(this.plan).map(each => el('p', each).textContent)), shown = warned();
      await this.pending;
      if (!this.save.disabled && warned() === shown) this.finish('save', this.decision);
    }, {id: 'save'}, 'primary');
    fill(main, this.top(), this.content, el('div.bar', this.said, el('div.actions', this.discard, this.save)));
    this.draw();
    this.guardEdits();
  }

  guardEdits() {
    onbeforeunload = event => { if (this.edited) event.preventDefault(); };
    document.onclick = event => {
      const target = event.target.closest('a[href^="/"]');
      if (!target || !this.edited || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      ask('Leave without saving?', el('p', 'What you have chosen on this page is lost.'), button('Stay', null, {autofocus: true}),
        button('Leave', () => this.leave(() => location.assign(target.href)), {id: 'leave'}, 'danger'));
    };
  }

  leave(go) {
    onbeforeunload = document.onclick = null;
    go();
  }

  outlook() {
    const {obstacle} = this.plan, [typo] = this.typos.values(), warnings = warningsOf(this.plan);
    if (this.error) {
      return failure(this.error, this.error.code === 'accept.stale' || this.error.unsure
        ? button('Reload', () => this.leave(() => location.reload()))
        : button('Go on without it', () => this.change(() => {}), {id: 'dismiss'}));
    }
    if (typo) return failure(typo.error);
    if (obstacle) return notice('warn', prose(obstacle.error.message), hintOf(obstacle.error));
    return warnings.length ? el('ul.warnings', attrs({role: 'status'}), warnings.map(each => el('li', each)))
      : muted(this.first.held ? 'Nothing is loaded until you save.' : 'A change applies from the next sync.');
  }

  draw() {
    const {held, table} = this.first;
    fill(this.content, rowNotices(this), findingsCard(this),
      this.plan.fields && (this.first.changes.length > 0 || !held?.findings.length) && this.shapeCard(),
      datesCard(this), this.tableCard(), table && columnsCard(this), previewCard(this));
    for (const id of this.typos.keys()) if (!document.getElementById(id)) this.typos.delete(id);
    fill(this.said, this.outlook());
    this.save.disabled = !!this.error || this.typos.size > 0 || !!this.plan.obstacle || !!this.plan.rows?.fails || !held && !this.edits.size;
    if (held) this.discard.disabled = this.error?.code === 'accept.stale';
  }

  askToDiscard() {
    const {held: {records, runsBehind}, heldStamp} = this.first;
    const discard = skip => () => this.finish('discard', {resource: this.resource, heldStamp, skip, runs: runsBehind + 1});
    ask(runsBehind ? `Discard ${plural(runsBehind + 1, 'run')}?` : `Discard ${plural(records, 'record')}?`, [
      el('p', el('strong', 'Discard'), ' goes back: the next sync reads the source again, and is held again unless that has ',
        'been corrected. What the source no longer has is lost.'),
      el('p', el('strong', 'Skip'), ' goes on without the held run: it is not read again, so its records are never loaded ',
        'unless the source brings them anew.', runsBehind > 0 && ' The runs behind it stay.'),
    ], button('Keep', null, {autofocus: true}), button('Skip this run', discard(true), {id: 'skip'}, 'danger'),
    button('Discard', discard(false), {id: 'discard-all'}, 'danger'));
  }

  async finish(action, body) {
    main.ariaBusy = 'true';
    for (const each of main.querySelectorAll('button, select, input')) each.disabled = true;
    fill(this.said, 'Working. A large run takes a while…');
    try {
      const answer = await call(action, body);
      this.leave(() => this.conclude(answer, body.skip));
    } catch (error) {
      this.error = error.code ? error : {...error, unsure: true, hint: 'It may have been done all the same. Reload to see.'};
      this.draw();
    }
    main.ariaBusy = null;
  }

  conclude({runs = [], discarded}, skipped) {
    fill(main, heading(discarded ? `${skipped ? 'Skipped' : 'Discarded'} ${plural(discarded, 'run')}` : 'Saved',
      trailTo(this.connection), this.resource),
    discarded && notice(skipped ? 'warn' : 'plain', skipped
      ? `${plural(this.first.held.records, 'record')} will not be loaded, and will not be read again`
      : 'The next sync reads the source again'),
    runs.map(run => outcomeNotice(run, this.connection, this.key)),
    el('p', el('a.button', attrs({href: '/'}), 'Back to the overview')));
    main.focus();
  }
}

export async function review(connection, key) {
  new Review(connection, key, await call('review', {resource: `${connection}/${key}`})).open();
}
