/* The data that prof-report embeds in the page, and what the model makes of it. */

/**
 * What the user has chosen.
 * @typedef {object} Selection
 * @property {Range | null} range on the edges of bins, as snapRange gives; null for all the time
 * @property {number[] | null} lanes the chosen places, as indexes of lanes; null for all
 * @property {number | null} node a call path with all that it calls; null or 0 for all
 * @property {string} metric the id of a Metric
 */

/** @typedef {{from: number, to: number}} Range seconds from the start of the launch */

/** @typedef {'compute' | 'mpi' | 'openmp' | 'kernel' | 'blocked' | 'runqueue' | 'io'} Part */
/** @typedef {Record<Part, number | null>} Parts seconds; null where a part cannot be told */

/**
 * @typedef {object} Metric
 * @property {string} id "time", a Part, or "event:" and an event's name
 * @property {string} label
 * @property {'time' | 'part' | 'event'} kind events are counts, and the others seconds
 * @property {number} bucket in Cells; -1 for time
 */

/**
 * A view's JSON rows, with `label` where a row is a function's. A list of ranks is a text, such as
 * "0-3,8", with its length in KEY_count. A very long text has lost its middle.
 * @typedef {object} Table
 * @property {Row[]} rows
 * @property {number} rows_cut how many more the view has
 * @property {string | null} headline
 * @property {string | null} caption
 * @property {string | null} note
 * @property {string | null} if_empty why there are no rows
 * @property {Table[]} sections
 */

/** @typedef {Record<string, any>} Row */

/**
 * @typedef {'summary' | 'parts' | 'efficiency' | 'functions' | 'lines' | 'loops' | 'mpi'
 *     | 'mpi_sites' | 'mpi_sizes' | 'waits' | 'openmp' | 'counters' | 'io' | 'io_families'
 *     | 'io_sites' | 'heap' | 'heap_ranks' | 'regions'} TableName
 */

/**
 * @typedef {object} Func
 * @property {string} name
 * @property {string} label the name, told from its namesakes; createModel fills it in if the same
 * @property {string | null} module null for a stand-in, such as [kernel]
 * @property {number} file of its definition: an index of `files`, or -1
 * @property {number} line or 0
 * @property {boolean} user it has lines of the user's code
 */

/**
 * @typedef {object} SourceFile
 * @property {string} path
 * @property {'ok' | 'newer' | 'changed' | 'missing' | 'left_out'} state "newer" has text that may
 *     not be what ran; the last three have no text
 * @property {string | null} warning the state in words, by createModel
 * @property {{first: number, lines: string[]}[]} stretches ascending
 */

/**
 * The least and the most that one rank of a group has.
 * @typedef {{min: number, min_rank: number, max: number, max_rank: number}} Extremes
 */

/**
 * One rank, or in a large job some neighbouring ranks.
 * @typedef {object} Group
 * @property {number} first rank
 * @property {number} last
 * @property {number} ranks how many were read
 * @property {string} host of the first
 * @property {string} last_host
 * @property {number} hosts how many
 * @property {number} wall_s the highest
 * @property {number | null} max_rss_bytes the highest
 * @property {Record<string, Extremes | null>} extremes by "time" and by Part
 * @property {number[]} uneven path, min, min_rank, max, max_rank, and so on for the next path
 * @property {Cells} cells events that belong to no thread
 */

/**
 * Values by path, in runs: a bucket, how many paths, then a path and a value for each. Buckets and
 * paths are steps from the one before. Buckets count through the parts, then through `events`.
 * @typedef {object} Cells
 * @property {number[]} units of the values, by run
 * @property {number[]} runs
 * @property {boolean} thinned small values stand for their neighbours too
 */

/**
 * One thread of a group's ranks, or some neighbouring threads.
 * @typedef {object} Lane
 * @property {number} group
 * @property {number} first thread
 * @property {number} last
 * @property {number} threads how many, in all the group's ranks
 * @property {number} thread_s
 * @property {Parts} parts as --threads has them
 * @property {(number | null)[]} events totals
 * @property {boolean} sampled all its ranks were
 * @property {number} samples
 * @property {Cells} cells
 * @property {Track} track
 */

/**
 * A lane over time.
 * @typedef {object} Track
 * @property {number} unit seconds, of `ledger`, `left_out` and `runs`
 * @property {number[]} ledger for each bin: user, kernel, blocked, waiting for a CPU, not sampled
 * @property {number[]} left_out by bin, the threads' time in pauses or outside the page's region
 * @property {number[]} samples by bin
 * @property {number[]} runs as in Cells, with (bin * 3 + state) * 7 + part for the bucket
 * @property {boolean} thinned
 */

/**
 * Call paths with their lines. Path 0 is the root, and a caller comes before what it calls.
 * @typedef {object} Paths
 * @property {number[]} up how far before it the caller is
 * @property {number[]} place
 * @property {{func: number[], file: number[], line: number[], user: number[]}} places
 * @property {number[]} pathless by state, the path of time that has no sample
 * @property {number} folded the function that stands for paths too small to keep, or -1
 * @property {number} folded_paths
 * @property {number} folded_s
 */

/**
 * @typedef {object} Matrix
 * @property {{first: number, last: number, host: string | null, last_host: string | null}[]} axis
 * @property {number[][]} cells from, to (or -1), messages, bytes, puts, put_bytes, gets, get_bytes;
 *     without the zeroes at the end
 * @property {Row[]} totals as --mpi-matrix has them
 * @property {string | null} if_empty
 */

/**
 * By bin, of the ranks' highest bytes in it; null where none was seen.
 * @typedef {Record<'ranks' | 'sum' | 'min' | 'mean' | 'max' | 'max_rank',
 *     (number | null)[]>} Course
 */

/**
 * @typedef {object} RooflinePoint
 * @property {string} function its label
 * @property {string | null} module
 * @property {number} self_s
 * @property {number} share
 * @property {number} gflops of one core
 * @property {number} gflops_error
 * @property {number} intensity FLOP/byte
 * @property {number} intensity_error
 */

/**
 * @typedef {object} PageData
 * @property {number} schema
 * @property {Row} run as in JSON, with long lists cut, and `host_count`
 * @property {Row} quality as in JSON, with the warnings of all views
 * @property {string | null} filter the options that narrowed the page, such as "--rank 0-3"; its
 *     region is in `run`
 * @property {Record<TableName, Table>} tables of the whole page, whatever is selected
 * @property {(string | null)[]} events names; null keeps the place of a derived metric
 * @property {Func[]} functions
 * @property {SourceFile[]} files
 * @property {Paths} paths
 * @property {Cells} cells of all lanes together, never thinned
 * @property {Group[]} groups
 * @property {Lane[]} lanes by group, then by thread
 * @property {number[]} edges of the timeline's bins, in seconds; one more than there are bins
 * @property {{resident: Course, heap: Course}} memory
 * @property {Matrix} matrix
 */

/**
 * The tree of functions, as --tree has it. Node 0 is the root, and parents come first.
 * @typedef {object} Tree
 * @property {number[]} parent -1 for the root
 * @property {number[]} func an index of `functions`
 * @property {number[]} depth -1 for the root
 * @property {number[][]} children
 * @property {boolean[]} outermost no caller is the same function
 */

/**
 * The job, a host, a rank or a thread, or in a large job several of them.
 * @typedef {object} Place
 * @property {number} id its index in `places`
 * @property {'job' | 'host' | 'rank' | 'thread'} kind
 * @property {string} label such as "rank 3", "ranks 0-255" or "threads 1-63"
 * @property {number} parent -1 for the job
 * @property {number[]} children
 * @property {number[]} lanes
 * @property {number} ranks how many it has a part of
 * @property {number} threads
 * @property {number} group of a rank or a thread; otherwise -1
 */

/**
 * @typedef {object} Model
 * @property {PageData} data
 * @property {Metric[]} metrics time, its parts that were measured, then the events
 * @property {string | null} ioGap why I/O has no colour of its own, or too little; in a sentence
 * @property {string | null} leftOut what the time is that threads lived and the page leaves out
 * @property {Tree} tree
 * @property {Place[]} places the job first, and each before its children
 * @property {string[]} laneLabels such as "rank 3, thread 1"
 * @property {string[]} notes what was grouped, thinned or folded, in sentences
 * @property {PathIndex} paths the model's own
 */

/**
 * @typedef {object} PathIndex
 * @property {Int32Array} parent
 * @property {Int32Array} node in the tree
 * @property {Int32Array} charged the innermost step in the user's code, or 0
 */

/**
 * What a selection holds, and what that rests on.
 * @typedef {object} Basis
 * @property {number | null} value of the metric, by the stacks; null for the reason given
 * @property {string | null} reason
 * @property {number} thread_s of the range and the places, on all paths
 * @property {number} ranks
 * @property {number} samples of the timer, in the range and the places
 * @property {boolean} thinned the page keeps only a fair draw of the small paths there
 */

export {};
