foreach name : ['bounds', 'checkpoints', 'ledger', 'maps', 'pace', 'pages']
  unit_tests += {'record-' + name: {'sources': files(name + '.c'), 'dependencies': [record]}}
endforeach
