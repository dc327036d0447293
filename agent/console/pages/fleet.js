// The fleet, and one of its sites. What a site reports is not trusted to have the right form.

import {ordersCard, propose} from './orders.js';
import {
  ago, badge, button, call, card, count, el, empty, fill, heading, keepFresh, link, main, moment, muted, name,
  path, plural, prose, reveal, route, search, size, span, table, tile, tone,
} from './ui.js';

const PAGE = 100, DRIFTS = 5, NAMED = 6, EXPIRING_DAYS = 14;
const GRAVITY = ['silent', 'failing', 'cloned', 'expired', 'held', 'stale', 'warned'], CALM = ['queued', 'new', 'ok', 'revoked'];

const contact = site => site.lastContact ? `${span(site.secondsSinceContact)} ago` : 'never';

function expiry({certificateDaysLeft: days}) {
  if (days === null) return muted('none yet');
  const text = days < 0 ? 'expired' : `${plural(days, 'day')} left`;
  return days < EXPIRING_DAYS ? badge(text, days < 0 ? 'bad' : 'warn') : text;
}

// All that a site is at once, of which its `state` is only the gravest.
const statesOf = site => site.state === 'revoked' ? [site.state] : [...new Set([
  site.state, site.trouble.some(each => each.heldRunId) && 'held', site.duplicate && 'cloned',
  site.certificateDaysLeft < 0 && 'expired', site.warnings.length > 0 && 'warned',
].filter(Boolean))];

const stateOf = site => statesOf(site).map(each =>
  [each === 'warned' ? badge(plural(site.warnings.length, 'warning'), 'warn') : badge(each), ' ']);

const wordsOf = site => [site.site, site.orgId, site.version, site.configHash, site.note, statesOf(site),
  [...site.trouble, ...site.warnings].map(each => [`${each.connectionId}/${each.resourceKey}`, each.state, each.code]),
].flat(Infinity).join(' ').toLowerCase();

const said = el('div'); // of the last order

const siteLink = site => link(path('site', site), site);

// The search and the filters are kept in the address, so that Back finds them again.
async function fleet() {
  const view = {words: '', state: '', drift: '', ...Object.fromEntries(new URLSearchParams(location.search))};
  const shown = {sites: PAGE, drifts: DRIFTS};
  const [top, states, groups, list] = [el('div'), el('div.tiles'), el('div'), el('div')];
  const sitesCard = card('Sites', search('Find a site, state or error', words => show({words}), view.words), list);
  let sites, drifts, configs, operator;
  function show(values) {
    Object.assign(view, values);
    shown.sites = PAGE;
    history.replaceState(null, '', `/?${new URLSearchParams(Object.entries(view).filter(([, value]) => value))}`);
    draw();
    reveal(sitesCard);
  }
  const more = (what, left) => left > 0 && el('p.foot', button(`Show more (${count(left)} left)`,
    () => draw(shown[what] += PAGE), {id: `more-${what}`}, 'link'));

  function stateTile(state) {
    const chosen = view.state === state;
    return button([el('span.muted', state), el('strong', count(sites.filter(site => site.states.includes(state)).length))],
      () => show({state: chosen ? '' : state}), {id: `state-${state}`, 'aria-pressed': String(chosen)}, `tile.${tone(state)}`);
  }

  function driftRow(drift, i) {
    const chosen = view.drift === (drift.id ?? drift.drift), rest = drift.sites.length - NAMED;
    return el('li', el('div', name(drift.drift),
      el('p', drift.sites.slice(0, NAMED).map((site, i) => [i ? ', ' : '', siteLink(site)]), rest > 0 && muted(` and ${count(rest)} more`))),
    el('div.actions', drift.held.length > 0 && badge(`${count(drift.held.length)} held`, 'warn'),
      button(plural(drift.sites.length, 'site'), () => show({drift: chosen ? '' : drift.id ?? drift.drift}),
        {id: `drift-${i}`, 'aria-pressed': String(chosen)}, 'small'),
      drift.id && button('Review…', () => propose({action: 'accept', change: drift.id, standing: !drift.held.length}, operator, said),
        {id: `review-${i}`}, 'small')));
  }

  function draw() {
    const drifted = view.drift && new Set(drifts.find(each => (each.id ?? each.drift) === view.drift)?.sites);
    const found = sites.filter(site => (!view.state || site.states.includes(view.state)) && (!drifted || drifted.has(site.site)) &&
      view.words.split(' ').every(word => site.words.includes(word)));
    const troubled = sites.filter(site => site.states.some(state => GRAVITY.includes(state))).length;
    fill(top, heading(troubled ? `${plural(troubled, 'site')} need${troubled === 1 ? 's' : ''} you`
      : sites.length ? 'All is well' : 'No sites yet', [], `${plural(sites.length, 'site')} in the fleet`));
    fill(states, [...GRAVITY, ...CALM].filter(state => state === view.state || sites.some(site => site.states.includes(state))).map(stateTile));
    fill(groups, drifts.length > 0 && card('Drift across sites', muted('holding a run, or under a week old'),
      el('ul.groups', drifts.slice(0, shown.drifts).map(driftRow)), more('drifts', drifts.length - shown.drifts)),
    configs.length > 1 && card('Configurations', muted('apart from each site\'s name and variables'), el('ul.groups', configs.slice(0, NAMED).map(each =>
      el('li', name(each.configHash), button(plural(each.sites.length, 'site'), () => {
        sitesCard.querySelector('input').value = each.configHash;
        show({words: each.configHash});
      }, {id: `config-${each.configHash}`}, 'small'))))));
    fill(list, found.length ? table(['Site', 'State', 'Last contact', 'Version', 'Certificate', 'Trouble'],
      found.slice(0, shown.sites).map(site =>
        [siteLink(site.site), stateOf(site), contact(site), site.version, expiry(site), site.note && muted(site.note)]))
      : sites.length ? empty('No site matches. ', link('/', 'Show all.')) : empty('Enrol the first with ', name('siphon home token SITE'), '.'),
    more('sites', found.length - shown.sites));
  }

  await keepFresh(async () => {
    ({fleet: {sites, drifts, configs}, operator} = await call('sites'));
    for (const site of sites) Object.assign(site, {states: statesOf(site), words: wordsOf(site)});
    const rank = site => Math.min(...site.states.map(state => [...GRAVITY, ...CALM].indexOf(state)));
    sites.sort((a, b) => rank(a) - rank(b));
    draw();
    if (!top.isConnected) fill(main, top, said, states, groups, sitesCard);
  });
}

function resourcesTable(resources, order) {
  return table(['Resource', 'State', 'Last success', 'Queued#', 'Shape', 'Trouble'], resources.map(each => [
    `${each?.connectionId}/${each?.resourceKey}`, [badge(each?.state), each?.held && each.state !== 'held' && [' ', badge('held')]], ago(each?.lastSuccess),
    each?.queued?.runs ? plural(each.queued.records, 'record') : muted('–'),
    each?.shapeVersion ? `version ${each.shapeVersion}` : muted('–'), [each?.error?.code && [name(each.error.code), ' '], each?.held?.reason && String(each.held.reason),
      each?.held?.change && el('div.actions', order('Review…', 'accept', each), order('Discard…', 'reject', each))],
  ]));
}

const warningsTable = warnings => table(['Resource', 'Warning', 'Since', 'Count#', 'Fields'], warnings.map(each => [
  each.resourceKey ? `${each.connectionId}/${each.resourceKey}` : muted('the site'), name(each.code), ago(each.since),
  count(each.count), each.fields.join(', '),
]));

async function site(which) {
  const {fleet: {sites: [site]}, events, orders, operator} = await call('sites', {site: which});
  const order = (text, action, resource) => (operator || action === 'accept') && button(text, () => propose(
    {action, site: which, target: resource && `${resource.connection}/${resource.resourceKey}`}, operator, said),
  {id: `${action}-${resource?.resourceKey ?? 'all'}`}, 'small');
  const status = site.status, resources = Array.isArray(status?.resources) ? status.resources : [];
  fill(main, heading(site.site, [link('/', 'Fleet')], [stateOf(site), ' ', site.note], order('Sync now…', 'sync')), said,
    el('div.tiles',
      tile('Last contact', contact(site), site.lastContact && moment(site.lastContact)),
      tile('Version', site.version ?? '–', site.orgId && `organisation ${site.orgId}`),
      tile('Certificate', expiry(site), site.certificateExpiresAt && `until ${site.certificateExpiresAt.slice(0, 10)}`),
      status?.outbox && tile('Outbox', size(status.outbox.bytes), `of ${size(status.outbox.maxBytes)}; ${size(status.disk?.freeBytes)} of disk free`)),
    statesOf(site).includes('warned') && card('Warnings', null, warningsTable(site.warnings)),
    card('Health', status && muted(`as of ${moment(status.timestamp)}`),
      resources.length ? resourcesTable(resources, order) : empty('It has reported no resources yet.')),
    ordersCard(orders),
    card('Events', events.length > 0 && muted('newest first'), events.length
      ? table(['Time', 'Type', 'Resource', 'Event'], events.reverse().map(event =>
        [el('time', moment(event.time)), badge(event.type), event.subject, prose(event.summary)]))
      : empty('No events yet.')));
}

route({'': fleet, site: which => keepFresh(() => site(which))}, {Fleet: '/'});
