// What Python writes into a page (see page.py), and what the page stores.

/** An address in the kernels' memory, and a NumPy type code such as "i8". */
type Field = [number, string];

/** Steps of `skip` ticks each. An entry of `actions` is an action and its number of repeats. */
interface Part { skip: number; actions: [number, number][] }

interface Course {
  title: string;
  /** A digest of the level and the rules, under which the browser keeps its games. */
  key: string;
  /** A replay without actions, as JSON. */
  start: string;
  rivals: [string, Part][];
  height: number;
  width: number;
  /** The pixels at which the rows and the columns of a board start and end. */
  board: [number[], number[]] | null;
  fields: Record<string, Field>;
  stateSize: number;
  // Addresses. The first two are of the kernels' arguments.
  step: number; paint: number; state: number; rival: number; canvas: number; allowed: number;
}

interface Plan {
  title: string;
  game: string;
  help: string;
  credit: string;
  /** Ticks a second, or the pace at which a turn-based game is watched. */
  rate: number;
  isTurnBased: boolean;
  /** Whether a win counts by its time. */
  isTimed: boolean;
  /** Whether a paused game and a rival's game are hidden. */
  isSecret: boolean;
  hasGhost: boolean;
  /** Of the field "gauge", which tells who leads. Without one, the return does. */
  unit: string | null;
  /** Keys of the info to show, in a game whose frames have no score display. */
  figures: string[];
  controls: { name: string; keys: string[]; isTapped: boolean }[];
  hints: [string, string[]][];
  /** The action for the numbers of the active controls, as in "0 2". -1 is the last again. */
  actions: Record<string, number>;
  /** Each seed, with the random stream that it starts in hexadecimal. The first is the agents'. */
  seeds: [number, string][];
  header: object;
  suffix: string;
  courses: Course[];
}

interface MemoryIndex {
  size: number;
  /** Where the arrays start and the stack ends. */
  base: number;
  /** The length of the gzip file that holds the pieces. The pictures' files follow it. */
  packed: number;
  /** An address and a length each. */
  pieces: [number, number][];
  /** An address, a number of pixels and a file's length each. */
  pictures: [number, number, number][];
}

/** A game of the visitor's. All but its last part were taken over. */
interface Attempt {
  id: string;
  seed: [number, string];
  parts: Part[];
  began: number;
  // For the page's own list. Python works out the results again.
  outcome: number;
  result: string;
  note: string;
}
