PROF-REPORT(1)

# NAME

prof-report - show where a program that ran under prof-run spent its time

# SYNOPSIS

*prof-report* [_VIEW_] [_OPTION_...] [_PROFILE_]

*prof-report --diff* [*--lines*|*--scaling* _KIND_] [_OPTION_...] [_PROFILE_ [_NEW_]]

*prof-report --export* _FORMAT_ [*-o* _PATH_] [_OPTION_...] [_PROFILE_]

*prof-report --pack* _FILE_ [*--no-code*] [*--no-trace*] [*--source-dir* _DIR_]... [_PROFILE_]

# DESCRIPTION

*prof-report* reads what *prof-run*(1) recorded, even while the job runs. With
no _VIEW_ it prints one screen. That opens with a verdict: the costliest waits
with the code that caused them, faults of placement such as threads that share a
core, or that the run is balanced. Then come where the time went, the top
functions and lines, and how far the data can be trusted.

_PROFILE_ is one of:

- the folder given to *prof-run -o*, for its newest launch by start time. The
  default is _prof.out_;
- one launch's folder;
- a label or a launch's name in _prof.out_, or _FOLDER_/_LABEL_, for the newest
  launch with that label;
- a file that *--pack* wrote.

Tables lead with a row's share of all selected thread time and with seconds per
rank. On a terminal they drop minor columns and shorten names to fit. CSV and
JSON hold every column, whole names, and seconds summed over ranks and threads.

# VIEWS

*--waits*
	Where ranks and threads waited, the costliest first, each with the ranks or
	threads, function and line that caused it. A chain of waits is followed to
	its root. Where the evidence is too thin, it says so and blames nothing.
	With a trace, every wait is measured, and *--time* applies.

*--critical-path*
	The functions and MPI calls that determine the run time, each with its
	seconds on that path, its mean, and the difference. It needs a trace from
	*prof-run --trace*.

*--efficiency*
	The POP hybrid efficiencies, as a tree in which children multiply to their
	parent, and the run time on an ideal network: replayed from a trace, or else
	estimated. MPI_Init and MPI_Finalize are left out.

*--functions*
	Time in each function itself, its least and most on a rank, and the total
	with what it calls. Inlined functions appear as themselves.

*--lines*
	Time on each line of your source, with the library code that it calls.
	Needs a program compiled with *-g*, and shows functions otherwise.

*--loops*
	Time in each loop, with its range of lines and its vector width. Loops are
	found in the machine code, so this needs *objdump*(1) but not *-g*.

*--annotate* _FUNCTION_
	A function's source with the time and events of each line, inlined code
	included, and its hot loops. If it was compiled with
	*-fsave-optimization-record*, the compiler's remarks appear at their lines.
	_FUNCTION_ is named as for *--callers*. See *--asm*.

*--tree*
	Call paths from the top down.

*--callers* _FUNCTION_
	The paths that lead to a function, from the bottom up. Scopes and template
	arguments may be left out. _FUNCTION_ may also be a linker symbol, or
	_FILE_:_LINE_.

*--ranks*, *--threads*, *--nodes*
	The time of each rank, thread or host, split into compute, MPI, OpenMP,
	kernel, blocked, waiting for a CPU and, after *prof-run --io*, I/O.

*--mpi*
	Each MPI function's time, calls and bytes, as counted during the run. Where
	calls were not counted, the time is sampled and a warning says why.

*--mpi-sites*
	The same for each place that calls MPI. See *--depth*.

*--mpi-sizes*
	How many messages, collectives, one-sided calls and file accesses there were
	of each size, in powers of two.

*--mpi-matrix*
	Messages and bytes from one world rank to another, the heaviest pairs first,
	and their totals within and between nodes. Collectives are not in it.

*--openmp*
	Parallel regions by source line: calls, time, waiting, imbalance and team
	size.

*--regions*
	The regions that the program named with _rankprof.h_: calls, time, and the
	region around each.

*--io*
	Each file's time, bytes and calls, with opens, stats and syncs apart, after
	*prof-run --io*. A call is a system call, or one of MPI-IO. What the MPI
	library does for itself is only in the totals.

*--io-sites*
	The same by line of your code and operation, with the least, mean and
	greatest size of a call and the standard deviation.

*--heap*
	What each line of your code held at its rank's peak, never freed, and
	allocated in all, after *prof-run --heap*. See *--depth*.

*--heap-ranks*
	The peak of each rank's heap and of its host's, beside the resident size.

*--counters*
	The total of each event of *prof-run -e* and the metrics that follow from
	them, such as IPC and GFLOP/s, with their least, mean and most on a rank.
	*--functions*, *--lines*, *--ranks*, *--threads* and *--nodes* have a column
	for each of these too. *~* marks a count that was scaled up because events
	took turns on the counters, *?* one from few samples, and *\** one that lacks
	some ranks or threads. A dash was not measured, or is a ratio with too few
	samples.

*--memory*
	Resident memory over the run, in up to 20 steps, and after *prof-run --heap*
	the heap. *--time* zooms in.

*--stuck*
	For a running, hung or killed job: where each group of ranks was last seen,
	for how long, whom it waits for, and whether the waits form a deadlock. In
	JSON, _deadlock_ is null where the evidence cannot tell. *--rank* picks rows,
	and the analysis still covers all ranks.

*--list*
	The launches in _PROFILE_, oldest first.

*--html* _FILE_
	Write one page that opens offline: the verdict, a timeline, a flame graph,
	tables, source, the spread over ranks and threads, MPI, waits, I/O, the heap
	and regions. It holds source text. *--rank*, *--thread*, *--time* and
	*--region* apply.

*--export* _FORMAT_
	Write the profile for another tool. See *EXPORTING*.

*--pack* _FILE_
	Write the whole launch into one file, with its symbols, the instructions of
	its hot functions, and their source lines. Every view reads that file on a
	machine without the binaries or the sources. _FILE_ appears only when it is
	whole, and replaces nothing but a packed or an empty file. *--source-dir*
	applies. Options that select or format are refused.

	Under *mpirun* or *srun* the ranks share the work, through the folder
	_FILE.parts_.

# EXPORTING

*--export* writes to the path of *-o*, or else to the launch's name with a
suffix, in the current folder. The result appears only when it is whole, and
replaces nothing but an earlier export in that format or something empty.
*--rank*, *--thread*, *--time*, *--region*, *--unfold-mpi* and *--no-trace*
apply. _FORMAT_ is one of:

*cube*
	For Cube: time, MPI's calls, bytes and waits, and events, by call path and by
	host, rank and thread. The name must end in _.cubex_.

*tau*
	A folder for ParaProf and TAU's pprof. Only MPI calls and OpenMP regions are
	counted; any other row has 1 for its calls.

*callgrind*
	For KCachegrind and callgrind_annotate: time and events by line and by call,
	summed over ranks. Call counts are as in *tau*.

*pprof*
	For go tool pprof: time and events, with labels for rank, thread and host.

*speedscope*
	A profile for each thread, in order of time.

*otf2*, *perfetto*
	Timelines, for Vampir and for ui.perfetto.dev. They hold every call and
	message of a launch that ran with *prof-run --trace*, and otherwise samples.

*folded*
	One line for each call path, for flame graph tools: the functions from the
	root down with semicolons between them, then microseconds. This one is
	printed like a table, to standard output or *-o*.

# COMPARING

*--diff*
	What changed between the last two launches in _PROFILE_, or between
	_PROFILE_ and _NEW_. Rows are functions, or with *--lines* lines, and are
	matched across a rebuild. A change is _significant_ only if sampling and the
	machine's own drift do not explain it. A warning says when the command, the
	layout or the machine's load differed.

*--fail-above* _PERCENT_
	With *--diff*, exit with 3 if the run, or a function with 5% of its work, is
	slower by more than _PERCENT_ and beyond noise. It also exits with 3 if the
	launches cannot be judged, as when one is partial.

*--scaling* *strong*|*weak*
	With *--diff* and launches of different sizes, the call paths that fail to
	scale. *strong* is for the same problem in both, and *weak* for the same
	work on each rank.

# OPTIONS

Long options must be spelled out.

*--rank* _LIST_
	Only these ranks, as in *0,4-7*.

*--thread* _LIST_
	Only these threads of each rank. Thread 0 is the main one, and *--threads*
	shows the numbers of the others.

*--time* _FROM_:_TO_
	Only these seconds, counted from the start of the first rank. Either may be
	left out. Events and MPI's counts have no timeline, so they then read as not
	measured.

*--region* _NAME_
	Only the time in that named region, and in those within it. OpenMP's workers
	follow the thread that opened their parallel region. *--memory*, *--stuck*
	and *--critical-path* refuse it.

*--user-code* _PREFIX_
	Your code is that whose source path starts with _PREFIX_. By default it is
	all code with line information that does not belong to the system, the
	compiler or MPI. May be repeated.

*--source-dir* _DIR_
	Look for source files here first. _/a/b/c.f90_ is tried as _DIR/a/b/c.f90_,
	_DIR/b/c.f90_ and _DIR/c.f90_. May be repeated.

*--per-rank*
	A table for each rank, with shares of that rank's time. Rows in CSV and
	JSON gain *rank*, and folded stacks gain a root for the rank.

*--by-node*
	With *--mpi*, *--mpi-sites* or *--mpi-sizes*, rows for each host. With
	*--mpi-matrix*, pairs of hosts.

*--depth* _N_
	With *--mpi-sites*, split each site by _N_ levels of its callers. Use it when
	the program calls MPI through wrappers of its own. Samples share out the
	time, so a row that was split has an error, and no row of its site has calls
	or bytes.

	With *--heap*, split each line by _N_ levels of its callers.

*--asm*
	With *--annotate*, put the instructions under their source lines. It works
	without line information too.

*--no-code*
	With *--pack*, leave out the instructions. *--loops* and *--asm* then have
	nothing to show from that file.

*--no-trace*
	Report as if *prof-run --trace* had not been given. With *--pack*: leave out
	the traces, which can be large.

*--unfold-mpi*
	Show the functions inside the MPI library. By default they count as the call
	that the program made, under its C name. *--callers* does this by itself for
	a function that ran only inside MPI.

*--top* _N_
	Only the first _N_ rows, or in a tree the _N_ largest; 0 for all. Without
	it, CSV and JSON hold every row, tables of functions, lines and MPI calls
	about a screenful, and trees the branches of at least 2% of the largest.
	In the summary it applies to the findings and to each list.

*--sort* _COLUMN_
	Order by a JSON key, with or without its unit, by a heading, or by an event
	or a metric, as in *--sort cycles* or *--sort ipc*. Amounts fall, and names
	and ids rise. In a tree it orders siblings. A narrow table always shows the
	event, metric or heading that it is sorted by.

*--format* *table*|*csv*|*json*
	The default is *table*. Warnings come under a table, in JSON's
	*quality.warnings*, and on standard error with CSV and folded stacks.

*-o*, *--output* _FILE_
	Write to _FILE_ and not to standard output. With *--export* it names the file
	or folder to write.

*--no-cache*
	Do not use or keep a remembered answer. Answers for launches of 512 ranks or
	more are remembered under _$XDG_CACHE_HOME/rankprof_, or else
	_~/.cache/rankprof_.

*-h*, *--help*
	Print a summary of the options.

*-V*, *--version*
	Print the version.

# ENVIRONMENT

*NO_COLOR*
	If it is set and not empty, or if *TERM* is *dumb*, there is no colour.

*COLUMNS*
	The width to fit when the output is no terminal.

*RANKPROF_OBJDUMP*
	The disassembler to run, in place of the *objdump* on *PATH*.

*RANKPROF_PACK_TIMEOUT*
	How many seconds the ranks of a shared *--pack* wait for a sign of life from
	each other. The default is 60.

*RANKPROF_DEBUG_DIRS*
	Folders, separated by colons, to search for separate debug files as
	_/usr/lib/debug_ is.

The locale decides only whether bars are drawn with block characters. Output is
always UTF-8, and numbers always have a decimal point.

# EXIT STATUS

0 with a report, even a partial one; 1 with none; 2 for bad usage; 3 if
*--fail-above* is not met.

# EXAMPLES

Why ranks and threads wait:

```
prof-report --waits
```

The hot lines of rank 0, after its first minute:

```
prof-report --lines --rank 0 --time 60:
```

The functions with the most cache misses, after *prof-run -e cache-misses*:

```
prof-report --functions --sort cache-misses
```

Who calls memcpy, in the launch labelled "before":

```
prof-report --callers memcpy before
```

Read the hot loop of *relax*, and after an edit and a second run, see whether it
helped:

```
prof-report --annotate relax --asm
prof-report --diff
```

Which callers of a communication wrapper wait longest:

```
prof-report --mpi-sites --depth 2
```

The lines that held the memory of a job that was killed, after *prof-run --heap*:

```
prof-report --heap --depth 1
```

Every rank's functions, for a spreadsheet:

```
prof-report --functions --per-rank --format csv -o functions.csv
```

Pack a launch on the cluster, and read it somewhere else:

```
prof-report --pack run.pack
prof-report --lines run.pack
```

# SEE ALSO

*prof-run*(1). _docs/reports.md_ in the source explains the numbers and lists
the keys. Beside it are pages on the summary (_verdict.md_), _loops.md_,
_annotate.md_, _diff.md_, _html.md_, _io.md_, _heap.md_, _regions.md_ and
_pack.md_.
