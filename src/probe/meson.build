python = find_program('python3')
probe_generator = files('generate.py')
probe_table = files('functions.txt')

# At set-up, so that tools which read the sources need no build.
probe_generated = {}
foreach name : ['hot.h', 'tables.c', 'wrappers.c']
  probe_generated += {
    name: configure_file(output: name, command: [python, probe_generator, probe_table, '@OUTPUT@']),
  }
endforeach

probe_engine = files(
  'abi.c',
  'collectives.c',
  'communicators.c',
  'completion.c',
  'creation.c',
  'engine.c',
  'lifetime.c',
  'loader.c',
  'meetings.c',
  'memory.c',
  'messages.c',
  'process.c',
  'ranks.c',
  'regions/state.c',
  'requests.c',
  'tally.c',
  'thread.c',
  'trace_ring.c',
  'tracer.c',
  'tracer_operations.c',
  'transfers.c',
)

# The probe is loaded into programs that may run on an older C library, in a container. So it is not
# linked to ours, which would tie it to symbol versions, and it needs no run-time support.
# libdl has dlsym before glibc 2.34, and is empty since.
probe_plain = ['-fno-sanitize=all', '-fno-lto']
probe_c_args = probe_plain + ['-fno-stack-protector', '-U_FORTIFY_SOURCE', '-fno-plt']
# In a debug build too, since its dlopen and some wrappers must end in a jump.
probe_c_args += ['-O2', '-foptimize-sibling-calls']
# Tracking the variables of its hot wrappers would double the time that they take to compile.
probe_c_args += ['-g1']
# Packing fields into vectors costs more than it saves here. And a part that gcc has split off a
# function stays out of the hot wrappers, whose constants it then hides.
probe_c_args += cc.get_supported_arguments(
  '-fno-tree-slp-vectorize',
  '-fno-partial-inlining',
  '-fno-ipa-sra',
  '-fno-ipa-cp',
)
if host_machine.cpu_family() == 'x86_64'
  # Skylake and its kin decode a jump across such a boundary anew each time.
  probe_c_args += cc.first_supported_argument(
    '-mbranches-within-32B-boundaries',
    '-Wa,-mbranches-within-32B-boundaries',
  )
elif host_machine.cpu_family() == 'aarch64'
  probe_c_args += cc.get_supported_arguments('-mno-outline-atomics')
endif

# They gain nothing from more, and there are many.
probe_wrappers = static_library(
  'probe-wrappers',
  probe_generated['wrappers.c'],
  include_directories: source_root,
  c_args: probe_c_args + ['-O1'],
  pic: true,
)

probe_openmp = files(
  'openmp_events.c',
  'openmp_gomp.c',
  'openmp_locks.c',
  'openmp_member.c',
  'openmp_ompt.c',
  'openmp_paths.c',
  'openmp_tasks.c',
  'openmp_trace.c',
)

probe_link_args = probe_plain + ['-nostdlib', '-Wl,--no-as-needed,-l:libdl.so.2']
probe_io_link_args = []
probe_heap_link_args = []
subdir('heap')
subdir('io')
subdir('paths')
subdir('regions')

probe = shared_module(
  'rankprof-probe',
  ['entry.c', 'module.c', 'redirect.c', probe_engine, probe_openmp, probe_generated['tables.c']],
  [probe_paths, probe_regions],
  include_directories: source_root,
  c_args: probe_c_args,
  gnu_symbol_visibility: 'hidden',
  link_whole: probe_wrappers,
  link_args: probe_link_args,
  install: true,
  install_dir: get_option('libdir') / 'rankprof',
)

# Each is loaded only when asked for, since it stands in for functions that every program calls.
foreach name, parts : {
  'heap': [probe_heap, probe_heap_link_args],
  'io': [probe_io, probe_io_link_args],
}
  shared_module(
    'rankprof-' + name,
    [parts[0], probe_guest],
    include_directories: source_root,
    c_args: probe_c_args,
    gnu_symbol_visibility: 'hidden',
    link_args: probe_link_args + parts[1],
    install: true,
    install_dir: get_option('libdir') / 'rankprof',
  )
endforeach
