library_sources += files('arena.c')
