library_sources += files('drawing.c', 'flat.c', 'settings.c')
library_sources += files('colour.c')
