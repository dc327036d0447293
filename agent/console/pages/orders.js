// Giving orders from the fleet's pages: what the change is, and then one signature.

import {ask, attrs, badge, button, call, card, el, failure, fill, moment, muted, name, notice, plural, prose, table} from './ui.js';

const check = (id, text) => el('p', el('label', el('input', attrs({type: 'checkbox', id})), ' ', text));

// `request` has the `action`, and either a `change` or a `site` and a `target`. What comes of it is said in `said`.
export async function propose(request, operator, said) {
  try {
    const {lines, runs, repairable, canStand} = await call('proposal', request);
    const accepts = request.action === 'accept', stands = canStand && runs > 0 && check('standing', 'Also approve it for sites that meet it in the next 30 days');
    const repairs = accepts && repairable && check('repair', 'Repair the columns');
    const sign = () => call('order', {
      ...request, lines, standing: request.standing || stands?.querySelector?.('input').checked, repair: repairs?.querySelector?.('input').checked,
    }).then(({orders}) => notice('good', `Signed ${plural(orders.length, 'order')} as ${operator}`, 'A site hears of it at its next heartbeat.'), failure)
      .then(result => { fill(said, result); said.scrollIntoView({block: 'nearest'}); });
    const title = !runs ? 'Approve for 30 days' : accepts ? `Accept ${plural(runs, 'held run')}` : request.action === 'sync' ? 'Sync now' : 'Discard the held run';
    ask(operator ? `${title}?` : 'The change', [el('pre.lines', lines.join('\n')),
      operator ? [stands, repairs] : el('p.muted', prose('To decide here, run `siphon home console --key FILE` on your own machine.'))],
    button('Close', null, {autofocus: true}), operator && button(title, sign, {id: 'sign'}, 'primary'));
  } catch (error) {
    fill(said, failure(error));
    said.scrollIntoView({block: 'nearest'});
  }
}

export const ordersCard = orders => orders.length > 0 && card('Orders', muted('newest first'),
  table(['Given', 'Order', 'Of', 'Operator', 'State'], [...orders].reverse().map(order => [
    el('time', moment(order.issuedAt)), order.standing ? 'standing approval' : order.action, name(order.target ?? order.change ?? 'all'),
    order.operator, [badge(order.state), order.code && [' ', name(order.code)]],
  ])));
