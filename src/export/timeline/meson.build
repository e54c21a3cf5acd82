# A cluster's module often has otf2-config and no file for pkg-config. The module comes first.
otf2 = dependency('', required: false)
otf2_config = find_program('otf2-config', required: false)
if otf2_config.found() and not get_option('otf2').disabled() and not meson.is_cross_build()
  otf2_flags = run_command(otf2_config, '--cppflags', check: false)
  otf2_paths = run_command(otf2_config, '--ldflags', check: false)
  otf2_libraries = run_command(otf2_config, '--libs', check: false)
  otf2_module = declare_dependency(
    compile_args: otf2_flags.stdout().split(),
    link_args: otf2_paths.stdout().split() + otf2_libraries.stdout().split(),
  )
  # Only 2.0 and later have this.
  if cc.has_function('OTF2_EvtWriter_CallingContextEnter', dependencies: otf2_module)
    otf2 = otf2_module
  endif
endif
if not otf2.found()
  otf2 = dependency('otf2', version: '>= 2.0', required: get_option('otf2'))
endif

export_sources += files(
  'perfetto.c',
  'perfetto_samples.c',
  'perfetto_stream.c',
  'stage.c',
  'traffic.c',
  'walk.c',
)
if otf2.found()
  export_needs += otf2.as_system()
  export_sources += files(
    'otf2.c',
    'otf2_chunks.c',
    'otf2_contexts.c',
    'otf2_definitions.c',
    'otf2_events.c',
    'otf2_mpi.c',
    'otf2_roles.c',
    'otf2_system.c',
    'otf2_teams.c',
  )
else
  export_sources += files('otf2_absent.c')
endif
