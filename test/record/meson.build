foreach name : ['bounds', 'ledger', 'maps']
  unit_tests += {'record-' + name: {'sources': files(name + '.c'), 'dependencies': [record]}}
endforeach
