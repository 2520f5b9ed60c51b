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
  rows: Row[];
  cases: string[];
  shown_before?: Record<string, string>;
  route?: number;
  run?: Run | null;
  practice?: { hints: number; revealed: boolean } | null;
}

interface RowView {
  name: string;
  error: string;
  isBlank: boolean;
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
}

interface View {
  rows: Record<string, RowView>;
  settled: Row[];
  above: string;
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
  changes?: string[];
}
