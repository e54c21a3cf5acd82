foreach name : ['bounds', 'checkpoints', 'ledger', 'maps', 'pace', 'pages', 'renumber', 'turns']
  unit_tests += {'record-' + name: {'sources': files(name + '.c'), 'dependencies': [record]}}
endforeach
