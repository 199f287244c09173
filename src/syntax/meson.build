library_sources += files('build.c', 'parse.c', 'slips.c', 'tokens.c', 'tree.c')
