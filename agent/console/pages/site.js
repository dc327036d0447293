// A site's overview, and one connection.

import {destination, destinations} from './destinations.js';
import {history} from './history.js';
import {review} from './review.js';
import {
  ago, attrs, badge, call, card, count, el, empty, fill, heading, link, main, moment, muted, name,
  notice, path, plural, prose, route, size, span, table, tile, tone,
} from './ui.js';
import {profileCard, repairsNote} from './values.js';

const REFRESH = 15000, BARS = 24, PROFILES_OPEN = 5;
const GRAVITY = ['held', 'failing', 'stale', 'queued', 'new', 'ok'];

const titleOf = resource => `${resource.connection}/${resource.resourceKey}`;
const pageOf = (page, resource) => path(page, resource.connection, resource.resourceKey);
const action = (text, href, kind = '') => el(`a.button.${kind}`, attrs({href, id: `${text} ${href}`}), text);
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

const warningsOf = (title, {warnings}) => warnings.map(({code, message, hint, since}) =>
  notice('warn', [`${title}: `, prose(message)], [prose(hint), ' ', muted('Raised ', ago(since), ` [${code}]`)]));

const stateOf = ({state, warnings}) =>
  [badge(state), warnings.length > 0 && [' ', badge(plural(warnings.length, 'warning'), 'warn')]];

function troublesOf(resource) {
  const {held, queued, error} = resource;
  return [
    held && notice('warn', `${titleOf(resource)} is held for review`,
      [`${plural(queued.records, 'record')} in ${plural(queued.runs, 'run')}, held `, ago(held.since),
        '. Nothing of that has been loaded.'],
      action('Review', pageOf('review', resource), 'primary')),
    error && notice('bad', `${titleOf(resource)} is failing`,
      [prose(error.message), '. ', prose(error.hint), ' ', muted(`[${error.code}]`)]),
    resource.state === 'stale' && notice('warn', `${titleOf(resource)} is stale`,
      ['Its source last changed ', ago(resource.lastChange), '.']),
    ...warningsOf(titleOf(resource), resource),
  ].filter(Boolean);
}

function channelsOf(status) {
  return [['Home', status.home], ['Webhook', status.webhook]].filter(([, channel]) => channel);
}

function tiles(status) {
  const {bytes, maxBytes} = status.outbox;
  return el('div.tiles',
    tile('Service', status.serving ? 'Running' : 'Not running', `Siphon ${status.version}`),
    tile('Outbox', size(bytes), el('progress', attrs({value: bytes, max: maxBytes, 'aria-label': 'Outbox'})),
      `of ${size(maxBytes)}`),
    tile('Disk', size(status.disk.freeBytes), 'free where the state is'),
    channelsOf(status).map(([title, channel]) => tile(title, ago(channel.lastContact),
      `${plural(channel.unsentEvents, 'event')} to ${channel.offline ? 'export' : 'send'}`)));
}

function connectionCard(connection, resources) {
  return card(link(path('connection', connection), connection), muted(`${resources[0].source} source`),
    table(['Resource', 'State', 'Destination', 'Lag#', 'Outbox#', 'Recent runs'], resources.map(resource => [
      link(`${path('connection', connection)}#${encodeURIComponent(resource.resourceKey)}`, resource.resourceKey),
      stateOf(resource), resource.destination,
      resource.lagSeconds === null ? muted('–') : span(resource.lagSeconds),
      resource.queued.runs ? size(resource.queued.bytes) : muted('empty'), chart(resource.runs),
    ]), 'stacks.even'));
}

async function overview() {
  const {status} = await call('status');
  const resources = status.resources.sort((a, b) => gravity(a) - gravity(b));
  const troubled = resources.filter(resource => troublesOf(resource).length).length;
  const connections = [...new Set(resources.map(resource => resource.connection))];
  fill(main,
    heading(troubled ? `${plural(troubled, 'resource')} need${troubled === 1 ? 's' : ''} you`
                     : status.warnings.length ? 'The service needs you'
                     : resources.some(resource => resource.state !== 'new') ? 'All is well'
                     : resources.length ? 'Nothing has run yet' : 'Nothing is configured yet', [],
      `${plural(resources.length, 'resource')} in ${plural(connections.length, 'connection')}`),
    warningsOf(status.site, status), resources.map(troublesOf),
    channelsOf(status).map(([title, {error}]) => error && notice('bad', `${title} cannot be reached`,
      [prose(error.message), '. ', prose(error.hint)])),
    status.outbox.orphans.map(orphan => notice('warn', `${orphan} has queued runs, but is no longer configured`,
      'Configure it again to deliver or discard them.')),
    tiles(status),
    connections.map(each => connectionCard(each, resources.filter(resource => resource.connection === each))),
    !resources.length && el('section.card', empty('Add a connection to ', name('siphon.yaml'), ', or start one with ',
      name('siphon init --from FILE'), '.')));
}

// While Siphon is away the page stays as it was, and says so.
function keepFresh() {
  setInterval(() => document.hidden || overview().catch(() => {
    main.querySelector('h1').textContent = 'Siphon does not answer, so this is out of date';
  }), REFRESH);
}

const runsTable = runs => table(
  ['Time', 'Status', 'Read#', 'Written#', 'Deleted#', 'Rejected#', 'Did not fit#'],
  runs.slice(-6).reverse().map(run => [
    moment(run.time), [badge(run.status), run.error && [' ', muted(run.error.code)]],
    ...[run.read, run.written, run.deleted, run.rejected, run.castErrors].map(n => n ? count(n) : muted(0)),
  ]), 'plain');

const fieldsTable = resource => table(['Field', 'Type', 'Nullable', 'Present#'], resource.fields.map(field => [
  [link(`${pageOf('history', resource)}?field=${encodeURIComponent(field.name)}#trace`, name(field.name)),
    resource.key.includes(field.name) && [' ', badge('key')]],
  field.type + (field.format ? ` (${field.format})` : ''), field.nullable ? 'yes' : muted('no'),
  `${Math.floor(field.presence * 1000) / 10}%`,
]), 'plain.tall');

function resourceSection(resource, index) {
  const changed = resource.shapeVersion > 1 ? 'last changed' : 'first seen';
  return el('section.resource', attrs({id: resource.resourceKey}),
    el('div.heading', el('h2', resource.resourceKey, ' ', stateOf(resource)), el('div.actions',
      action('History', pageOf('history', resource)), action('Mapping', pageOf('review', resource)))),
    troublesOf(resource),
    card('Recent runs', muted(`to ${resource.destination}; last success `, ago(resource.lastSuccess)),
      resource.runs.length ? runsTable(resource.runs) : empty('No runs yet.')),
    card('Change detection',
      resource.shapeVersion > 0 && muted(`${plural(resource.fields.length, 'field')}, version ${resource.shapeVersion}, `,
        `${changed} ${moment(resource.shapeChangedAt)}`),
      resource.shapeVersion ? fieldsTable(resource) : empty('The first run that reads a record sets the shape.'),
      resource.followed.length > 0 && el('p.foot', 'Follows ',
        resource.followed.map(({from, to}, i) => [i ? ', ' : '', name(from), ' → ', name(to)])),
      repairsNote(resource.repairs)),
    resource.shapeVersion > 0 && profileCard(titleOf(resource), index < PROFILES_OPEN));
}

async function connection(connection) {
  const {status: {resources}} = await call('status', {connection});
  fill(main, heading(connection, [link('/', 'Overview')], `${resources[0].source} source, ${plural(resources.length, 'resource')}`),
    resources.map(resourceSection));
  document.getElementById(decodeURIComponent(location.hash.slice(1)))?.scrollIntoView();
}

route({
  '': () => overview().then(keepFresh),
  destinations: which => which ? destination(which) : destinations(),
  connection, review, history,
}, {Overview: '/', Destinations: '/destinations'});
