# Relative, so that an installation can be moved.
probe_from_bindir = ''
foreach _ : get_option('bindir').split('/')
  probe_from_bindir = probe_from_bindir / '..'
endforeach
probe_from_bindir = probe_from_bindir / get_option('libdir') / 'rankprof'

record_sources = files(
  'account.c',
  'address_space.c',
  'archive.c',
  'budget.c',
  'call_tree.c',
  'check.c',
  'checkpoints.c',
  'counting.c',
  'drain.c',
  'follow.c',
  'gauge.c',
  'host.c',
  'identity.c',
  'lanes.c',
  'live_memory.c',
  'module.c',
  'mpi_meetings.c',
  'mpi_position.c',
  'mpi_sites.c',
  'mpi_stretches.c',
  'mpi_totals.c',
  'notice.c',
  'openmp_code.c',
  'openmp_lanes.c',
  'openmp_tags.c',
  'openmp_totals.c',
  'openmp_trace.c',
  'pace.c',
  'perf_event.c',
  'perf_record.c',
  'preload.c',
  'procfs.c',
  'program.c',
  'recorder.c',
  'recording.c',
  'renumber.c',
  'ring.c',
  'sampler.c',
  'session.c',
  'stack_reader.c',
  'store.c',
  'supervisor.c',
  'thread.c',
  'tick_clock.c',
  'timeline.c',
  'trace_control.c',
  'trace_file.c',
  'trace_filter.c',
  'trace_request.c',
  'trace_rings.c',
  'tracing.c',
  'turns.c',
  'watch.c',
)
subdir('heap')
subdir('io')
subdir('paths')
subdir('regions')

# librt has the timers before glibc 2.34.
record = declare_dependency(
  dependencies: [events, format, unwind, threads, cc.find_library('rt')],
  link_with: static_library(
    'record',
    [record_sources, probe_generated['tables.c']], # the last for the names of MPI's functions
    c_args: '-DRANKPROF_PROBE_FOLDER="@0@"'.format(probe_from_bindir),
    dependencies: [events, format, unwind, threads],
  ),
)
