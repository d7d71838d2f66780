// Everyday English and the words that APIs use for it. No line is about one API.

/** Spellings and abbreviations of one word. */
export const SPELLINGS = `
repository, repo | organization, organisation, org | pull request, pr | merge request, mr | direct message, dm
database, db | configuration, config | application, app | information, info | administrator, admin | message, msg
environment, env | document, doc | directory, dir | authentication, auth | statistics, stats | specification, spec
virtual machine, vm | kubernetes, k8s | certificate, cert | variable, var | reference, ref | identifier, id
two factor, 2fa, mfa | single sign on, sso | do not disturb, dnd | out of office, ooo | purchase order, po
load balancer, lb | webhook, hook | email, e mail, mail | password, pwd, passwd | quantity, qty | account, acct
transaction, txn, tx | production, prod | development, dev | package, pkg | picture, pic | image, img | number, num
description, desc | address, addr | telephone, phone, tel | calendar, cal | appointment, appt | department, dept
favorite, favourite, fav | color, colour | catalog, catalogue | license, licence | fulfill, fulfil | cancel, cancellation
login, log in, sign in, signin, log on | logout, log out, sign out, signout | signup, sign up | todo, to do
backup, back up | rollback, roll back | checkout, check out | shutdown, shut down | time off, pto | advertisement, ad
namespace, ns | synchronize, sync | permission, perm | preference, pref | subscription, sub | volume, vol`;

/** Words that often stand for each other. */
export const SYNONYMS = `
user, person, people, member, account | employee, staff, worker, personnel | customer, client, buyer, shopper
contact, lead | company, organization, business | organization, workspace, tenant | team, group | vendor, supplier, seller
owner, author, creator | role, permission, privilege | profile, account, user | password, secret, credential | token, key
issue, ticket, bug, problem, case, incident | task, todo, work item, chore | sprint, cycle, iteration
label, tag | category, type, kind | column, section, lane | deadline, due, target date | status, state
comment, note, remark, reply | message, chat, post | channel, conversation, room | thread, reply | reaction, emoji
notification, alert, alarm | notification, inbox | announcement, broadcast | sms, text message | feedback, review, rating
file, document, attachment | folder, directory | image, picture, photo | avatar, profile picture, photo, icon, logo
version, revision | release, version | link, url | trash, recycle bin, bin | thumbnail, preview | template, blueprint
history, log, activity, event, audit, timeline | setting, preference, configuration, option | statistics, metric, analytics, insight
invoice, bill | payment, charge | coupon, discount, voucher, promotion, promo code | price, cost, rate | order, purchase
product, item, goods | cart, basket, checkout | stock, inventory | shipment, delivery, fulfillment, shipping
subscription, plan, membership | quote, estimate | dispute, chargeback | deal, opportunity | tax, vat | shop, store
meeting, event, appointment | booking, reservation | time off, leave, vacation, absence | address, location
song, track, tune | movie, film | artist, singer, band, musician | podcast, show | tv, series | album, record | video, clip
server, machine, instance, virtual machine, host, node | disk, volume, storage | region, data center, zone | backup, snapshot
job, run, execution | workflow, pipeline | error, failure, exception | limit, quota | integration, plugin, extension, add on
search, find, look up, look for, query | copy, duplicate, clone | start, begin, launch, trigger, kick off, run, execute
stop, cancel, abort, terminate, kill, halt, end, call off | pause, suspend, hold, freeze | resume, unpause, continue
restart, reboot | retry, rerun, redo | restore, recover, undelete, untrash, unarchive, bring back | undo, revert, rollback
enable, activate, turn on, switch on | disable, deactivate, suspend, turn off, switch off | ban, block | mute, silence, snooze
approve, accept, confirm | reject, decline, deny, refuse | complete, finish, done, resolve, close | verify, validate, check
follow, subscribe, watch | unfollow, unsubscribe, unwatch | like, favorite, star, save, bookmark | upload, attach, import
download, export | send, post | move, transfer | merge, combine | compare, diff, difference | sort, reorder, rank
register, signup, enroll | recommend, suggest | similar, related | latest, newest, recent, last | popular, top, trending
reset, clear | void, cancel | detach, unlink, disconnect | link, connect, associate, relation | resize, scale, size`;

/** What is on the left often means what is on the right, but not the other way round. */
export const LEADS = `
colleague, coworker, teammate, friend, guest, everyone, everybody > user, member
who > user, member | how many, number of > count, total | where > location, address | when > date, time
rename, call it > name, title | close, reopen, resolve, finish, done > state, status, completed | move > parent, position
reschedule, postpone > date, time, due, start | urgent, important > priority | hide, private, public > visibility, hidden
approve, reject > review, approval | share, access > permission, collaborator, shared link, member | invite > add user, member
kick, kick out > remove member, remove user | join > member, add user | responsible, hand over, delegate > assign, owner
say, said, tell, ask, write to, ping, dm > message | text > message, sms | answer, respond > reply, comment | email > send
notify, tell, warn > alert, notification | later > schedule | every, daily, weekly, nightly, recurring > schedule, subscription
money, funds, cash, credit, owe > balance, amount | money back, reimburse, pay back > refund | withdraw, cash out > payout, transfer
spend, spent > usage, cost | buy, bought, sold, sale > order, purchase | pay, paid > payment | unpaid, overdue, outstanding > due, open
earn, revenue, income > balance, transaction | card > payment method | percent > discount | ship > fulfill | parcel > shipment | receipt > invoice, charge
online, away, offline > presence, status | busy, free > availability | alive, down, working > health, status
pdf, spreadsheet, screenshot, report > file | archive, compress > zip | contents, inside > item, content | code > source
step, child, children > subtask | block, depend, wait > dependency | hour, timer > time | happen > history, event
skip, forward > next | back > previous | jump, rewind, fast forward > seek | loud, louder, quiet, quieter > volume | loop > repeat
listen > play | play > playback, start | music > track, album | random > shuffle | most, best, favorite > top | now > current
actor, actress, director, starring > person, credit, cast | bigger, smaller, larger, grow, shrink > size, resize, scale
forgot > reset | prevent, forbid, restrict > protection, block, lock | ci, build > workflow, pipeline, job
project > repository | logged in, signed in > current user | output > log, result | new > recent, latest | draw > image`;

/** The words and phrases above, but for abbreviations, which mean nothing to an embedding model. */
export const THESAURUS_WORDS = [SPELLINGS.replace(/,[^|\n]*/g, ""), SYNONYMS, LEADS].flatMap((table) =>
  table.trim().split(/\s*[,|>\n]\s*/),
);
