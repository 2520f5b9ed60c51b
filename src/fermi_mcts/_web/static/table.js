// What stands under a line that varies: a row for each member of one index, or a grid for more.

import { DraftField } from "./controls.js";
import { newRow, putting, typedOver } from "./drafts.js";
import { Line } from "./line.js";
import { namesFor, pasting, wayOut } from "./moves.js";
import { focusOn } from "./screen.js";
import { html, useMemo, useState } from "./vendor/htm-preact.js";

/** @typedef {import("./estimate.js").Estimate} Estimate */

/** @param {{ estimate: Estimate, line: Row, members: Row[] }} props */
export function Members({ estimate, line, members }) {
  const [chosen, choose] = useState("");
  const { draft, view } = estimate;
  const table = view?.rows[line.key]?.table;
  const own = new Map(members.map((row) => [row.key, row]));
  const named = new Map(members.map((row) => [row.name, row]));
  const rows = (table?.members ?? []).map(
    (cell) => own.get(cell.key) ?? named.get(cell.name) ?? newRow(cell),
  );
  const inGrids = (table?.grids ?? []).flatMap((grid) => grid.rows.flatMap((row) => row.cells));
  const [listed, gridded] = [rows, inGrids].map((cells) => new Set(cells.map((each) => each.key)));

  /** A cell has a row too while it has more to show than its figure. @param {Row} row */
  function needsRow({ key, text, cases }) {
    const seen = view?.rows[key];
    if (listed.has(key)) return false;
    if (seen?.error || seen?.isWaiting || seen?.cases.some((each) => each.error)) return true;
    if (!table?.isOpen || table.excess) return false;
    return cases.some(Boolean) || Boolean(text && (key === chosen || !gridded.has(key)));
  }

  const [total, ...inCases] = table?.isOpen ? table.totals : [];
  return html`
    ${table?.grids.map((grid) => html`<${Grid} estimate=${estimate} grid=${grid} own=${own} choose=${choose} />`)}
    ${table?.excess && html`<p class="note excess">${table.excess} The spreadsheet and the CSV have them all.</p>`}
    ${[...rows, ...members.filter(needsRow)].map((row) => html`<${Line} key=${row.key} estimate=${estimate} row=${row} seen=${view?.rows[row.key]} />`)}
    ${
      total &&
      (listed.size > 0 || draft.cases.length > 0) &&
      html`
      <div class="line member total" role="group" aria-label="Total of ${line.name}">
        <span class="name">Total</span>
        <div class="amount"><output aria-live="off">${total}</output></div>
        <div class="cells">${inCases.map((amount, place) => html`<div class="cell" data-case=${draft.cases[place]}>${amount}</div>`)}</div>
      </div>`
    }`;
}

/** @param {{ estimate: Estimate, grid: Grid, own: Map<string, Row>, choose: (key: string) => void }} props */
function Grid({ estimate, grid: { title, header, rows, totals }, own, choose }) {
  return html`
    <div class="grid" role="region" aria-label=${title}>
      <p class="note">${title}</p>
      <div>
        <table>
          <thead><tr>${header.map((label) => html`<th scope="col">${label}</th>`)}</tr></thead>
          <tbody>
            ${rows.map(
              ({ label, cells, totals }, n) => html`
              <tr>
                <th scope="row">${label}</th>
                ${cells.map(
                  ({ figure, ...cell }, m) => html`
                  <${GridCell} key=${cell.key} estimate=${estimate} cell=${cell} row=${own.get(cell.key)} figure=${figure} choose=${choose}
                    above=${rows[n - 1]?.cells[m].key} below=${(rows[n + 1]?.cells[m] ?? rows[0].cells[m + 1])?.key} />`,
                )}
                ${totals.map((figure) => html`<td class="total">${figure}</td>`)}
              </tr>`,
            )}
          </tbody>
          ${
            totals.length > 0 &&
            html`<tfoot><tr><th scope="row">${totals[0]}</th>${totals.slice(1).map((figure) => html`<td class="total">${figure}</td>`)}</tr></tfoot>`
          }
        </table>
      </div>
    </div>`;
}

/** It shows its figure until the cursor is in it, and then what was typed.
 * @param {{ estimate: Estimate, cell: Cell, row?: Row, figure: string, above?: string, below?: string,
 *   choose: (key: string) => void }} props */
function GridCell({ estimate, cell, row, figure, above, below, choose }) {
  const seen = estimate.view?.rows[cell.key];
  const shown = figure || seen?.amount || row?.text;

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    if (!wayOut(event)) return;
    focusOn(`cell-${wayOut(event) < 0 ? above : below}`);
    event.preventDefault();
  }

  return useMemo(
    () => html`
    <td class=${row?.text || !figure ? "typed" : ""}>
      <div>
        <span>${shown}</span>
        <${DraftField} id="cell-${cell.key}" label=${cell.name} estimate=${estimate} value=${row?.text ?? ""} placeholder=${figure}
          fault=${seen?.error && `fault-${cell.key}`} names=${() => namesFor(estimate.draft, cell)} onKey=${onKey}
          onCells=${pasting(estimate, cell, 0)} onFocus=${() => choose(cell.key)} onDone=${() => focusOn(`cell-${below}`)}
          put=${putting(row ?? newRow(cell), (old, text) => typedOver(old, "text", text))} />
      </div>
    </td>`,
    [row, cell.name, shown, figure, seen?.error, above, below, estimate.job],
  );
}
