foreach name : ['bounds', 'checkpoints', 'ledger', 'maps', 'pace', 'pages', 'renumber', 'rises', 'turns']
  unit_tests += {'record-' + name: {'sources': files(name + '.c'), 'dependencies': [record]}}
endforeach
unit_tests += {
  'record-trace': {'sources': files('trace.c'), 'dependencies': [record, fake_disk]},
}
