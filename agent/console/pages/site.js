// A site's overview, and one connection.

import {destination, destinations} from './destinations.js';
import {history} from './history.js';
import {review} from './review.js';
import {rejects, rejectsLink, run, runsTable, syncControl} from './runs.js';
import {
  ago, attrs, badge, call, card, count, el, empty, fill, heading, hintOf, keepFresh, link, main, moment, muted, name,
  notice, path, plural, prose, route, search, size, span, table, tile, tone, trailTo,
} from './ui.js';
import {profileCard, repairsNote} from './values.js';

const BARS = 24, PROFILES_OPEN = 5, NOTICES = 20, ROWS = 50;
const GRAVITY = ['held', 'failing', 'stale', 'queued', 'new', 'ok'];

const titleOf = resource => `${resource.connection}/${resource.resourceKey}`;
const pageOf = (page, resource) => path(page, resource.connection, resource.resourceKey);
const action = (text, href, kind = '') => el(`a.button.${kind}`, attrs({href, id: `${text} ${href}`}), text);
const STANDS_FOR = new Map([['*', 'the listing of its tables'], ['*log', 'the stream of its changes']]);
const isListing = resource => STANDS_FOR.has(resource.resourceKey);
const gravity = resource => GRAVITY.indexOf(resource.state);

function chart(runs) {
  const most = Math.max(1, ...runs.map(run => run.read));
  const tally = [...new Set(runs.map(run => run.status))]
    .map(status => `${runs.filter(run => run.status === status).length} ${status}`).join(', ');
  return runs.length === 0 ? muted('none yet') :
    el('svg.chart', attrs({viewBox: `0 0 ${BARS * 6} 24`, role: 'img', 'aria-label': tally}),
      runs.map((run, i) => {
        const height = run.status === 'failed' ? 24 : 3 + 21 * run.read / most;
        return el(`rect.${tone(run.status)}`, attrs({x: i * 6, y: 24 - height, width: 4, height, rx: 1}),
          el('title', `${moment(run.time)}: ${run.status}, ${count(run.read)} read, ${count(run.written)} written`));
      }));
}

const warningsOf = (title, owner) => owner.warnings.map(({code, message, hint, since}) =>
  notice('warn', [`${title}: `, prose(message)], [prose(hint), ' ', muted('Raised ', ago(since), ` [${code}]`)],
    code === 'records.rejected' && rejectsLink(owner.connection, owner.resourceKey, null, 'See the bad records')));

const hasSkipped = ({runs}) => runs.findLast(run => ['delivered', 'skipped'].includes(run.status))?.status === 'skipped';

const stateOf = resource => [
  badge(resource.state), resource.held && resource.state !== 'held' && [' ', badge('held')], hasSkipped(resource) && [' ', badge('skipped')],
  resource.capture?.mode === 'poll' && [' ', badge('polled')],
  resource.warnings.length > 0 && [' ', badge(plural(resource.warnings.length, 'warning'), 'warn')],
];

function troublesOf(resource) {
  const {held, queued, error} = resource;
  return [
    held && notice('warn', `${titleOf(resource)} is held: ${held.reason}`,
      [`${plural(queued.records, 'record')} in ${plural(queued.runs, 'run')}, held `, ago(held.since),
        '. Nothing of that has been loaded.'],
      action('Review', pageOf('review', resource), 'primary')),
    error && notice('bad', `${titleOf(resource)} is failing`,
      [prose(error.message), '. ', hintOf(error), ' ', muted(`[${error.code}]`)]),
    resource.state === 'stale' && notice('warn', `${titleOf(resource)} is stale`,
      ['Its source last changed ', ago(resource.lastChange), '.']),
    ...warningsOf(titleOf(resource), resource),
  ].filter(Boolean);
}

const skippedNotice = resource => hasSkipped(resource) && notice('plain', `${titleOf(resource)} lacks a run that was skipped`,
  'Its records were not loaded. The next delivery ends this note.');

function channelsOf(status) {
  return [['Home', status.home], ['Webhook', status.webhook], ['Alerts', status.alerts]].filter(([, channel]) => channel);
}

const problemsNotice = ({problems}) => problems.length > 0 && notice('bad', 'The configuration is broken', [
  problems.map(each => [prose(each), el('br')]), prose('These pages go by an earlier one, and decide nothing until it is corrected.')]);

function siteTroubles(status) {
  const expiry = status.home?.certificateExpiresAt;
  return [
    problemsNotice(status), ...warningsOf(status.site, status),
    Date.parse(expiry) < Date.parse(status.timestamp) && notice('bad', `The certificate for home expired on ${expiry.slice(0, 10)}`,
      prose('At home, run `siphon home token` for this site, which lets it renew.')),
    ...channelsOf(status).map(([title, {error}]) => error && notice('bad', `${title} cannot be ${title === 'Alerts' ? 'sent' : 'reached'}`,
      [prose(error.message), '. ', hintOf(error)])),
    ...status.outbox.orphans.map(orphan => notice('warn', `${orphan} has queued runs, but is no longer configured`,
      'Configure it again to deliver or discard them.')),
  ].filter(Boolean);
}

function verdict(status) {
  const {resources} = status, troubled = resources.filter(resource => troublesOf(resource).length).length;
  return troubled ? `${plural(troubled, 'resource')} need${troubled === 1 ? 's' : ''} you`
    : status.problems.length ? 'The configuration needs you'
    : siteTroubles(status).length ? 'The service needs you'
    : resources.some(hasSkipped) ? 'Nothing is waiting for you'
    : resources.some(resource => resource.state !== 'new') ? 'All is well'
    : resources.length ? 'Nothing has run yet' : 'Nothing is configured yet';
}

function tiles(status) {
  const {bytes, maxBytes} = status.outbox;
  return el('div.tiles',
    tile('Service', status.serving ? 'Running' : 'Not running', `Siphon ${status.version}`),
    tile('Outbox', size(bytes), el('progress', attrs({value: bytes, max: maxBytes, 'aria-label': 'Outbox'})),
      `of ${size(maxBytes)}`),
    tile('Disk', size(status.disk.freeBytes), 'free where the state is'),
    channelsOf(status).map(([title, channel]) => tile(title, ago(channel.lastContact),
      title === 'Alerts' ? 'was the last one sent' : `${plural(channel.unsentEvents, 'event')} to ${channel.offline ? 'export' : 'send'}`)));
}

// A connection of many resources shows the gravest first, and has a search that outlasts a new drawing.
const finders = new Map();

function connectionCard(connection, resources, listed) {
  const finder = finders.get(connection) ?? {words: ''}, list = el('div');
  const rowOf = resource => [
    isListing(resource) ? muted(STANDS_FOR.get(resource.resourceKey)) : link(listed ? pageOf('connection', resource)
      : `${path('connection', connection)}#${encodeURIComponent(resource.resourceKey)}`, resource.resourceKey),
    stateOf(resource), resource.destination,
    resource.lagSeconds === null ? muted('–') : span(resource.lagSeconds),
    resource.queued.runs ? size(resource.queued.bytes) : muted('empty'), chart(resource.runs),
  ];
  finder.draw = () => {
    const found = resources.filter(each => `${each.resourceKey} ${each.state}`.toLowerCase().includes(finder.words));
    fill(list, table(['Resource', 'State', 'Destination', 'Lag#', 'Outbox#', 'Recent runs'], found.slice(0, ROWS).map(rowOf), 'stacks.even'),
      found.length > ROWS && el('p.foot', `And ${count(found.length - ROWS)} more. Search for a name or a state.`),
      !found.length && empty('No resource matches.'));
  };
  finder.box ??= Object.assign(search('Find a resource', words => { finder.words = words; finder.draw(); }), {id: `find-${connection}`});
  finders.set(connection, finder).get(connection).draw();
  return card(link(path('connection', connection), connection), resources.length > ROWS ? finder.box : muted(`${resources[0].source} source`), list);
}

function notices(resources) {
  const all = resources.flatMap(troublesOf), held = resources.filter(resource => resource.held);
  return [all.slice(0, NOTICES), all.length > NOTICES && notice('warn', `And ${count(all.length - NOTICES)} more`, held.length > 1
    ? prose(`To see the held runs together, run \`siphon drift show ${held[0].connection}\`.`) : 'They are first in the lists below.')];
}

const gravestFirst = resources => resources.sort((a, b) => gravity(a) - gravity(b) || b.warnings.length - a.warnings.length);

async function overview() {
  const {status} = await call('status');
  const resources = gravestFirst(status.resources);
  const connections = [...new Set(resources.map(resource => resource.connection))];
  fill(main,
    heading(verdict(status), [], `${plural(resources.length, 'resource')} in ${plural(connections.length, 'connection')}`),
    siteTroubles(status), notices(resources), resources.map(skippedNotice),
    tiles(status),
    connections.map(each => connectionCard(each, resources.filter(resource => resource.connection === each), status.listed)),
    !resources.length && el('section.card', empty('Add a connection to ', name('siphon.yaml'), ', or start one with ',
      name('siphon init --from FILE'), '.')));
}

const fieldsTable = resource => table(['Field', 'Type', 'Nullable', 'Present#'], resource.fields.map(field => [
  [link(`${pageOf('history', resource)}?field=${encodeURIComponent(field.name)}#trace`, name(field.name)),
    resource.key.includes(field.name) && [' ', badge('key')]],
  field.type + (field.format ? ` (${field.format})` : ''), field.nullable ? 'yes' : muted('no'),
  `${Math.floor(field.presence * 1000) / 10}%`,
]), 'plain.tall');

function resourceSection(resource, {sync, profile}) {
  const changed = resource.shapeVersion > 1 ? 'last changed' : 'first seen';
  return el('section.resource', attrs({id: resource.resourceKey}),
    el('div.heading', el('h2', resource.resourceKey, ' ', stateOf(resource)), el('div.actions',
      sync.start, action('History', pageOf('history', resource)), action('Mapping', pageOf('review', resource)))),
    sync.report, troublesOf(resource), skippedNotice(resource),
    resource.capture?.reason && notice('plain', 'It is polled, and not read from the log', `That is because ${resource.capture.reason}.`),
    card('Recent runs', muted(`to ${resource.destination}; last success `, ago(resource.lastSuccess)),
      resource.runs.length ? runsTable(resource.connection, resource.resourceKey, resource.runs) : empty('No runs yet.')),
    card('Change detection',
      resource.shapeVersion > 0 && muted(`${plural(resource.fields.length, 'field')}, version ${resource.shapeVersion}, `,
        `${changed} ${moment(resource.shapeChangedAt)}`),
      resource.shapeVersion ? fieldsTable(resource) : empty('The first run that reads a record sets the shape.'),
      resource.followed.length > 0 && el('p.foot', 'Follows ',
        resource.followed.map(({from, to}, i) => [i ? ', ' : '', name(from), ' → ', name(to)])),
      repairsNote(resource.repairs)),
    resource.shapeVersion > 0 && profile);
}

async function connection(connection, only = '') {
  const lasting = new Map(); // of each resource, the parts that a new drawing takes over
  function partsOf(resource, index) {
    const key = resource.resourceKey, parts = lasting.get(key) ?? {sync: syncControl(connection, key, draw)};
    if (!parts.profile || parts.lastChange !== resource.lastChange) parts.profile = profileCard(titleOf(resource), index < PROFILES_OPEN);
    return lasting.set(key, Object.assign(parts, {lastChange: resource.lastChange})).get(key);
  }
  async function draw() {
    const {status} = await call('status', {connection: only ? `${connection}/${only}` : connection}), {resources} = status;
    fill(main, heading(only || connection, only ? trailTo(connection) : [link('/', 'Overview')],
      `${resources[0].source} source${only ? '' : `, ${plural(resources.length, 'resource')}`}`), problemsNotice(status),
    status.listed ? [notices(gravestFirst(resources)), connectionCard(connection, resources, true)]
      : resources.map((each, i) => isListing(each) ? troublesOf(each) : resourceSection(each, partsOf(each, i))));
  }
  await keepFresh(draw);
  document.getElementById(decodeURIComponent(location.hash.slice(1)))?.scrollIntoView();
}

route({
  '': () => keepFresh(overview),
  destinations: (which = '') => which ? destination(which) : destinations(),
  connection, review, history, rejects, run,
}, {Overview: '/', Destinations: '/destinations'});
