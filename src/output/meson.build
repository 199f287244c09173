library_sources += files(
  'chebyshev.c',
  'columns.c',
  'csv.c',
  'curve.c',
  'curve_fit.c',
  'event_log.c',
  'layout.c',
  'sink.c',
  'spool.c',
  'trace.c',
)
