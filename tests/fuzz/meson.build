# Only `tests/fuzz/run` builds these: they need clang's libFuzzer.
foreach name : ['acumen', 'model', 'simulation']
  executable(
    name,
    name + '.c',
    'harness.c',
    'mutate.c',
    dependencies: core_dependency,
    link_args: ['-fsanitize=fuzzer', '-Wl,--wrap=source_load,--wrap=sink_open'],
    build_by_default: false,
  )
endforeach
