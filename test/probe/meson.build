probe_code = declare_dependency(
  include_directories: source_root,
  dependencies: [threads, cc.find_library('dl')],
  link_with: static_library(
    'probe-code',
    [probe_engine, probe_generated['tables.c']],
    include_directories: source_root,
    c_args: ['-O1', '-g1'],
  ),
)
unit_tests += {'probe-tables': {'sources': files('tables.c'), 'dependencies': [probe_code]}}
unit_tests += {
  'probe-heap': {
    'sources': files('heap.c', '../../src/probe/heap/blocks.c'),
    'dependencies': [probe_code, libm],
  },
}

# As in the probe, since it reads the stack between a sanitizer's fences.
probe_paths_code = static_library(
  'probe-paths',
  probe_climb,
  '../../src/probe/memory.c',
  include_directories: source_root,
  c_args: probe_c_args,
)
unit_tests += {
  'probe-paths': {
    'sources': files('paths.c'),
    'dependencies': [record, cc.find_library('dl'), declare_dependency(link_with: probe_paths_code)],
  },
}

# The probe is built with no MPI. These hold what it assumes against each MPI that is installed.
foreach name : ['ompi-c', 'mpich']
  mpi = dependency(name, method: 'pkg-config', required: false, include_type: 'system')
  if mpi.found()
    unit_tests += {'probe-abi-' + name: {'sources': files('abi.c'), 'dependencies': [probe_code, mpi]}}
    test(
      'probe-roles-' + name,
      python,
      args: ['-B', files('roles.py'), probe_table, name, cc.cmd_array()],
      env: {'PYTHONPATH': meson.project_source_root() / 'src/probe'},
    )
  else
    message('The probe is not tested against @0@, which is not installed'.format(name))
  endif
endforeach
