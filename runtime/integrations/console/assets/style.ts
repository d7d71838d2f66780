export const STYLE = `
:root {
  --page: #f6f6f3; --panel: #fff; --well: #f6f6f3; --line: #e2e2dc; --edge: #8a8f8c; --text: #1d2321; --quiet: #5b625f;
  --accent: #0f766e; --on-accent: #fff; --bar: #3d9e94;
  --good: #14663b; --good-bg: #e3f4e9; --warn: #7a4b00; --warn-bg: #fdf1d6; --bad: #ab2620; --bad-bg: #fce9e7;
  --info: #1f55a5; --info-bg: #e7effc; --plain-bg: #ecece7; --amber: #d08a10; --red: #d9554d;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #121514; --panel: #1a1e1d; --well: #141817; --line: #2d3331; --edge: #6d7673; --text: #e6eae8; --quiet: #a0a9a5;
    --accent: #5ccfc1; --on-accent: #06231f; --bar: #3aa99c;
    --good: #86dba6; --good-bg: #163022; --warn: #f2c56d; --warn-bg: #352a12; --bad: #ffa39b; --bad-bg: #3b1d1b;
    --info: #9ec2fb; --info-bg: #192841; --plain-bg: #282e2c; --amber: #e0a53a; --red: #e5716a;
  }
}

* { box-sizing: border-box; }
body {
  margin: 0; background: var(--page); color: var(--text);
  font: 15px/1.5 -apple-system, BlinkMacSystemFont, "Segoe UI", Inter, Roboto, system-ui, sans-serif; overflow-wrap: anywhere;
}
body:has(.side) { display: grid; grid-template-columns: 14rem minmax(0, 1fr); }
main { width: 100%; max-width: 66rem; margin: 0 auto; padding: 2rem 2.5rem 4rem; outline: 0; }
main > * + *, [data-live] > * + * { margin-top: 1rem; }
:where(h1, h2, h3, p, dl, dd, figure, blockquote, pre, ol, ul) { margin: 0; }
h1 { font-size: 1.6rem; line-height: 1.25; letter-spacing: -.015em; font-weight: 650; }
h2, h3 { font-size: 1.03rem; font-weight: 620; }
b { font-weight: 600; }
a { color: var(--accent); text-underline-offset: .15em; }
td > a, h2 > a { text-decoration: none; }
td > a:hover, h2 > a:hover { text-decoration: underline; }
small, .quiet, .lead { color: var(--quiet); }
small, .quiet { font-size: .86rem; font-weight: 400; }
code, pre, textarea { font: .84rem/1.55 ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace; }
pre { background: var(--well); border-radius: 8px; padding: .75rem 1rem; max-height: 26rem; overflow: auto; white-space: pre-wrap; }
mark { background: var(--warn-bg); color: var(--warn); padding: 0 .4em; border-radius: 4px; }
time { white-space: nowrap; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
summary { cursor: pointer; list-style: none; }
summary::-webkit-details-marker { display: none; }
[hidden], .note:empty, [data-live]:empty, .cards:empty { display: none !important; }

.side { position: sticky; top: 0; height: 100vh; display: flex; flex-direction: column; gap: 1.25rem; padding: 1.75rem .9rem 1rem; border-right: 1px solid var(--line); }
.brand { display: flex; gap: .6rem; align-items: center; padding: .25rem .6rem; font-weight: 650; font-size: 1.1rem; color: inherit; text-decoration: none; }
.side nav { display: grid; gap: 2px; }
.side nav a { display: flex; gap: .65rem; align-items: center; padding: .5rem .7rem; border-radius: 8px; color: var(--quiet); text-decoration: none; font-weight: 500; }
.side nav a:hover, .account summary:hover, .menu button:hover { background: var(--plain-bg); }
.side nav [aria-current=page] { background: var(--plain-bg); color: var(--text); }
.side nav [aria-current=page] .icon { stroke: var(--accent); }
.icon { flex: none; width: 20px; height: 20px; fill: none; stroke: currentColor; stroke-width: 1.6; stroke-linecap: round; stroke-linejoin: round; }
.skip { position: absolute; left: .9rem; top: .4rem; background: var(--panel); padding: .5rem .7rem; border-radius: 8px; z-index: 3; }
.skip:not(:focus) { clip-path: inset(50%); }
.account { margin-top: auto; position: relative; }
.account summary { display: grid; padding: .45rem 1.8rem .45rem .7rem; border: 1px solid var(--line); border-radius: 8px; position: relative; }
.account summary::after, .waterfall summary .name::before { content: ""; width: .4rem; height: .4rem; border: solid var(--quiet); border-width: 0 1.5px 1.5px 0; }
.account summary::after { position: absolute; right: .8rem; top: calc(50% - .3rem); rotate: 45deg; }
.menu { position: absolute; z-index: 2; bottom: calc(100% + .4rem); min-width: 100%; width: max-content; max-width: 80vw; padding: .3rem; background: var(--panel); border: 1px solid var(--line); border-radius: 10px; box-shadow: 0 8px 24px #0002; }
.menu button { display: grid; justify-content: start; gap: 0; width: 100%; border: 0; text-align: left; }

.heading { display: flex; flex-wrap: wrap; gap: .75rem 1.5rem; justify-content: space-between; align-items: start; margin-bottom: 1.5rem; }
.heading > :first-child { flex: 1 1 18rem; }
.lead { margin-top: .3rem; }
.message { max-width: 32rem; margin-top: 14vh; }
.message .brand { padding: 0 0 1rem; }
.panel, .card, .tiles > div { background: var(--panel); border: 1px solid var(--line); border-radius: 12px; padding: 1.1rem 1.35rem; min-width: 0; }
.panel > * + *, .card > * + * { margin-top: .75rem; }
.panel > h2 { display: flex; justify-content: space-between; align-items: baseline; gap: 1rem; }
.panel > h2 a { font-size: .86rem; font-weight: 500; white-space: nowrap; }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr)); gap: 1rem; }
.empty { text-align: center; padding: 3.5rem 1.5rem; border: 1px dashed var(--edge); border-radius: 12px; color: var(--quiet); }
.empty .title { color: var(--text); font-weight: 620; font-size: 1.1rem; margin-bottom: .25rem; }
.note { padding: .65rem 1rem; border-radius: 8px; }
.note a { color: inherit; font-weight: 600; }
.badge { display: inline-block; padding: .1rem .6rem; border-radius: 1rem; font-size: .8rem; font-weight: 550; white-space: nowrap; }
.good { color: var(--good); background: var(--good-bg); fill: var(--bar); }
.warn { color: var(--warn); background: var(--warn-bg); fill: var(--amber); }
.bad { color: var(--bad); background: var(--bad-bg); fill: var(--red); }
.info { color: var(--info); background: var(--info-bg); fill: var(--info); }
.plain { background: var(--plain-bg); fill: var(--edge); }

button, .button, input, select, textarea { color: inherit; background: var(--panel); border: 1px solid var(--edge); border-radius: 8px; min-height: 2.35rem; padding: .35rem .7rem; }
button, .button, input, select { font: inherit; }
button, .button { display: inline-flex; gap: .4rem; align-items: center; justify-content: center; padding-inline: 1rem; font-weight: 550; cursor: pointer; text-decoration: none; }
button:hover, .button:hover, details[open] > .button { background: var(--plain-bg); }
.primary, .primary:hover { background: var(--accent); border-color: var(--accent); color: var(--on-accent); }
.primary:hover { filter: brightness(1.1); }
.danger { color: var(--bad); border-color: var(--bad); }
.subtle { border-color: transparent; background: none; color: var(--quiet); }
button:disabled { opacity: .5; cursor: default; }
::placeholder { color: var(--quiet); opacity: 1; }
label { display: grid; gap: .2rem; font-size: .86rem; color: var(--quiet); }
label > input, label > select, label > textarea { width: 100%; min-width: 0; color: var(--text); }
label > input, label > select { font-size: .95rem; height: 2.35rem; }
input[type=checkbox], input[type=radio] { flex: none; width: 1.15rem; height: 1.15rem; min-height: 0; margin: 0; accent-color: var(--accent); }
.filters, .actions, .actions form, .several, .pager { display: flex; flex-wrap: wrap; gap: .6rem; align-items: end; }
.filters label { flex: 1 1 7.5rem; }
.filters label:has(select) { flex-basis: 9.5rem; }
.filters label:has([type=datetime-local]) { flex-basis: 12rem; }
.filters .wide, .actions .wide { flex: 3 1 15rem; }
.pager { justify-content: center; }
.reveal { display: grid; gap: .2rem; justify-items: center; }
.try { display: flex; flex-wrap: wrap; gap: .75rem; align-items: center; }
.try label { flex: 1 0 100%; }
.tabs { display: flex; padding: 3px; border-radius: 10px; background: var(--plain-bg); }
.tabs a { padding: .35rem .9rem; border-radius: 7px; color: var(--quiet); text-decoration: none; font-weight: 500; }
.tabs [aria-current=true] { background: var(--panel); color: var(--text); }

.cards { display: grid; gap: 1rem; }
.card > header { display: flex; flex-wrap: wrap; gap: .3rem .7rem; align-items: center; }
.card h2 { font-size: 1.12rem; flex: 1 1 12rem; }
.card h2 a { color: inherit; }
.card h2 .badge { margin-left: .3rem; vertical-align: .1em; }
.card > header + p, .card > p + p { margin-top: .25rem; }
.card:has([name=id]:checked) { border-color: var(--accent); box-shadow: 0 0 0 1px var(--accent); }
.card.gone { background: none; border-style: dashed; }
.card.gone .actions, .card.gone > form { visibility: hidden; }
.state { display: flex; flex-wrap: wrap; gap: .3rem .6rem; align-items: center; }
blockquote { border-left: 3px solid var(--bar); padding: .1rem 0 .1rem .85rem; white-space: pre-wrap; overflow: hidden; }
blockquote small, dt small, td > small { display: block; }
.arguments { background: var(--well); border-radius: 8px; padding: .15rem 1rem; }
.arguments > div, .facts > div { display: grid; grid-template-columns: minmax(0, 17rem) minmax(0, 1fr); gap: 0 1.25rem; padding: .45rem 0; }
.arguments > div + div { border-top: 1px solid var(--line); }
.arguments dt { color: var(--quiet); }
.arguments dt small { font-size: .78rem; line-height: 1.35; }
.arguments dd { overflow: hidden; }
.value { white-space: pre-wrap; font-weight: 550; unicode-bidi: isolate; margin-right: .7rem; }
.value ~ small { display: inline-block; margin-right: .7rem; }
.facts > div { grid-template-columns: 9rem minmax(0, 1fr); padding: .22rem 0; }
.facts dt { color: var(--quiet); }
.writes { padding-left: 1.5rem; display: grid; gap: .75rem; }
.writes li > * + * { margin-top: .35rem; }
.decisions { padding: 0; list-style: none; font-size: .92rem; }
.decisions .approved::before { content: "✓ " / ""; color: var(--good); }
.decisions .rejected::before { content: "✕ " / ""; color: var(--bad); }
.actions { align-items: center; }
.actions details[open] { flex: 1 0 100%; order: 1; }
@supports selector(::details-content) {
  /* The button stays in its row, and only its form goes below. */
  .actions details { display: contents; }
  .actions details::details-content { flex: 1 0 100%; order: 1; }
  .actions details:not([open])::details-content { display: none; }
  .actions details[open] form { margin-top: 0; }
}
.actions details form { margin-top: .6rem; padding: .85rem 1rem; background: var(--well); border-radius: 8px; }
.actions details small { flex: 1 0 100%; }
html:has([name=id]:checked) { scroll-padding-bottom: 12rem; }
.several { display: none; position: sticky; bottom: 1rem; align-items: center; padding: .7rem 1rem; background: var(--panel); border: 1px solid var(--accent); border-radius: 12px; box-shadow: 0 8px 24px #0003; }
main:has([name=id]:checked:enabled) .several { display: flex; }
.several input { flex: 1 1 9rem; min-width: 0; }
fieldset { display: flex; flex-wrap: wrap; gap: .6rem; margin: 0 0 .75rem; padding: 0; border: 0; }
legend { padding: 0; margin-bottom: .5rem; font-weight: 600; }
.choice { display: flex; flex: 1 1 14rem; gap: .75rem; align-items: center; padding: .6rem .9rem; border: 1px solid var(--line); border-radius: 8px; color: inherit; font-size: inherit; cursor: pointer; }
.choice span { display: grid; }
.choice:has(:checked) { border-color: var(--accent); }

table { width: 100%; border-collapse: collapse; font-size: .92rem; font-variant-numeric: tabular-nums; }
th { text-align: left; color: var(--quiet); font-size: .8rem; font-weight: 550; overflow-wrap: normal; }
th, td { padding: .5rem 1rem .5rem 0; vertical-align: baseline; }
th:last-child, td:last-child { padding-right: 0; }
td { border-top: 1px solid var(--line); }
td:first-child { min-width: 9rem; }
td:first-child > a { font-weight: 550; }
.number { text-align: right; white-space: nowrap; }

.waterfall { font-size: .88rem; }
.row { display: grid; grid-template-columns: 16rem minmax(0, 1fr) 4.2rem 10.5rem; gap: 0 .9rem; align-items: center; padding: .12rem 0; color: var(--quiet); }
summary.row { padding: .4rem 0; color: inherit; }
summary.row:hover { background: var(--well); }
.waterfall details { --indent: 0rem; border-top: 1px solid var(--line); }
.waterfall details[open] { padding-bottom: .5rem; }
.waterfall .depth-1 { --indent: 1.1rem; }
.waterfall .depth-2 { --indent: 2.2rem; }
.waterfall .depth-3 { --indent: 3.3rem; }
.row .name, .waterfall details > p { padding-left: calc(var(--indent) + 1.1rem); }
.attempt .name { padding-left: calc(var(--indent) + 2.2rem); }
summary.row .name { padding-left: var(--indent); }
.waterfall summary .name::before { display: inline-block; margin: 0 .55rem .1rem .1rem; rotate: -45deg; }
.waterfall [open] > summary .name::before { rotate: 45deg; }
.track { width: 100%; height: 6px; }
summary .track { height: 12px; }
.step { fill: var(--edge); }
.took { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap; }
.pause { padding: .2rem 0; border-top: 1px solid var(--line); text-align: center; color: var(--quiet); font-size: .8rem; }

.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(9.5rem, 1fr)); gap: 1rem; }
.tiles dt { color: var(--quiet); font-size: .86rem; }
.tiles dd { font-size: 1.6rem; font-weight: 620; letter-spacing: -.02em; }
.tiles small { letter-spacing: 0; }
.chart { display: grid; grid-template-columns: auto minmax(0, 1fr); gap: 0 .6rem; }
.chart figcaption { grid-column: 1 / -1; display: flex; gap: 1rem; align-items: baseline; margin-bottom: .4rem; }
.chart h2 { flex: 1; }
.chart svg { width: 100%; height: 9rem; overflow: visible; }
.chart .x, .chart .y, .key { color: var(--quiet); font-size: .78rem; white-space: nowrap; }
.chart .y { display: flex; flex-direction: column; justify-content: space-between; text-align: right; line-height: 0; }
.chart .x { grid-column: 2; display: grid; grid-template-columns: repeat(4, 1fr); margin-top: .4rem; }
.grid, .line { fill: none; vector-effect: non-scaling-stroke; }
.grid { stroke: var(--line); }
.calls { --tone: var(--bar); }
.errors { --tone: var(--red); }
.slow { --tone: var(--amber); }
.bars { fill: var(--tone); }
.line { stroke: var(--tone); stroke-width: 2.5; stroke-linecap: round; stroke-linejoin: round; }
.key::before { content: ""; display: inline-block; width: .8rem; height: 3px; margin: 0 .35rem .2rem 0; background: var(--tone); }
.probe { fill: transparent; }
.probe:hover { fill: #8882; }

@media (max-width: 52rem) {
  body:has(.side) { display: block; }
  main { padding: 1.25rem 1rem 3rem; }
  .side { position: static; height: auto; flex-flow: row wrap; gap: .5rem; align-items: center; justify-content: space-between; padding: .6rem .5rem .4rem; border: 0; border-bottom: 1px solid var(--line); }
  .side nav { order: 1; flex: 1 0 100%; display: flex; justify-content: space-between; gap: 0; overflow-x: auto; }
  .side nav a { flex: 1 0 auto; flex-direction: column; gap: .1rem; padding: .4rem .3rem; font-size: .74rem; white-space: nowrap; outline-offset: -2px; }
  .account { margin: 0 .5rem 0 0; max-width: 60%; line-height: 1.25; }
  .menu { bottom: auto; top: calc(100% + .4rem); right: 0; }
  .panel, .card, .tiles > div { padding: .9rem 1rem; }
  button, .button, input, select, label > input, label > select { min-height: 2.75rem; font-size: 1rem; }
  .arguments > div { grid-template-columns: minmax(0, 1fr); }
  .facts > div { grid-template-columns: 6.5rem minmax(0, 1fr); gap: .75rem; }
  .several { bottom: .5rem; }
  .several > *, .several input { flex: 1 1 40%; padding-inline: .5rem; }
  .reveal { display: flex; gap: .75rem; align-items: center; }
  .actions .button, .actions button { padding-inline: .75rem; }
  pre { font-size: .76rem; padding: .6rem; }
  .several .primary { flex-basis: 100%; }
  thead { position: absolute; clip-path: inset(50%); height: 1px; overflow: hidden; }
  table, tbody { display: block; }
  tbody tr { display: flex; flex-wrap: wrap; gap: .15rem .9rem; align-items: baseline; padding: .6rem 0; }
  tbody tr + tr { border-top: 1px solid var(--line); }
  td { padding: 0; border: 0; }
  td:first-child { flex: 1 0 100%; }
  td:empty { display: none; }
  td:not(:first-child, :has(.badge, time, div))::before { content: attr(data-label) " "; color: var(--quiet); font-size: .8rem; }
  .row { grid-template-columns: minmax(0, 1fr) auto auto; gap: .2rem .5rem; }
  .row .track { grid-row: 2; grid-column: 1 / -1; }
  summary.row { grid-template-columns: minmax(0, 1fr) auto; }
  summary.row .result { grid-row: 3; padding-left: calc(var(--indent) + 1rem); }
  summary.row .result:has(.good) { display: none; }
}
`;
