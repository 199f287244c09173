library_sources += files('derive.c', 'graph.c', 'interval.c', 'matrix.c', 'op.c', 'print.c', 'walk.c')
library_dependencies += dependency('sleef')
