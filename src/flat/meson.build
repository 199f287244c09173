library_sources += files('drawing.c', 'flat.c', 'settings.c')
