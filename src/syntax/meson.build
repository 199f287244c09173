library_sources += files('tree.c')
