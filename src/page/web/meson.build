# Defines page_before_data and page_after_data: the page on either side of its JSON.
page_template = custom_target(
  'page-template',
  input: ['bundle.py', 'page.html', 'main.js'],
  output: 'page_template.c',
  depfile: 'page_template.d',
  command: [python, '@INPUT@', '@OUTPUT@', '@DEPFILE@'],
)
