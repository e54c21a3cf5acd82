prof-run(1)

# NAME

prof-run - record where a program's time goes

# SYNOPSIS

*mpirun* -n 64 *prof-run* [_OPTION_...] [--] _PROGRAM_ [_ARG_...]

*prof-run* --check [--io] [--heap] [-e _EVENT_,...]

*prof-run* --list-events [_WORD_]

# DESCRIPTION

Runs _PROGRAM_ as it is, samples all its threads and child processes from
outside, counts its MPI calls, times its OpenMP regions, and writes one small
file for each rank. Read the result with *prof-report*(1). It needs no root, no
rebuild and no frame pointers. Source lines need a program compiled with *-g*,
which does not slow it down.

Put *prof-run* after the launcher, directly before the program or the script
that starts it. It also works with no launcher.

The profile can be read while the job runs. A job that is killed loses at most
its last 2 seconds or 5% of its run, whichever is more.

Trouble with sampling or with the output folder never stops the program: it runs
on, and one warning for the whole job names the cause. Nothing is written to
standard output.

# OPTIONS

*-o*, *--output* _DIR_
	Where profiles go; the default is _prof.out_. Each launch gets a folder of
	its own in it, and none is ever overwritten. Your own binaries are copied
	there too, so that you can rebuild them before you read the report. On Arm,
	so are the system's libraries, for a login node of another architecture.

	_DIR_ may be on each node's own disk. Afterwards, copy the nodes' folders into
	one, as with *cp -a* _DIR_*/.* _ALL_.

*-F*, *--rate* _HZ_
	Samples for each second that a thread runs; the default is 293. Raise it for
	runs of a few seconds; the cost rises with it. A rate above 10000, or above
	half of _kernel.perf_event_max_sample_rate_, is lowered with a warning.

*-e*, *--event* _EVENT_[,_EVENT_...]
	Count these events too, and find the lines that cause them; repeatable, up
	to 64 events on 64 counters. An _EVENT_ is one of the groups *ipc*, *flops*,
	*cache*, *branch*, *vector* and *memory*, a name that *perf*(1) or libpfm4
	knows, a PAPI preset, or a raw code such as *r01c7*. Events count in user
	mode, unless they end in *:k* or *:uk*. Together they take up to twice as
	many samples as the timer, so the cost of profiling can triple.

	A misspelt name is refused before the program starts. An event that this
	machine cannot count gets a warning and reads "not measured". With more
	events than the CPU has counters, they take turns, and are scaled and marked.

*--list-events* [_WORD_]
	Show the events that can be counted on this machine, or those whose name
	holds _WORD_. Run it on a compute node.

*--trace*
	Also record every MPI call, message and collective, each OpenMP region, and
	every sample, with their times. This gives *prof-report* exact waits, the
	critical path and timelines. A call takes about 8 bytes, and the summary of
	an ordinary profile estimates the total. Memory does not grow with the run.

	A killed job's trace lacks about its last second. A file system that is
	nearly full or hangs, a quota, or more than 1024 live threads that have
	called MPI stop the trace with a warning, but never the program or its
	profile.

*--trace-limit* _SIZE_
	End each rank's trace when its own file has reached _SIZE_, such as _500M_ or
	_2G_, and warn once. The profile goes on. The least is _16K_. Implies
	*--trace*.

*--trace-filter* _TERM_[,_TERM_...]
	Trace only some events or ranks; the profile still has all. A _TERM_ is an
	MPI function, such as _MPI_Send_ or _'MPI_Wait\*'_; one of the groups *mpi*,
	*p2p*, *collective*, *one-sided*, *file*, *communicator*, *polls* and
	*openmp*; or ranks, such as _5_, _0-7_ or, for every 64th, _0-1023:64_. With
	a leading *-* it is taken away. A term that means nothing is refused before
	the program starts. Exact waits and the critical path need all MPI calls and
	all ranks. Implies *--trace*.

*--io*
	Count file I/O by file and by calling line: POSIX calls, stdio, Fortran's and
	C++'s I/O, and MPI-IO. Every call that reaches the kernel is counted, once.
	The program must be linked dynamically.

*--heap*
	Record what each line allocates, holds at the peak and never frees: the
	*malloc*(3) family, C++'s new, Fortran's allocate and anonymous mappings.
	Blocks of 1 MiB or more are all counted, and smaller ones are sampled by
	size. The program and its allocator must be linked dynamically.

*--delay* _SECONDS_
	Record nothing for that long after each rank's start, to skip a set-up phase.

*--duration* _SECONDS_
	Record for that long from when recording began. The program runs on.

*--start-paused*
	Record nothing until the program calls *rankprof_resume*. See *REGIONS*.

*--no-mpi*
	Count no MPI calls or bytes. MPI time then comes from the call stacks. Without
	it, calls are counted for Open MPI and for MPICH and its relatives, if they
	are linked dynamically.

*--no-openmp*
	Time no OpenMP regions, barriers or locks. OpenMP time then comes from the
	call stacks. Without it, they are timed on GCC's libgomp and LLVM's libomp.
	With *--no-mpi* as well, and neither *--io* nor *--heap*, no library is
	loaded into the program.

*--label* _TEXT_
	A name for this launch, of up to 200 bytes, which *prof-report* takes in
	place of a folder.

*--check*
	Try each thing that recording needs, and say how to fix what fails. Compute
	nodes can differ from login nodes, so run it under the launcher too. The
	exit status is 1 if no useful profile could be recorded.

*-h*, *--help*
	Show the options.

*--version*
	Show the version.

# REGIONS

A program can name its phases, and pause the recording, with _rankprof.h_ or the
Fortran module in _rankprof.f90_. It links no library, and runs without
*prof-run* as before. *pkg-config --cflags rankprof* finds both files.

```
rankprof_begin("solve");
solve();
rankprof_end("solve");

rankprof_pause();
write_restart_files();
rankprof_resume();
```

*prof-report --regions* lists them, and *--region* _NAME_ limits a view to one.

# EXIT STATUS

It ends as the program did, by the same status or signal. Its own failures are:

*125*
	Bad usage.

*126*
	The program cannot be executed.

*127*
	The program was not found.

# ENVIRONMENT

Unless both *--no-mpi* and *--no-openmp* are given, the program gets a library
added to *LD_PRELOAD*, and an entry in *ASAN_OPTIONS* that lets a sanitizer
build start behind it. *--io* and *--heap* each add a library. These find their
memory through *RANKPROF_PROBE*, *RANKPROF_OPENMP*, *RANKPROF_REGIONS*,
*RANKPROF_TRACE*, *RANKPROF_IO*, *RANKPROF_HEAP* and *RANKPROF_PATHS*. A wrapper
script must keep those that are set, and *LD_PRELOAD*.

The rank and the launch come from
the first of these that is set:

[[ *Launcher*
:< *Rank*
:< *Launch*
|  Open MPI
:  OMPI_COMM_WORLD_RANK
:  its job id and key
|  MPICH, Intel MPI
:  PMI_RANK or PMI_ID, with MPI_LOCALRANKID
:  the proxy's control port
|  MVAPICH
:  MV2_COMM_WORLD_RANK, MVP_COMM_WORLD_RANK
:  MPIRUN_ID
|  Flux
:  FLUX_TASK_RANK
:  FLUX_JOB_ID
|  Cray PALS
:  PALS_RANKID
:  PALS_APID
|  Slurm's srun
:  SLURM_PROCID, with SLURM_STEP_ID
:  job and step id
|  Fujitsu, other PMIx
:  PMIX_RANK
:  PMIX_NAMESPACE
|  other PMI
:  PMI_RANK
:  PMI_JOBID

If a launcher names no launch, each host's ranks get a folder of their own.

*OMP_NUM_THREADS* helps to share out locked memory. Variables that start with
*OMP\_*, *GOMP\_* or *KMP\_*, and *OPENBLAS_NUM_THREADS* and *MKL_NUM_THREADS*,
are stored in the profile. No others are.

# REQUIREMENTS

Linux 4.18 or later on x86-64 or aarch64, with _kernel.perf_event_paranoid_ at 2
or less. At 2, time in the kernel is measured but has no call path. At 3 or more on
Debian, and at 4 on Ubuntu, the profile has times but no functions.

# EXAMPLES

```
mpirun -n 64 prof-run ./app input.dat
prof-report --lines

mpirun -n 64 prof-run -e ipc,flops ./app
prof-report --functions --sort flops

mpirun -n 64 prof-run --trace --trace-limit 200M ./app
prof-report --critical-path

mpirun -n 64 prof-run --io --heap --delay 60 ./app
prof-report --io-sites

srun prof-run -o $SCRATCH/prof --label tuned ./run.sh
```

# SEE ALSO

*prof-report*(1)
