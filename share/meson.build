# Relative, so that an installation can be moved. An absolute folder replaces what is before it.
data_from_module = '../..'
bin_from_module = data_from_module
foreach _ : get_option('datadir').split('/')
  bin_from_module = bin_from_module / '..'
endforeach
if get_option('datadir').startswith('/')
  bin_from_module = get_option('prefix')
endif

configure_file(
  input: 'modulefile.in',
  output: meson.project_version(),
  configuration: {
    'VERSION': meson.project_version(),
    'BINDIR': bin_from_module / get_option('bindir'),
    'MANDIR': bin_from_module / get_option('mandir'),
    'DATADIR': data_from_module,
  },
  install_dir: get_option('datadir') / 'modulefiles/rankprof',
)

# bash-completion looks for a file with the command's name.
foreach command : ['prof-run', 'prof-report']
  install_data(
    'completion.bash',
    rename: command,
    install_dir: get_option('datadir') / 'bash-completion/completions',
  )
endforeach
