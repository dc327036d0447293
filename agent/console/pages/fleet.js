// The fleet, and one of its sites. What a site reports is not trusted to have the right form.

import {
  ago, badge, button, call, card, count, el, empty, fill, heading, link, main, moment, muted, name,
  path, plural, route, search, size, span, table, tile, tone,
} from './ui.js';

const PAGE = 100, DRIFTS = 5, NAMED = 6, EXPIRING_DAYS = 14;

const contact = site => site.lastContact ? `${span(site.secondsSinceContact)} ago` : 'never';

function expiry({certificateDaysLeft: days}) {
  if (days === null) return muted('none yet');
  const text = days < 0 ? 'expired' : `${plural(days, 'day')} left`;
  return days < EXPIRING_DAYS ? badge(text, days < 0 ? 'bad' : 'warn') : text;
}

const isWarned = site => site.warnings.length > 0 && site.state !== 'revoked';
const stateOf = site => [badge(site.state), isWarned(site) && [' ', badge(plural(site.warnings.length, 'warning'), 'warn')]];

const siteLink = site => link(path('site', site), site);

async function fleet() {
  const {fleet: {sites, drifts}} = await call('sites');
  const view = {words: '', state: null, drift: null, sites: PAGE, drifts: DRIFTS};
  const [states, groups, list] = [el('div.tiles'), el('div'), el('div')];
  const show = values => {
    Object.assign(view, {sites: PAGE}, values);
    draw();
  };
  const more = (what, left, step) => left > 0 && el('p.foot', button(`Show more (${count(left)} left)`,
    () => show({sites: view.sites, [what]: view[what] + step}), {id: `more-${what}`}, 'link'));

  function stateTile(state) {
    const chosen = view.state === state;
    return button([el('span.muted', state), el('strong', count(sites.filter(site => site.state === state).length))],
      () => show({state: chosen ? null : state}), {id: `state-${state}`, 'aria-pressed': String(chosen)}, `tile.${tone(state)}`);
  }

  function driftRow(drift, i) {
    const chosen = view.drift === drift, rest = drift.sites.length - NAMED;
    return el('li', el('div', name(drift.drift),
      el('p', drift.sites.slice(0, NAMED).map((site, i) => [i ? ', ' : '', siteLink(site)]), rest > 0 && muted(` and ${count(rest)} more`))),
    el('div.actions', drift.held.length > 0 && badge(`${count(drift.held.length)} held`, 'warn'),
      button(plural(drift.sites.length, 'site'), () => show({drift: chosen ? null : drift}),
        {id: `drift-${i}`, 'aria-pressed': String(chosen)}, 'small')));
  }

  function draw() {
    const drifted = view.drift && new Set(view.drift.sites);
    const found = sites.filter(site => (!view.state || site.state === view.state) && (!drifted || drifted.has(site.site)) &&
      `${site.site} ${site.orgId ?? ''} ${site.version ?? ''} ${site.note}`.toLowerCase().includes(view.words));
    fill(states, [...new Set(sites.map(site => site.state))].map(stateTile));
    fill(groups, drifts.length > 0 && card('Drift across sites', muted('holding a run, or under a week old'),
      el('ul.groups', drifts.slice(0, view.drifts).map(driftRow)), more('drifts', drifts.length - view.drifts, PAGE)));
    fill(list, found.length ? table(['Site', 'State', 'Last contact', 'Version', 'Certificate', 'Trouble'],
      found.slice(0, view.sites).map(site =>
        [siteLink(site.site), stateOf(site), contact(site), site.version, expiry(site), site.note && muted(site.note)]))
      : sites.length ? empty('No site matches.') : empty('Enrol the first with ', name('siphon home token SITE'), '.'),
    more('sites', found.length - view.sites, PAGE));
  }

  const troubled = sites.filter(site => ['silent', 'failing', 'held', 'stale'].includes(site.state) || isWarned(site)).length;
  fill(main, heading(troubled ? `${plural(troubled, 'site')} need${troubled === 1 ? 's' : ''} you`
    : sites.length ? 'All is well' : 'No sites yet', [], `${plural(sites.length, 'site')} in the fleet`),
  states, groups, card('Sites', sites.length > 0 && search('Find a site, version or error', words => show({words})), list));
  draw();
}

function resourcesTable(resources) {
  return table(['Resource', 'State', 'Last success', 'Queued#', 'Shape', 'Error'], resources.map(each => [
    `${each?.connectionId}/${each?.resourceKey}`, badge(each?.state), ago(each?.lastSuccess),
    each?.queued?.runs ? plural(each.queued.records, 'record') : muted('–'),
    each?.shapeVersion ? `version ${each.shapeVersion}` : muted('–'), each?.error?.code && name(each.error.code),
  ]));
}

const warningsTable = warnings => table(['Resource', 'Warning', 'Since', 'Count#', 'Fields'], warnings.map(each => [
  each.resourceKey ? `${each.connectionId}/${each.resourceKey}` : muted('the site'), name(each.code), ago(each.since),
  count(each.count), each.fields.join(', '),
]));

async function site(which) {
  const {fleet: {sites: [site]}, events} = await call('sites', {site: which});
  const status = site.status, resources = Array.isArray(status?.resources) ? status.resources : [];
  fill(main, heading(site.site, [link('/', 'Fleet')], [stateOf(site), ' ', site.note]),
    el('div.tiles',
      tile('Last contact', contact(site), site.lastContact && moment(site.lastContact)),
      tile('Version', site.version ?? '–', site.orgId && `organisation ${site.orgId}`),
      tile('Certificate', expiry(site), site.certificateExpiresAt && `until ${site.certificateExpiresAt.slice(0, 10)}`),
      status?.outbox && tile('Outbox', size(status.outbox.bytes), `of ${size(status.outbox.maxBytes)}; ${size(status.disk?.freeBytes)} of disk free`)),
    isWarned(site) && card('Warnings', null, warningsTable(site.warnings)),
    card('Health', status && muted(`as of ${moment(status.timestamp)}`),
      resources.length ? resourcesTable(resources) : empty('It has reported no resources yet.')),
    card('Events', events.length > 0 && muted('newest first'), events.length
      ? table(['Time', 'Type', 'Resource', 'Details'], events.reverse().map(event =>
        [el('time', moment(event.time)), badge(event.type), event.subject, event.summary]))
      : empty('No events yet.')));
}

route({'': fleet, site}, {Fleet: '/'});
