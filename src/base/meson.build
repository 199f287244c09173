library_sources += files(
  'arena.c',
  'decimal.cpp',
  'diagnostics.c',
  'number.c',
  'source.c',
  'suggest.c',
)
