library_sources += files('algebra.c', 'balance.c', 'dependence.c', 'pattern.c', 'reduce.c', 'solve.c')
library_dependencies += cc.find_library('btf')
library_sources += files(
  'compose.c',
  'contact.c',
  'expansion.c',
  'freeze.c',
  'guards.c',
  'holds.c',
  'jacobian.c',
  'knees.c',
  'plan.c',
  'projection.c',
  'reach.c',
  'rounding.c',
  'series.c',
  'sliding.c',
  'sticking.c',
  'system.c',
)
