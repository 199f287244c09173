library_sources += files('algebra.c', 'balance.c', 'dependence.c', 'pattern.c', 'reduce.c', 'solve.c')
library_dependencies += cc.find_library('btf')
