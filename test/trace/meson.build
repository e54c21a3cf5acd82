made_up_traces = declare_dependency(
  dependencies: [made_up_launches, trace],
  link_with: static_library('made-up-traces', 'made_up_trace.c', dependencies: [analysis, trace, cmocka]),
)
unit_tests += {
  'trace-clocks': {'sources': files('clocks.c', 'made_up_cluster.c'), 'dependencies': [made_up_traces]},
  'trace-gaps': {'sources': files('gaps.c'), 'dependencies': [made_up_traces]},
  'trace-pairing': {'sources': files('pairing.c'), 'dependencies': [made_up_traces]},
  'trace-loading': {'sources': files('loading.c'), 'dependencies': [made_up_traces]},
  'trace-exact-path': {'sources': files('../profile/exact_path.c'), 'dependencies': [made_up_traces]},
  'trace-exact-waits': {'sources': files('../profile/exact_waits.c'), 'dependencies': [made_up_traces]},
}
