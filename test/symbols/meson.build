foreach name : ['look_up', 'names', 'tables']
  unit_tests += {'symbols-' + name: {'sources': files(name + '.c'), 'dependencies': [symbols]}}
endforeach
