// What the server and the page send each other. The Python beside this folder defines them.

interface Row {
  key: string;
  name: string;
  text: string;
  cases: string[];
  unit?: string | null;
  note?: string;
  heading?: string;
  source?: string;
  supplied?: boolean;
  confidence?: number | null;
  citation?: { document: string; quote: string } | null;
  was?: { name: string; text: string } | null;
  gone?: boolean;
  warnings?: string[];
  of?: string;
  at?: string[];
  by?: string[];
  is_open?: boolean | null;
}

interface Index {
  key: string;
  name: string;
  text: string;
  was?: string;
}

interface Branch {
  step: string;
  visits: number;
  mean_reward: number;
  children: Branch[];
}

interface Run {
  model: string;
  method: string;
  seed: number;
  chosen: number | null;
  sheet: object | null;
  paths: { steps: string[] }[];
  tree: Branch | null;
  warnings: string[];
  usage: { generated_tokens: number; seconds: number };
}

interface Draft {
  title: string;
  question: string;
  asked?: string;
  want: string;
  above: string;
  solve?: string | null;
  target?: string;
  indexes?: Index[];
  rows: Row[];
  cases: string[];
  shown_before?: Record<string, string>;
  route?: number;
  run?: Run | null;
  practice?: { hints: number; revealed: boolean } | null;
}

/** A member's row, which need not be in the draft yet. */
type Cell = Pick<Row, "key" | "name" | "of" | "at">;

interface Grid {
  title: string;
  header: string[];
  rows: { label: string; cells: (Cell & { figure: string })[]; totals: string[] }[];
  totals: string[];
}

interface Table {
  label: string;
  by: string[];
  isOpen: boolean;
  excess: string;
  members: Cell[];
  grids: Grid[];
  totals: string[];
}

interface RowView {
  name: string;
  error: string;
  isBlank?: boolean;
  isWaiting?: boolean;
  reopened?: string;
  isAside?: boolean;
  table?: Table;
  missing: string[];
  cases: { amount: string; error: string }[];
  amount?: string;
  unit?: string;
  isStep?: boolean;
  standing?: string;
  warning?: string;
  addsRanges?: boolean;
  joinings?: Record<string, string>;
}

interface Curve {
  heights: number[];
  low: number;
  value: number;
  high: number;
  attempts: number[];
  threshold: number | null;
}

interface Answer {
  figure: string;
  range: string;
  level: number | null;
  isUnconfirmed: boolean;
  chance: string;
  curve: Curve | null;
}

interface Result {
  solved: string;
  answers: [Answer, ...(Answer | null)[]];
  ticks: [number, string][];
  admission: string;
  otherReading: string;
  meaning: string;
  matters: { key: string; name: string; share: number; percent: string; swing: string }[];
  remarks: string[];
  warnings: string[];
  aboveError: string;
}

interface Omission {
  what: string;
  followUp: string;
  figure: { name: string; text: string } | null;
  fitting: string[];
}

interface Pasted {
  fills: Record<string, string>;
  lines: Partial<Row>[];
  said: string[];
  members: Row[];
}

interface View {
  rows: Record<string, RowView>;
  settled: { fields: Partial<Draft>; rows: (Row | string)[] } | null;
  indexes: Record<string, { error: string; size: number }>;
  strays: { member: string; count: number; heirs: string[] }[];
  solving: { inputs: string[]; error: string; key: string | null; text: string };
  answerVaries: boolean;
  answerKey: string | null;
  answerStays: boolean;
  language: string;
  routes: { formula: string; amount: string; without: string[] }[];
  followUps: string[];
  omissions: Omission[];
  stored: string;
  result: Result | null;
}

interface Feedback {
  said: string[];
  hints: string[];
  comparison: string[];
  ours: string[][];
}

interface Stamp {
  writer: string;
  serial: number;
}
interface Version {
  id: string;
  stamp: Stamp;
  base: Stamp | null;
  figure: string;
  draft: Draft;
  history?: string;
  is_deleted?: boolean;
}
interface Listed {
  id: string;
  title: string;
  figure: string;
  changed: number;
}
interface Order {
  kind: "ask" | "follow" | "fill" | "split" | "route";
  text?: string;
}
interface News {
  event: string;
  status: string;
  detail: string;
  draft: Draft | null;
  /** Those that the model has written, until there is a draft. */
  rows?: string[];
  changes?: string[];
}
