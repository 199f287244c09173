bison = find_program('bison', version: '>= 3.7')
re2c = find_program('re2c')

hyb_parser = custom_target(
  'hyb_parser',
  input: 'parser.y',
  output: ['hyb_parser.c', 'hyb_parser.h'],
  command: [bison, '-Wall', '-Werror', '--defines=@OUTPUT1@', '-o', '@OUTPUT0@', '@INPUT@'],
)
hyb_lexer = custom_target(
  'hyb_lexer',
  input: 'lexer.re',
  output: 'hyb_lexer.c',
  command: [re2c, '-W', '-Werror', '--no-generation-date', '-o', '@OUTPUT@', '@INPUT@'],
)
library_sources += [hyb_parser, hyb_lexer]
includes += include_directories('.')

