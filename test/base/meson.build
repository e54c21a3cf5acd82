foreach name : ['bytes', 'containers', 'errors']
  unit_tests += {'base-' + name: {'sources': files(name + '.c'), 'dependencies': [base]}}
endforeach
